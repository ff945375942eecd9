//! `summary.csv`: a row an arm.

use std::io;

use genequorum_coordinator::results::Measure::{Accuracy, BalancedAccuracy};
use genequorum_coordinator::results::{AgainstChance, ArmResults, Results};

use super::sheet::{Cell, PValue, Sheet};

type Column = (&'static str, fn(&ArmResults) -> Box<dyn Cell>);

macro_rules! columns {
    ($arm:ident: $($name:literal => $value:expr,)+) => { &[$(($name, |$arm| Box::new($value))),+] };
}

const COLUMNS: &[Column] = columns! { arm:
    "accuracy" => arm.rates.accuracy.value,
    "accuracy_sd" => arm.sd(Accuracy),
    "accuracy_best" => arm.best(Accuracy),
    "balanced_accuracy" => arm.rates.balanced_accuracy.value,
    "precision" => arm.precision(),
    "recall" => arm.rates.balanced_accuracy.value,
    "f1" => arm.f1(),
    "auc" => arm.auc(),
    "genes" => arm.genes(),
    "members" => arm.members(),
    "repeats" => arm.repeats.len(),
    "accuracy_low" => arm.rates.accuracy.low,
    "accuracy_high" => arm.rates.accuracy.high,
    "balanced_accuracy_sd" => arm.sd(BalancedAccuracy),
    "balanced_accuracy_low" => arm.rates.balanced_accuracy.low,
    "balanced_accuracy_high" => arm.rates.balanced_accuracy.high,
    "baseline" => arm.baseline.accuracy,
    "accuracy_gap" => arm.gap.map(|gap| gap.accuracy),
    "balanced_accuracy_gap" => arm.gap.map(|gap| gap.balanced_accuracy),
    "stability" => arm.stability,
    "permutations" => arm.chance.as_ref().map_or(0, |chance| chance.permutations()),
    "p_value" => arm.chance.as_ref().map(|chance| PValue(chance.rates.accuracy.p_value())),
    "balanced_p_value" => arm.chance.as_ref().map(|c| PValue(c.rates.balanced_accuracy.p_value())),
    "chance_accuracy" => arm.chance.as_ref().map(|chance| chance.rates.accuracy.mean()),
    "matched_stability" => stability(arm).map(|stability| stability.observed),
    "chance_stability" => stability(arm).map(AgainstChance::mean),
    "stability_p_value" => stability(arm).map(|stability| PValue(stability.p_value())),
    "cut" => arm.cut(),
    "dropped_genes" => arm.dropped_genes(),
    "capped" => arm.capped(),
};

fn stability<'a>(arm: &'a ArmResults) -> Option<&'a AgainstChance> {
    arm.chance.as_ref()?.stability.as_ref()
}

pub fn write(sheet: &mut Sheet, results: &Results) -> io::Result<()> {
    sheet.header(COLUMNS.iter().map(|column| column.0))?;
    results.arms().try_for_each(|arm| {
        let cells: Vec<_> = COLUMNS.iter().map(|column| column.1(arm)).collect();
        sheet.row(&arm.arm.id, &cells.iter().map(Box::as_ref).collect::<Vec<_>>())
    })
}
