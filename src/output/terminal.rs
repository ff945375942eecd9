//! The short table on standard output.

use genequorum_coordinator::results::{ArmResults, Measure, Results};
use genequorum_shared::method::Protocol;

use super::numbers::{count, p_value, percent, points, range};
use crate::text::log_safe;

/// A heading, whether its cells are text, and what each holds.
type Column = (&'static str, bool, fn(&ArmResults) -> Option<String>);

const COLUMNS: &[Column] = &[
    ("dataset", true, |arm| Some(log_safe(&arm.dataset.name).into())),
    ("method", true, |arm| Some(arm.arm.id.method.to_string())),
    ("setting", true, |arm| Some(log_safe(&arm.arm.id.setting).into())),
    ("protocol", true, |arm| match arm.arm.id.protocol {
        Protocol::Honest => Some("honest".into()),
        Protocol::Paper => Some("paper (optimistic)".into()),
    }),
    ("accuracy", false, |arm| Some(percent(arm.rates.accuracy.value))),
    ("95% interval", false, |arm| Some(range(arm.rates.accuracy))),
    ("balanced", false, |arm| Some(percent(arm.rates.balanced_accuracy.value))),
    ("AUC", false, |arm| arm.auc().map(|auc| format!("{auc:.3}"))),
    ("genes", false, |arm| Some(count(arm.genes()))),
    ("members", false, |arm| arm.members().map(count)),
    ("gap", false, |arm| arm.gap.map(|gap| points(gap.accuracy))),
    ("p", false, |arm| {
        let measure = Measure::leading(&arm.dataset.metadata);
        arm.chance.as_ref().map(|chance| p_value(chance.rates[measure].p_value()))
    }),
];

pub fn table(results: &Results) -> String {
    let mut lines = vec![String::new(); 1 + results.arms().count()];
    for &(heading, is_text, cell) in COLUMNS {
        let cells: Vec<_> = results.arms().map(|arm| cell(arm).unwrap_or_default()).collect();
        let Some(widest @ 1..) = cells.iter().map(|cell| cell.chars().count()).max() else {
            continue;
        };
        let width = widest.max(heading.len());
        let cells = std::iter::once(heading).chain(cells.iter().map(String::as_str));
        for (line, cell) in lines.iter_mut().zip(cells) {
            *line +=
                &if is_text { format!("{cell:width$}  ") } else { format!("{cell:>width$}  ") };
        }
    }
    if !results.is_finished() {
        lines
            .push("The study is unfinished: only its whole repeats and permutations count.".into());
    }
    let lines = lines.iter().map(|line| line.trim_end()).filter(|line| !line.is_empty());
    lines.flat_map(|line| [line, "\n"]).collect()
}
