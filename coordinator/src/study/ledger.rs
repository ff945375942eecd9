//! What is done: which fits, how each arm stands, and which genes' values are on record.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use genequorum_shared::transform::Transform;

use crate::journal::{Entry, FitSet, Journal, JournalError, Place};
use crate::record::{FitRecord, HEAT_MAP_GENES, Outline};

/// How an arm did on the real classes.
#[derive(Clone, Copy, Debug)]
pub struct ArmResult {
    /// The mean over the repeats.
    pub accuracy: f64,
    pub fits: u64,
    /// The fewest and the most genes that the preparation of one fit dropped.
    pub dropped_genes: (u32, u32),
    /// SVM problems that stopped at the cap on iterations.
    pub capped: u64,
}

pub struct Ledger {
    pub done: FitSet,
    /// Journal files of which some part could not be read.
    pub damaged: BTreeSet<PathBuf>,
    arms: Vec<Tally>,
    /// The dataset, transform and gene of each column of values in the journal.
    journaled: HashSet<(usize, Transform, u32)>,
}

struct Tally {
    dataset: usize,
    transform: Transform,
    folds: u64,
    genes: usize,
    fits: u64,
    /// Right predictions and all predictions, for each repeat.
    repeats: Vec<(u32, u32)>,
    dropped_genes: (u32, u32),
    capped: u64,
    uses: HashMap<u32, u32>,
    /// The commonest genes, as they stood after one repeat's worth of fits or at the end.
    favourites: Vec<u32>,
}

impl Ledger {
    /// Reads what `journal` already holds of its plan.
    pub fn read(journal: &Journal) -> Result<Self, JournalError> {
        let outline = journal.outline();
        let mut ledger = Self {
            done: FitSet::empty(outline),
            damaged: BTreeSet::new(),
            arms: (0..outline.arms.len()).map(|arm| Tally::new(outline, arm)).collect(),
            journaled: HashSet::new(),
        };
        journal.read(|entry| match entry {
            Entry::Fit { arm, record } => drop(ledger.add(arm, &record)),
            Entry::Values { dataset, values } => {
                ledger
                    .journaled
                    .extend(values.genes.iter().map(|&g| (dataset, values.transform, g)));
            }
            Entry::Damage(file) => drop(ledger.damaged.insert(file)),
        })?;
        Ok(ledger)
    }

    /// Counts a fit, and gives its arm's result if it was the last on the real classes.
    pub(super) fn add(&mut self, arm: usize, record: &FitRecord) -> Option<ArmResult> {
        self.done.insert(arm, Place::of(record));
        (record.permutation == 0).then(|| self.arms[arm].add(record)).flatten()
    }

    /// The genes whose values the journal should now take for this arm's heat map.
    pub(super) fn take_unrecorded_genes(&mut self, arm: usize) -> Vec<u32> {
        let tally = &mut self.arms[arm];
        let mut genes = std::mem::take(&mut tally.favourites);
        genes.retain(|&gene| self.journaled.insert((tally.dataset, tally.transform, gene)));
        genes
    }
}

impl Tally {
    fn new(outline: &Outline, arm: usize) -> Self {
        let arm = &outline.arms[arm];
        let position = outline.dataset_of(arm);
        let dataset = &outline.datasets[position];
        Self {
            dataset: position,
            transform: arm.transform,
            folds: dataset.folds.into(),
            genes: dataset.metadata.genes.len(),
            fits: 0,
            repeats: vec![(0, 0); dataset.repeats as usize],
            dropped_genes: (u32::MAX, 0),
            capped: 0,
            uses: HashMap::new(),
            favourites: Vec::new(),
        }
    }

    fn add(&mut self, record: &FitRecord) -> Option<ArmResult> {
        let evaluation = &record.evaluation;
        let pairs = record.labels.iter().zip(&evaluation.predictions.classes);
        let (right, all) = &mut self.repeats[record.repeat as usize];
        *right += pairs.filter(|(class, predicted)| class == predicted).count() as u32;
        *all += record.labels.len() as u32;
        let dropped = evaluation.dropped_genes;
        self.dropped_genes = (self.dropped_genes.0.min(dropped), self.dropped_genes.1.max(dropped));
        self.capped += u64::from(evaluation.capped);
        self.fits += 1;
        if record.arm.method.chooses_genes() {
            for gene in evaluation.genes.to_vec(self.genes) {
                *self.uses.entry(gene).or_default() += 1;
            }
        }

        let is_last = self.fits == self.folds * self.repeats.len() as u64;
        if is_last || self.fits == self.folds {
            let mut genes: Vec<_> =
                self.uses.iter().map(|(&gene, &n)| (Reverse(n), gene)).collect();
            genes.sort_unstable();
            self.favourites = genes.iter().take(HEAT_MAP_GENES).map(|&(_, gene)| gene).collect();
        }
        is_last.then(|| {
            self.uses = HashMap::new();
            let shares = self.repeats.iter().map(|&(right, all)| f64::from(right) / f64::from(all));
            ArmResult {
                accuracy: shares.sum::<f64>() / self.repeats.len() as f64,
                fits: self.fits,
                dropped_genes: self.dropped_genes,
                capped: self.capped,
            }
        })
    }
}
