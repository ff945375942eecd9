//! From a journal's records to a study's figures, which do not depend on the records' order.
//!
//! Only whole repeats and whole permutations count, so an unfinished study gives the figures of
//! a smaller one.

mod arm;
mod chance;
mod compare;
mod design;
mod genes;
mod sweep;
mod verdict;

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

pub use self::arm::{ArmResults, ClassFigures, Repeat, SampleFigures};
use self::chance::Permutations;
pub use self::chance::{AgainstChance, Chance, Scores};
pub use self::compare::Comparison;
pub use self::design::{Measure, Rates};
pub use self::sweep::entries;
pub use self::verdict::{LEVEL, Verdict};
use crate::record::{ArmId, DatasetOutline, FitRecord, Outline};

/// Takes records in any order, any number of times each.
pub struct Accumulator<'a> {
    outline: &'a Outline,
    arms: HashMap<&'a ArmId, Collected<'a>>,
}

struct Collected<'a> {
    dataset: &'a DatasetOutline,
    /// By repeat and fold.
    fits: BTreeMap<(u32, u32), FitRecord>,
    permutations: Permutations,
}

pub struct Results<'a> {
    pub outline: &'a Outline,
    pub datasets: Vec<DatasetResults<'a>>,
}

pub struct DatasetResults<'a> {
    pub outline: &'a DatasetOutline,
    /// What the report leads with, and what methods are compared by.
    pub measure: Measure,
    /// The arms that have a whole repeat, in the outline's order.
    pub arms: Vec<ArmResults<'a>>,
    pub comparisons: Vec<Comparison>,
    /// Whether every planned repeat and permutation of every arm is in.
    pub finished: bool,
}

impl<'a> Results<'a> {
    /// The arms of one dataset after another.
    pub fn arms(&self) -> impl Iterator<Item = &ArmResults<'a>> {
        self.datasets.iter().flat_map(|dataset| &dataset.arms)
    }

    pub fn is_finished(&self) -> bool {
        self.datasets.iter().all(|dataset| dataset.finished)
    }
}

impl<'a> Accumulator<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let datasets: HashMap<_, _> = outline.datasets.iter().map(|d| (&d.name, d)).collect();
        let arms = outline.arms.iter().filter_map(|arm| {
            let dataset = *datasets.get(&arm.id.dataset)?;
            let permutations = Permutations::default();
            Some((&arm.id, Collected { dataset, fits: BTreeMap::new(), permutations }))
        });
        Self { outline, arms: arms.collect() }
    }

    /// Passes over a record that is no part of the outline's study.
    pub fn add(&mut self, record: FitRecord) {
        let Some(arm) = self.arms.get_mut(&record.arm) else { return };
        if record.permutation > self.outline.permutations || !belongs(&record, arm.dataset) {
            return;
        }
        match record.permutation {
            0 => drop(arm.fits.insert((record.repeat, record.fold), record)),
            _ => arm.permutations.add(&record, arm.dataset),
        }
    }

    pub fn finish(mut self) -> Results<'a> {
        let outline = self.outline;
        let mut collected: HashMap<&str, Vec<_>> = HashMap::new();
        for arm in &outline.arms {
            let own = self.arms.remove(&arm.id).map(|fits| (arm, fits));
            collected.entry(&arm.id.dataset).or_default().extend(own);
        }
        let one_dataset = |dataset: &'a DatasetOutline| {
            let collected = collected.remove(dataset.name.as_str()).unwrap_or_default();
            let planned = collected.len();
            let mut arms: Vec<_> = (collected.into_par_iter())
                .filter_map(|(arm, own)| ArmResults::new(arm, dataset, own.fits, own.permutations))
                .collect();
            let measure = Measure::leading(&dataset.metadata);
            sweep::simplify(&mut arms);
            compare::set_gaps(&mut arms);
            let is_whole = |arm: &ArmResults| {
                arm.repeats.len() == dataset.repeats as usize
                    && arm.chance.as_ref().map_or(0, Chance::permutations)
                        == outline.permutations as usize
            };
            DatasetResults {
                outline: dataset,
                measure,
                comparisons: compare::all(&arms, dataset, measure),
                finished: arms.len() == planned && arms.iter().all(is_whole),
                arms,
            }
        };
        Results { outline, datasets: outline.datasets.iter().map(one_dataset).collect() }
    }
}

/// Whether the study plans this fit, and all its sizes and indices suit the dataset.
fn belongs(record: &FitRecord, dataset: &DatasetOutline) -> bool {
    let (metadata, predictions) = (&dataset.metadata, &record.evaluation.predictions);
    let (held_out, classes) = (record.rows.len(), metadata.classes.names.len());
    record.repeat < dataset.repeats_of(record.permutation)
        && record.fold < dataset.folds
        && held_out > 0
        && record.training_size > 0
        && [record.labels.len(), predictions.classes.len()] == [held_out; 2]
        && predictions.scores.len() == held_out * classes
        && record.rows.iter().all(|&row| (row as usize) < metadata.samples.len())
        && record.labels.iter().chain(&predictions.classes).all(|&c| usize::from(c) < classes)
        && genes::is_valid(&record.evaluation.genes, metadata.genes.len())
}

#[cfg(test)]
mod tests;
