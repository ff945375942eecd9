//! Rankings of genes. Each sees training samples only, and every tie goes to the earlier gene.

mod aggregate;
mod correlation;
mod mrmr;
mod panel;
mod relieff;
#[cfg(test)]
mod tests;

pub(crate) use self::panel::CANDIDATES as MAX_PANEL;
use crate::data::Expression;
use crate::prepare::{Panel, Prepared};
use crate::settings::{Aggregate, MrmrForm, Settings};
use crate::task::{Filter, Ranking};
use crate::training::Training;

/// The Fisher cut looks no further down the aggregated ranking.
const CUT_PLACES: usize = 500;

/// A score for each gene that preparation keeps. Greater is better.
#[derive(Default)]
struct Scores {
    genes: Vec<u32>,
    values: Vec<f64>,
}

impl Scores {
    /// Adds the kept genes of a panel over the whole dataset.
    fn extend(&mut self, panel: &Panel, values: &[impl Copy + Into<f64>]) {
        self.genes.extend(panel.kept().map(|offset| (panel.start + offset) as u32));
        self.values.extend(panel.kept().map(|offset| values[offset].into()));
    }
}

/// The indices of the `keep` greatest values, greatest first.
fn best_first(values: &[f64], keep: usize) -> Vec<u32> {
    let key = |(value, index): (&f64, u32)| {
        // Adding 0 turns −0 into 0. The rest is the order of `total_cmp`, reversed.
        let bits = (value + 0.0).to_bits();
        let descending = if bits >> 63 == 0 { bits ^ u64::MAX >> 1 } else { bits };
        u128::from(descending) << 32 | u128::from(index)
    };
    let mut keys: Vec<u128> = values.iter().zip(0..).map(key).collect();
    if keep < keys.len() {
        keys.select_nth_unstable(keep);
        keys.truncate(keep);
    }
    keys.sort_unstable();
    keys.into_iter().map(|key| key as u32).collect()
}

/// The three filters' views of the kept genes.
struct Ensemble {
    genes: Vec<u32>,
    /// Each gene's rank, from 1, by ReliefF, mRMR and feature correlation.
    ranks: Vec<[u32; 3]>,
    /// Each gene's share of variance that lies between the classes.
    explained: Vec<f64>,
}

impl Ensemble {
    fn new(prepared: Prepared, neighbours: u32, form: MrmrForm, depth: u32) -> Self {
        let Scores { genes, values: explained } = correlation::explained_variance(prepared);
        let orders = [
            best_first(&relieff::weights(prepared, neighbours as usize).values, usize::MAX),
            mrmr::Levels::new(prepared).order(form, depth as usize, usize::MAX),
            best_first(&explained, usize::MAX),
        ];
        let mut ranks = vec![[0; 3]; genes.len()];
        for (filter, order) in orders.iter().enumerate() {
            order.iter().zip(1..).for_each(|(&gene, rank)| ranks[gene as usize][filter] = rank);
        }
        Self { genes, ranks, explained }
    }

    /// The pool, and the size that the Fisher cut alone would give it.
    fn pool(&self, aggregate: Aggregate, floor: usize) -> (Vec<u32>, usize) {
        let mut order = aggregate::order(&self.ranks, aggregate, floor.max(CUT_PLACES));
        let explained = order.iter().take(CUT_PLACES).map(|&gene| self.explained[gene as usize]);
        let cut = correlation::fisher_cut(&explained.collect::<Vec<_>>(), self.genes.len());
        order.truncate(cut.max(floor));
        (order, cut)
    }
}

/// The best `keep` genes by `filter`.
pub fn rank(prepared: Prepared, filter: Filter, keep: usize) -> Ranking {
    let mut capped = 0;
    let (order, kept, cut) = match filter {
        Filter::Unranked => {
            let genes = prepared.kept_genes();
            ((0..genes.len().min(keep) as u32).collect(), genes, None)
        }
        Filter::Relieff { neighbours } => {
            let scores = relieff::weights(prepared, neighbours as usize);
            (best_first(&scores.values, keep), scores.genes, None)
        }
        Filter::Panel { quorum, ridge } => {
            let genes = prepared.kept_genes();
            let (order, problems) = panel::choose(prepared, &genes, quorum, ridge, keep);
            capped = problems;
            (order, genes, None)
        }
        Filter::Mrmr { form, depth } => {
            let levels = mrmr::Levels::new(prepared);
            (levels.order(form, depth as usize, keep), levels.genes, None)
        }
        Filter::Ensemble { neighbours, form, depth, aggregate } => {
            let ensemble = Ensemble::new(prepared, neighbours, form, depth);
            let (pool, cut) = ensemble.pool(aggregate, keep);
            (pool, ensemble.genes, Some(cut as u32))
        }
    };
    let genes = order.into_iter().map(|index| kept[index as usize]).collect();
    Ranking { genes, cut, capped, dropped: (prepared.total_genes() - kept.len()) as u32 }
}

/// One gene's ranks, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RankedGene {
    /// A column of the dataset.
    pub gene: u32,
    pub relieff: u32,
    pub mrmr: u32,
    pub correlation: u32,
}

/// Every gene that preparation keeps, best first by `efs.aggregate`.
pub fn rank_table(data: &Expression, training: &Training, settings: &Settings) -> Vec<RankedGene> {
    let (form, depth) = (settings.mrmr_form(), settings.mrmr_depth());
    let ensemble = Ensemble::new(Prepared::new(data, training), settings.neighbours(), form, depth);
    let row = |index: u32| {
        let [relieff, mrmr, correlation] = ensemble.ranks[index as usize];
        RankedGene { gene: ensemble.genes[index as usize], relieff, mrmr, correlation }
    };
    aggregate::order(&ensemble.ranks, settings.aggregate(), usize::MAX)
        .into_iter()
        .map(row)
        .collect()
}
