//! What a journal holds. Tables and the report are built from these alone.

use genequorum_shared::data::{Expression, Label, Metadata};
use genequorum_shared::evaluation::Evaluation;
use genequorum_shared::method::{Method, Protocol};
use genequorum_shared::settings::Settings;
use genequorum_shared::splits::{Shuffler, Splitting, everyone};
use genequorum_shared::transform::Transform;
use serde::{Deserialize, Serialize};

/// A whole study, with everything resolved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub seed: u64,
    pub permutations: u32,
    pub datasets: Vec<DatasetOutline>,
    /// In the order of the tables' rows.
    pub arms: Vec<Arm>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DatasetOutline {
    pub name: String,
    /// Its groups are the resolved ones, copies included.
    pub metadata: Metadata,
    pub splitting: Splitting,
    pub repeats: u32,
    /// Folds in each repeat.
    pub folds: u32,
    /// Repeats of each permutation.
    pub permutation_repeats: u32,
    /// How the file was read, a sentence each.
    pub reading: Vec<String>,
    /// What a reader of the results must know, such as a batch that mirrors the classes.
    pub warnings: Vec<String>,
}

/// One row of `summary.csv`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    pub id: ArmId,
    pub settings: Settings,
    pub transform: Transform,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ArmId {
    pub dataset: String,
    pub method: Method,
    /// The point of a sweep, as `key=value` (joined by `;` for several keys), or empty.
    pub setting: String,
    pub protocol: Protocol,
}

/// One finished fit. A journal may hold it more than once, and in any order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FitRecord {
    pub arm: ArmId,
    /// 0 for the real classes.
    pub permutation: u32,
    /// Counted from 0.
    pub repeat: u32,
    /// Counted from 0.
    pub fold: u32,
    pub training_size: u32,
    /// The held-out rows, ascending.
    pub rows: Vec<u32>,
    /// Their classes, shuffled if this is a permutation.
    pub labels: Vec<Label>,
    pub evaluation: Evaluation,
}

/// The journal holds the values of this many of each arm's commonest genes.
pub const HEAT_MAP_GENES: usize = 50;

/// Some genes' transformed values, so that a report can show them without the input file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GeneValues {
    pub dataset: String,
    pub transform: Transform,
    /// Columns of the dataset.
    pub genes: Vec<u32>,
    /// For each of `genes`, its value in every sample. A missing value is `None`.
    pub values: Vec<Vec<Option<f32>>>,
}

impl GeneValues {
    pub fn new(dataset: &str, expression: &Expression, genes: Vec<u32>) -> Self {
        let column = |&gene: &u32| {
            let rows = (0..expression.samples() as u32).map(|sample| expression.row(sample));
            rows.map(|row| Some(row[gene as usize]).filter(|value| value.is_finite())).collect()
        };
        let values = genes.iter().map(column).collect();
        Self { dataset: dataset.to_owned(), transform: expression.transform(), genes, values }
    }
}

impl Outline {
    /// The position among the datasets of the one that `arm` is run on.
    pub fn dataset_of(&self, arm: &Arm) -> usize {
        let is_it = |dataset: &DatasetOutline| dataset.name == arm.id.dataset;
        self.datasets.iter().position(is_it).expect("every arm names one of the datasets")
    }
}

impl DatasetOutline {
    pub fn shuffler(&self) -> Shuffler {
        let batches = self.metadata.batches.as_ref().map(|batches| &batches.codes[..]);
        Shuffler::new(everyone(&self.metadata), batches, &self.splitting)
    }

    /// The number of repeats of a permutation, or with 0 of the real classes.
    pub fn repeats_of(&self, permutation: u32) -> u32 {
        if permutation == 0 { self.repeats } else { self.permutation_repeats }
    }
}
