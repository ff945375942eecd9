//! Reads the union of a journal's files, past any damage.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, ErrorKind};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::line::{Kind, Line, Lines};
use super::{FORMAT, FitSet, JournalError, Key, Place, Start, files};
use crate::record::{FitRecord, GeneValues, Outline};

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    /// `arm` is a position among the outline's arms.
    Fit { arm: usize, record: FitRecord },
    /// `dataset` is a position among the outline's datasets. Several may name one gene.
    Values { dataset: usize, values: GeneValues },
    /// A stretch of this file failed its checksum, as the end of one does after a crash.
    Damage(PathBuf),
}

/// A study's journal, seen through one plan.
pub struct Journal {
    folder: PathBuf,
    start: Start,
}

impl Journal {
    /// Opens the journal of the study in `folder`, with the newest of its largest plans. Plans only
    /// grow, but coordinators that start at once may number their files in either order.
    pub fn open(folder: &Path) -> Result<Self, JournalError> {
        let mut largest: Option<(u64, Start)> = None;
        for start in starts(folder)? {
            let start = start?;
            let fits = FitSet::empty(&start.outline).total();
            if largest.as_ref().is_none_or(|&(most, _)| fits > most) {
                largest = Some((fits, start));
            }
        }
        let (_, start) = largest.ok_or_else(|| JournalError::Missing(folder.into()))?;
        Ok(Self::with_start(folder, start))
    }

    /// Sees only the records that are part of `start`'s study.
    pub fn with_start(folder: &Path, start: Start) -> Self {
        Self { folder: folder.to_owned(), start }
    }

    pub fn start(&self) -> &Start {
        &self.start
    }

    pub fn outline(&self) -> &Outline {
        &self.start.outline
    }

    /// Streams the entries to `visit`, each fit once and in no promised order, and returns which
    /// fits there were.
    pub fn read(&self, mut visit: impl FnMut(Entry)) -> Result<FitSet, JournalError> {
        let positions = |keys: &[Key]| keys.iter().copied().zip(0..).collect::<HashMap<_, usize>>();
        let arms = positions(&self.start.arm_keys);
        let datasets = positions(&self.start.dataset_keys);
        let mut seen = FitSet::empty(self.outline());
        for (_, path) in files(&self.folder)? {
            scan(&path, |line| {
                match line.map(|line| (line.kind, line.key, line.json)) {
                    None => visit(Entry::Damage(path.clone())),
                    Some((Kind::Fit, key, json)) if let Some(&arm) = arms.get(&key) => {
                        let record = parse(&path, json)?;
                        if seen.insert(arm, Place::of(&record)) {
                            visit(Entry::Fit { arm, record });
                        }
                    }
                    Some((Kind::Values, key, json)) if let Some(&dataset) = datasets.get(&key) => {
                        visit(Entry::Values { dataset, values: parse(&path, json)? });
                    }
                    Some(_) => {}
                }
                Ok(ControlFlow::<()>::Continue(()))
            })?;
        }
        Ok(seen)
    }
}

/// Every readable start in the journal of the study in `folder`, newest first.
pub fn starts(
    folder: &Path,
) -> Result<impl Iterator<Item = Result<Start, JournalError>> + use<>, JournalError> {
    let start_of = |path: &Path| {
        let found = scan(path, |line| match line {
            Some(Line { kind: Kind::Start, json, .. }) => {
                Ok(ControlFlow::Break(Some(parse(path, json)?)))
            }
            Some(_) => Ok(ControlFlow::Break(None)),
            None => Ok(ControlFlow::Continue(())),
        });
        found.map(Option::flatten).transpose()
    };
    Ok(files(folder)?.into_iter().rev().filter_map(move |(_, path)| start_of(&path)))
}

/// Checks a file's format and hands its other lines to `visit`, with `None` for a damaged one.
fn scan<T>(
    path: &Path,
    mut visit: impl FnMut(Option<Line<'_>>) -> Result<ControlFlow<T>, JournalError>,
) -> Result<Option<T>, JournalError> {
    let failed = |cause| JournalError::Read { path: path.to_owned(), cause };
    let file = match File::open(path) {
        // A coordinator that finds it has raced a different study takes its file back.
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        file => file.map_err(failed)?,
    };
    let mut lines = Lines::new(BufReader::with_capacity(1 << 16, file));
    while let Some(line) = lines.read().map_err(failed)? {
        if let Some(Line { kind: Kind::Format, json, .. }) = line {
            match parse(path, json)? {
                FORMAT => {}
                format => return Err(JournalError::Format { path: path.to_owned(), format }),
            }
        } else if let ControlFlow::Break(found) = visit(line)? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn parse<T: DeserializeOwned>(path: &Path, json: &str) -> Result<T, JournalError> {
    serde_json::from_str(json)
        .map_err(|cause| JournalError::Record { path: path.to_owned(), cause })
}
