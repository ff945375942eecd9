//! How samples are divided into training and held-out sets.
//!
//! Every split that is drawn here keeps a group's samples on one side.

mod batches;
mod copies;
mod folds;
mod groups;
mod holdout;
mod shuffle;
#[cfg(test)]
mod tests;

use std::fmt;

pub use batches::{BatchTable, Confounding};
pub use copies::{COPY_CORRELATION, find_copies};
pub use folds::stratified_folds;
pub use groups::{group_count, groups_per_class, join_groups};
use serde::{Deserialize, Serialize};
pub use shuffle::Shuffler;

use crate::data::Metadata;
use crate::random::Stream;
use crate::training::Training;

/// Every sample of a dataset, with its real class and its group.
pub fn everyone(metadata: &Metadata) -> Training {
    let groups = metadata.groups.as_ref().map(|groups| &groups.codes[..]);
    Training::whole(&metadata.classes.codes, metadata.classes.names.len(), groups)
}

/// One fold: ascending rows of the dataset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Split {
    pub train: Vec<u32>,
    pub test: Vec<u32>,
}

impl Split {
    fn holding_out(samples: &Training, is_held_out: impl Fn(usize) -> bool) -> Self {
        let side = |held_out| {
            let positions = (0..samples.samples()).filter(|&at| is_held_out(at) == held_out);
            positions.map(|position| samples.rows[position]).collect()
        };
        Self { train: side(false), test: side(true) }
    }
}

/// How each repeat of a study splits a dataset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Splitting {
    Folds(u32),
    /// Each sample, or each group, is held out in turn.
    LeaveOneOut,
    /// This many samples are held out, or as near to it as whole groups allow.
    Holdout(u32),
    Given(Split),
}

impl fmt::Display for Splitting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folds(folds) => write!(f, "{folds}-fold cross-validation"),
            Self::LeaveOneOut => write!(f, "leave-one-out"),
            Self::Holdout(count) => write!(f, "a holdout of {count}"),
            Self::Given(split) => {
                write!(f, "a given {}/{} split", split.train.len(), split.test.len())
            }
        }
    }
}

impl Splitting {
    /// The number of splits in each repeat.
    pub fn folds(&self, samples: &Training) -> u32 {
        match self {
            Self::Folds(folds) => *folds,
            Self::LeaveOneOut => group_count(samples) as u32,
            Self::Holdout(_) | Self::Given(_) => 1,
        }
    }

    /// The splits of the repeat whose root is `repeat`. Every class must have two groups, and
    /// there must be no more folds than groups.
    pub fn draw(&self, samples: &Training, repeat: Stream) -> Vec<Split> {
        let each_fold = |fold_of: &[u32]| {
            let split = |fold| Split::holding_out(samples, |position| fold_of[position] == fold);
            (0..self.folds(samples)).map(split).collect()
        };
        match self {
            Self::Folds(folds) => each_fold(&stratified_folds(samples, *folds as usize, repeat)),
            Self::LeaveOneOut => each_fold(&samples.groups),
            Self::Holdout(count) => {
                let held_out = holdout::held_out_groups(samples, *count as usize, repeat);
                vec![Split::holding_out(samples, |at| held_out[samples.groups[at] as usize])]
            }
            Self::Given(split) => vec![split.clone()],
        }
    }
}
