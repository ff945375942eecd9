//! The `quorum` classifier: for each pair of classes, the mean of several linear SVMs that weight
//! the genes ever more sharply.
//!
//! A gene's *contrast* for a pair is (difference of the class means)² / (pooled variance + 1), in
//! z-scores. The added 1 keeps a variance that is small by chance from making a gene look strong.
//! The p-th SVM has the kernel Σ wᵖ a b / Σ wᵖ over the contrasts w. Low powers suit a signal
//! that is spread over many genes, and high powers one that a few genes carry.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::pairs::{Layout, PairSolver};
use super::voting::class_pairs;
use super::{costs, finish_kernel};
use crate::classifier::{Kernel, Machine, Member, Plane, Rule};
use crate::gram::Gram;
use crate::prepare::{PANEL_GENES, Panel, Prepared};
use crate::simd::vectorised;
use crate::task::{QuorumSettings, SvmSettings};

/// One pass over the genes serves this many pairs, which bounds the memory with many classes.
const PAIRS_A_PASS: usize = 64;

/// The SVMs of one pair of classes.
pub(crate) struct Duel {
    /// The samples of the first class, and then those of the second.
    pub layout: Layout,
    /// One for each gene.
    pub contrasts: Vec<f32>,
    /// The mean decision value on each slot of `layout`.
    pub decisions: Vec<f32>,
    pub capped: u32,
    /// For each power: the solution, by slot, and the sum of the genes' weights.
    machines: Vec<(Machine, f32)>,
}

/// Solves every pair of classes, in the order of an SVM's machines.
pub(crate) fn duels(prepared: Prepared, genes: &[u32], settings: QuorumSettings) -> Vec<Duel> {
    let everyone = Layout::new(prepared.training);
    let duel = |(first, second)| Duel {
        layout: everyone.of_pair(first, second),
        contrasts: Vec::with_capacity(genes.len()),
        decisions: Vec::new(),
        capped: 0,
        machines: Vec::new(),
    };
    let mut duels: Vec<Duel> = class_pairs(prepared.training.classes).map(duel).collect();
    let QuorumSettings { powers, cost, balanced } = settings;
    let costs = costs(prepared.training, SvmSettings { kernel: Kernel::Linear, cost, balanced });
    let mut solver = PairSolver::default();
    for duels in duels.chunks_mut(PAIRS_A_PASS) {
        let start = |duel: &Duel| (0..powers).map(|_| Gram::new(duel.layout.order.len())).collect();
        let mut grams: Vec<Vec<Gram>> = duels.iter().map(start).collect();
        prepared.for_each_panel(genes, |panel| {
            for (duel, grams) in duels.iter_mut().zip(&mut grams) {
                let contrasts = &vectorised!(contrasts(panel, &duel.layout))[..panel.genes];
                Gram::add_weighted_panel(grams, panel, &duel.layout.order, contrasts);
                duel.contrasts.extend(contrasts);
            }
        });
        for (duel, grams) in duels.iter_mut().zip(grams) {
            duel.solve(grams, &costs, &mut solver);
        }
    }
    duels
}

impl Duel {
    fn solve(&mut self, grams: Vec<Gram>, costs: &[f32], solver: &mut PairSolver) {
        let (pairs, count) = (self.layout.pairs(costs, None), grams.len() as f32);
        let slots: Vec<u32> = (0..self.layout.order.len() as u32).collect();
        let mut weights = vec![1.0; self.contrasts.len()];
        self.decisions = vec![0.0; slots.len()];
        for mut gram in grams {
            weights
                .iter_mut()
                .zip(&self.contrasts)
                .for_each(|(weight, contrast)| *weight *= contrast);
            let total =
                (weights.iter().map(|&weight| f64::from(weight)).sum::<f64>() as f32).max(1e-20);
            vectorised!(finish_kernel(&mut gram, Kernel::Linear, total));
            let solved = solver.solve(&gram.square, slots.len(), &pairs[0]);
            solved.for_each_decision(None, &slots, |slot, value| {
                self.decisions[slot] += value / count
            });
            self.capped += solved.capped();
            self.machines.push((solved.machine(), total));
        }
    }
}

#[simd]
fn contrasts<S: Simd>(_: S, panel: &Panel, layout: &Layout) -> [f32; PANEL_GENES] {
    let (mut sums, mut squares) = ([[0.0; PANEL_GENES]; 2], [0.0; PANEL_GENES]);
    for (class, sums) in layout.classes.iter().zip(&mut sums) {
        for &position in &layout.order[class.clone()] {
            for ((sum, square), z) in
                sums.iter_mut().zip(&mut squares).zip(panel.values(position as usize))
            {
                *sum += z;
                *square += z * z;
            }
        }
    }
    let [first, second] = [0, 1].map(|class| layout.classes[class].len().max(1) as f32);
    for (gene, square) in squares.iter_mut().enumerate() {
        let (a, b) = (sums[0][gene] / first, sums[1][gene] / second);
        let within = (*square - a * sums[0][gene] - b * sums[1][gene]) / (first + second);
        *square = (a - b) * (a - b) / (within + 1.0);
    }
    squares
}

/// The mean of linear SVMs is itself linear, so each pair ends as one plane.
pub fn fit(prepared: Prepared, genes: &[u32], settings: QuorumSettings) -> Member {
    let duels = duels(prepared, genes, settings);
    let plane = |duel: &Duel| Plane {
        weights: vec![0.0; genes.len()],
        bias: duel.machines.iter().map(|(machine, _)| machine.bias).sum::<f32>()
            / settings.powers as f32,
    };
    let mut planes: Vec<Plane> = duels.iter().map(plane).collect();
    prepared.for_each_panel(genes, |panel| {
        for (duel, plane) in duels.iter().zip(&mut planes) {
            vectorised!(add_directions(duel, panel, &mut plane.weights[panel.start..]));
        }
    });
    let rule = Rule::Planes { planes, capped: duels.iter().map(|duel| duel.capped).sum() };
    Member { genes: genes.to_vec(), weight: 1.0, rule, out_of_bag: Vec::new() }
}

#[simd]
fn add_directions<S: Simd>(_: S, duel: &Duel, panel: &Panel, plane: &mut [f32]) {
    let mut weights = [1.0; PANEL_GENES];
    for (machine, total) in &duel.machines {
        let mut direction = [0.0; PANEL_GENES];
        for (&slot, beta) in machine.vectors.iter().zip(&machine.coefficients) {
            let z = panel.values(duel.layout.order[slot as usize] as usize);
            direction.iter_mut().zip(z).for_each(|(sum, z)| *sum += beta * z);
        }
        let (divisor, contrasts) =
            (total * duel.machines.len() as f32, &duel.contrasts[panel.start..]);
        for (((sum, weight), contrast), direction) in
            plane.iter_mut().zip(&mut weights).zip(contrasts).zip(&direction)
        {
            *weight *= contrast;
            *sum += *weight / divisor * direction;
        }
    }
}
