//! How samples are divided into training and held-out sets.

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::random::Stream;
use crate::training::Training;

/// One fold: ascending rows of the dataset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Split {
    pub train: Vec<u32>,
    pub test: Vec<u32>,
}

/// How each repeat of a study splits a dataset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Splitting {
    Folds(u32),
    /// Each sample, or each group, is held out in turn.
    LeaveOneOut,
    /// This many samples are held out.
    Holdout(u32),
    Given(Split),
}

/// Deals the samples into `folds` folds of about equal class counts, and returns each one's fold.
pub fn stratified_folds(samples: &Training, folds: usize, stream: Stream) -> Vec<u32> {
    let mut order: Vec<usize> = (0..samples.samples()).collect();
    order.shuffle(&mut stream.generator());
    order.sort_by_key(|&position| samples.labels[position]);
    let mut fold_of = vec![0; order.len()];
    for (turn, position) in order.into_iter().enumerate() {
        fold_of[position] = (turn % folds) as u32;
    }
    fold_of
}
