//! Classes set against batches.

use crate::data::{Factor, Label};

/// The number of samples of each class (inner) in each batch (outer).
pub struct BatchTable(pub Vec<Vec<usize>>);

/// How far a difference between batches could pass for one between classes.
#[derive(Clone, Debug, PartialEq)]
pub enum Confounding {
    /// No batch holds two classes.
    Complete,
    /// These classes share no batch with another.
    Classes(Vec<usize>),
    /// Guessing each batch's commonest class is right this often, which mends at least half of
    /// the errors of guessing the commonest class of all.
    Strong { accuracy: f64 },
}

impl BatchTable {
    pub fn new(classes: &Factor<Label>, batches: &Factor<u32>) -> Self {
        let mut counts = vec![vec![0; classes.names.len()]; batches.names.len()];
        for (&class, &batch) in classes.codes.iter().zip(&batches.codes) {
            counts[batch as usize][usize::from(class)] += 1;
        }
        Self(counts)
    }

    pub fn confounding(&self) -> Option<Confounding> {
        let batches = || self.0.iter();
        let classes = 0..self.0.first()?.len();
        let is_apart = |&class: &usize| {
            batches().all(|batch| batch[class] == 0 || batch[class] == batch.iter().sum::<usize>())
        };
        let apart: Vec<usize> = classes.clone().filter(is_apart).collect();
        if apart.len() == classes.len() {
            return Some(Confounding::Complete);
        }
        if !apart.is_empty() {
            return Some(Confounding::Classes(apart));
        }
        let total: usize = batches().flatten().sum();
        let blind =
            classes.map(|class| batches().map(|batch| batch[class]).sum::<usize>()).max()?;
        let informed: usize = batches().filter_map(|batch| batch.iter().max()).sum();
        ((total - informed) * 2 <= total - blind)
            .then(|| Confounding::Strong { accuracy: informed as f64 / total as f64 })
    }
}
