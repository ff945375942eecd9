//! What a model file holds: all that is needed to classify new samples.

use serde::{Deserialize, Serialize};

use crate::check::{Malformed, require};
use crate::classifier::Classifier;
use crate::data::{Expression, MAX_CLASSES};
use crate::method::Method;
use crate::predictor::{Prediction, Predictor};
use crate::prepare::Prepared;
use crate::settings::Settings;
use crate::training::Training;
use crate::transform::Transform;

/// The format of the model files that this build writes.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub format_version: u32,
    pub method: Method,
    pub settings: Settings,
    pub classes: Vec<String>,
    /// The training samples of each class.
    pub class_sizes: Vec<usize>,
    pub transform: Transform,
    /// Under `logcpm`, the genes whose counts make up a sample's total, in the order summed.
    pub total_genes: Vec<String>,
    /// The genes that the predictor reads, in its order.
    pub genes: Vec<String>,
    pub predictor: Predictor,
}

impl Model {
    pub fn new(
        (data, genes, classes): (&Expression, &[String], &[String]),
        training: &Training,
        (method, settings): (Method, &Settings),
        classifier: &Classifier,
    ) -> Self {
        let is_counted = data.transform() == Transform::LogCpm;
        Self {
            format_version: FORMAT_VERSION,
            method,
            settings: settings.clone(),
            classes: classes.to_vec(),
            class_sizes: training.class_sizes(),
            transform: data.transform(),
            total_genes: if is_counted { genes.to_vec() } else { Vec::new() },
            genes: classifier.genes().iter().map(|&gene| genes[gene as usize].clone()).collect(),
            predictor: Predictor::new(Prepared::new(data, training), classifier),
        }
    }

    /// Checks a model that was read from a file. One that passes cannot make `predict` panic.
    pub fn check(&self) -> Result<(), Malformed> {
        require((2..=MAX_CLASSES).contains(&self.classes.len()), "the list of classes")?;
        require(self.class_sizes.len() == self.classes.len(), "the sizes of the classes")?;
        let total: std::collections::HashSet<&String> = self.total_genes.iter().collect();
        let is_covered =
            self.transform != Transform::LogCpm || self.genes.iter().all(|g| total.contains(g));
        require(is_covered, "the list of genes in the total")?;
        self.predictor.check(self.genes.len(), self.classes.len())
    }

    /// Clipped z-scores of one sample's transformed values, given in the order of `genes`.
    pub fn standardise(&self, values: &[f32]) -> Vec<f32> {
        self.predictor.standardise(values.iter().copied())
    }

    pub fn predict(&self, z: &[f32]) -> Prediction {
        self.predictor.predict(z)
    }
}
