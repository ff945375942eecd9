//! From a study's journal to what the researcher reads: tables, figures and the report.

mod charts;
mod file;
mod numbers;
mod report;
mod tables;
mod terminal;

use std::path::Path;

use genequorum_coordinator::journal::{Entry, Journal};
use genequorum_coordinator::results::Accumulator;

pub use self::file::write_whole;

/// Every name that [`publish`] writes directly in a study's folder.
pub const FILES: &[&str] = &[
    "summary.csv",
    "predictions.csv",
    "genes.csv",
    "repeats.csv",
    "classes.csv",
    "confusion.csv",
    "samples.csv",
    "comparisons.csv",
    "permutations.csv",
    "report.html",
    "figures",
];

/// Writes everything that follows from the journal in `folder`, whether or not its study has
/// finished, and returns the short table for standard output.
pub fn publish(folder: &Path) -> anyhow::Result<String> {
    let journal = Journal::open(folder)?;
    let mut accumulator = Accumulator::new(journal.outline());
    let mut values = vec![Vec::new(); journal.outline().datasets.len()];
    journal.read(|entry| match entry {
        Entry::Fit { record, .. } => accumulator.add(record),
        Entry::Values { dataset, values: record } => values[dataset].push(record),
        Entry::Damage(_) => {}
    })?;
    let results = accumulator.finish();
    let (tables, report) = rayon::join(
        || tables::write(folder, &results),
        || report::write(folder, journal.start(), &results, &values),
    );
    tables.and(report)?;
    Ok(terminal::table(&results))
}
