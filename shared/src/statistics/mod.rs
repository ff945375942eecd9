//! Figures of merit, and how far each can be trusted. `docs/statistics.md` gives the formulas.

mod compare;
mod confusion;
mod interval;
mod roc;
mod validation;

pub use compare::{corrected_t_test, holm, paired_sample_test, permutation_p_value};
pub use confusion::Confusion;
pub use interval::{Estimate, Proportion, corrected_variance};
pub use roc::{PairCounts, macro_auc, roc_curve};
pub use validation::{ClassValidation, Validation};

/// The mean, or `None` of no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0_u64), |(sum, n), x| (sum + x, n + 1));
    (count > 0).then(|| sum / count as f64)
}

/// The variance with n − 1 below the line, or `None` of fewer than two values.
pub fn variance(values: &[f64]) -> Option<f64> {
    let centre = mean(values.iter().copied())?;
    let squares: f64 = values.iter().map(|x| (x - centre) * (x - centre)).sum();
    (values.len() > 1).then(|| squares / (values.len() - 1) as f64)
}

/// The stability of gene selection (Nogueira, Sechidis and Brown 2018): 1 if every fit chose the
/// same genes, and 0 on average for random choices. `counts` has, for every gene of the dataset,
/// the number of `fits` that chose it. Undefined for one fit, or if all or no genes were chosen.
pub fn stability(counts: &[u32], fits: u32) -> Option<f64> {
    let chosen: u64 = counts.iter().map(|&count| u64::from(count)).sum();
    let disagreements: u64 =
        counts.iter().map(|&count| u64::from(count) * u64::from(fits - count)).sum();
    let (fits, genes) = (f64::from(fits), counts.len() as f64);
    let share = chosen as f64 / (fits * genes);
    let observed = disagreements as f64 / (fits * (fits - 1.0) * genes);
    Some(1.0 - observed / (share * (1.0 - share))).filter(|value| value.is_finite())
}

/// Keeps six significant digits of what statrs returns, whose last bits depend on the platform.
fn portable(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}

#[cfg(test)]
mod tests;
