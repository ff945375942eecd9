//! Seeded datasets for unit tests, and plain versions of preparation.

use ndarray::Array2;
use rand::RngExt;

use crate::data::{Expression, Label};
use crate::prepare::Prepared;
use crate::random::Stream;
use crate::training::Training;
use crate::transform::Transform;

pub struct Sample {
    pub data: Expression,
    pub training: Training,
}

impl Sample {
    pub fn new(values: Array2<f32>, labels: &[Label]) -> Self {
        let classes = usize::from(*labels.iter().max().unwrap()) + 1;
        Self {
            data: Expression::new(values, Transform::None),
            training: Training::whole(labels, classes, None),
        }
    }

    /// Two to four classes of uneven sizes, with some signal, missing values, genes of few
    /// distinct values, a copied gene and a copied sample.
    pub fn awkward(seed: u64, most_genes: usize) -> Self {
        let mut random = Stream(seed).generator();
        let (samples, genes) = (random.random_range(12..70), random.random_range(4..most_genes));
        let classes: Label = random.random_range(2..5);
        let label = |sample: Label| {
            if sample < 2 * classes { sample % classes } else { random.random_range(0..classes) }
        };
        let labels: Vec<Label> = (0..samples as Label).map(label).collect();
        let mut values = Array2::from_shape_fn((samples, genes), |(sample, gene)| {
            let signal = f32::from(gene % 5 == usize::from(labels[sample]));
            let value = signal + random.random_range(-1.0..1.0_f32);
            match gene % 4 {
                2 if sample > 3 && random.random_bool(0.1) => f32::NAN,
                3 if sample > 1 => (value * 2.0).round(),
                _ => value,
            }
        });
        let first_gene = values.column(0).to_owned();
        values.column_mut(genes - 1).assign(&first_gene);
        let first_sample = values.row(0).to_owned();
        values.row_mut(usize::from(classes)).assign(&first_sample);
        Self::new(values, &labels)
    }

    pub fn prepared(&self) -> Prepared<'_> {
        Prepared::new(&self.data, &self.training)
    }

    /// Clipped z-scores in double precision, samples by genes, straight from the definition.
    pub fn z_scores(&self) -> Array2<f64> {
        let shape = (self.data.samples(), self.data.genes());
        let mut z =
            Array2::from_shape_fn(shape, |(row, gene)| f64::from(self.data.row(row as u32)[gene]));
        for mut column in z.columns_mut() {
            let seen: ndarray::Array1<f64> =
                column.iter().copied().filter(|x| !x.is_nan()).collect();
            let (mean, sd) = (seen.mean().unwrap(), seen.std(0.0));
            column.mapv_inplace(
                |x| if x.is_nan() { 0.0 } else { ((x - mean) / sd).clamp(-5.0, 5.0) },
            );
        }
        z
    }
}
