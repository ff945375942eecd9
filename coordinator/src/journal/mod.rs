//! The record of every finished fit, from which a study resumes and its tables are built.
//!
//! File locks cannot be trusted on NFS or Lustre, so each start of a coordinator appends to a
//! file of its own, and readers take the union. Fits are pure, so a repeated record is harmless.
//!
//! A file is lines of `CHECKSUM KIND KEY JSON`: its format version, a [`Start`], then fits and
//! gene values. A record's [`Key`] is the hash of all that decides it, so it can never be taken
//! for part of another study, even when the start of its file is lost.

mod fit_set;
mod line;
mod reader;
#[cfg(test)]
pub(crate) mod tests;
mod writer;

use std::io;
use std::path::{Path, PathBuf};

pub use fit_set::{FitSet, Place};
pub use reader::{Entry, Journal, starts};
use serde::{Deserialize, Serialize};
pub use writer::Writer;

use crate::record::Outline;

/// The journal's folder, within a study's.
pub const FOLDER: &str = "journal";
const EXTENSION: &str = "journal";
const FORMAT: u32 = 1;

/// The hash of everything that decides a record.
pub type Key = u64;

/// The study that one start of a coordinator set out to finish.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    /// The program's version.
    pub version: String,
    /// Equal for builds that compute alike.
    pub fingerprint: String,
    pub outline: Outline,
    /// For each dataset, the hash of its values as they were read.
    pub value_hashes: Vec<String>,
    // Stored, so that a later release reads this journal however it makes its own keys.
    dataset_keys: Vec<Key>,
    arm_keys: Vec<Key>,
}

impl Start {
    pub fn new(outline: Outline, value_hashes: Vec<String>, fingerprint: String) -> Self {
        let dataset_keys: Vec<Key> = (outline.datasets.iter().zip(&value_hashes))
            .map(|(dataset, values)| {
                let table = &dataset.metadata;
                let columns = (&table.classes, &table.groups, &table.batches);
                key(&(&dataset.name, values, &table.samples, columns, &dataset.splitting))
            })
            .collect();
        let arm_keys = (outline.arms.iter())
            .map(|arm| (dataset_keys[outline.dataset_of(arm)], arm))
            .map(|arm| key(&(FORMAT, &fingerprint, outline.seed, arm)))
            .collect();
        let version = env!("CARGO_PKG_VERSION").to_owned();
        Self { version, fingerprint, outline, value_hashes, dataset_keys, arm_keys }
    }

    /// A name that two starts share only if they plan the same fits and models.
    pub fn id(&self) -> String {
        let datasets: Vec<_> =
            self.outline.datasets.iter().map(|data| (data.repeats, &data.metadata.genes)).collect();
        format!("{:016x}", key(&(&self.arm_keys, datasets, self.outline.permutations)))
    }
}

fn key(parts: &impl Serialize) -> Key {
    line::digest(&serde_json::to_vec(parts).expect("a plan is plain data"))
}

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("{} holds no study: there is no readable plan in its journal", .0.display())]
    Missing(PathBuf),
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error(
        "{} has journal format {format}, and this release reads format {FORMAT}; use a newer one",
        path.display()
    )]
    Format { path: PathBuf, format: u32 },
    #[error("{} holds a record that this release cannot read: {cause}", path.display())]
    Record { path: PathBuf, cause: serde_json::Error },
}

/// The journal files of the study in `folder` with their numbers, oldest first.
fn files(folder: &Path) -> Result<Vec<(u64, PathBuf)>, JournalError> {
    let folder = folder.join(FOLDER);
    let failed = |cause| JournalError::Read { path: folder.clone(), cause };
    let entries = match std::fs::read_dir(&folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(failed)?,
    };
    let mut files = Vec::new();
    for entry in entries {
        let path = entry.map_err(failed)?.path();
        let number = || path.file_name()?.to_str()?.split_once('-')?.0.parse().ok();
        if let Some(number) = number()
            && path.extension().is_some_and(|extension| extension == EXTENSION)
        {
            files.push((number, path));
        }
    }
    files.sort();
    Ok(files)
}
