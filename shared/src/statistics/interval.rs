//! 95% intervals. None of them shrinks to a point at a rate of 0 or 1.

use statrs::function::beta::beta_reg;

use super::{mean, portable, variance};

const TAIL: f64 = 0.025;
/// The normal deviate that leaves `TAIL` above it.
const Z: f64 = 1.959_963_984_540_054;

/// A rate with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// The Clopper–Pearson interval of a rate seen in `trials`, which may be fractional: an
    /// effective number, as in Korn and Graubard (1998).
    pub fn proportion(value: f64, trials: f64) -> Self {
        let least = |rate: f64| {
            let (hits, misses) = (rate * trials, (1.0 - rate).max(0.0) * trials);
            match hits > 1e-9 {
                true => bisect(0.0, rate, |p| portable(beta_reg(hits, misses + 1.0, p)) < TAIL),
                false => 0.0,
            }
        };
        Self { value, low: least(value), high: 1.0 - least(1.0 - value) }
    }

    /// As [`Estimate::proportion`], with fewer trials if the rate's `variance` is more than
    /// `trials` would give it.
    pub fn with_variance(value: f64, trials: f64, variance: f64) -> Self {
        let implied = value * (1.0 - value) / variance;
        Self::proportion(value, if implied > 0.0 { trials.min(implied) } else { trials })
    }

    /// The mean recall of classes, each given as (recall, trials). `variance` is any other
    /// estimate of the mean's variance, or 0; the greater one counts.
    pub fn mean_recall(classes: &[(f64, f64)], variance: f64) -> Self {
        let squared = (classes.len() * classes.len()) as f64;
        let value = mean(classes.iter().map(|class| class.0)).unwrap_or(0.0);
        let trials = squared / classes.iter().map(|class| 1.0 / class.1).sum::<f64>();
        let binomial = classes.iter().map(|(r, n)| r * (1.0 - r) / n).sum::<f64>() / squared;
        Self::with_variance(value, trials, variance.max(binomial))
    }

    /// The score interval of an AUC (Newcombe 2006, method 5).
    pub fn auc(value: f64, positives: u64, negatives: u64) -> Self {
        let pairs = (positives * negatives) as f64;
        let others = (positives + negatives) as f64 / 2.0 - 1.0;
        let least = |seen: f64| {
            bisect(0.0, seen, |area| {
                let shape = (1.0 - area) / (2.0 - area) + area / (1.0 + area);
                let variance = area * (1.0 - area) * (1.0 + others * shape) / pairs;
                (seen - area) * (seen - area) > Z * Z * variance
            })
        };
        Self { value, low: least(value), high: 1.0 - least(1.0 - value) }
    }
}

/// The variance of the mean of `folds`, whose training sets overlap (Nadeau and Bengio 2003).
/// `held_out_ratio` is held-out samples over training samples.
pub fn corrected_variance(folds: &[f64], held_out_ratio: f64) -> Option<f64> {
    Some(variance(folds)? * (1.0 / folds.len() as f64 + held_out_ratio))
}

/// The point between `low` and `high` at which `is_below` stops holding.
fn bisect(mut low: f64, mut high: f64, is_below: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..24 {
        let middle = (low + high) / 2.0;
        *(if is_below(middle) { &mut low } else { &mut high }) = middle;
    }
    low
}
