//! From a study's journal to what the researcher reads: tables, figures and the report.

mod file;
mod numbers;
mod tables;
mod terminal;

use std::path::Path;

use genequorum_coordinator::journal::{Entry, Journal};
use genequorum_coordinator::results::Accumulator;

pub use self::file::write_whole;

/// Writes everything that follows from the journal in `folder`, whether or not its study has
/// finished, and returns the short table for standard output.
pub fn publish(folder: &Path) -> anyhow::Result<String> {
    let journal = Journal::open(folder)?;
    let mut accumulator = Accumulator::new(journal.outline());
    journal.read(|entry| {
        if let Entry::Fit { record, .. } = entry {
            accumulator.add(record);
        }
    })?;
    let results = accumulator.finish();
    tables::write(folder, &results)?;
    Ok(terminal::table(&results))
}
