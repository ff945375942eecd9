//! From a request to a checked plan, before any work starts.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use genequorum_coordinator::journal::Start;
use genequorum_coordinator::record::{DatasetOutline, Outline};
use genequorum_coordinator::study::Expressions;
use genequorum_shared::data::Dataset;
use genequorum_shared::settings::Settings;
use genequorum_shared::splits::everyone;

use super::arms::{TRANSFORM, arms, transformed};
use super::grid::{self, Grid};
use super::hashes::{hash_files, hash_values};
use super::narration::{self, Notes};
use super::request::{FORMAT, Request};
use super::{design, samples, study_file};
use crate::input::read_dataset;
use crate::text::quoted;

const DEFAULT_REPEATS: u32 = 30;
const MAX_REPEATS: u32 = 100_000;
const MAX_PERMUTATIONS: u32 = 1_000_000;
/// TOML has no greater integer.
const MAX_SEED: u64 = i64::MAX as u64;
/// A permutation runs enough repeats to have this many fits.
const FITS_PER_PERMUTATION: u32 = 10;
const NOTHING_TO_SHUFFLE: &str = "No class can be shuffled within its group or batch, so the \
    permutations repeat the real classes, and their p-value says nothing.";

/// A request that is sound as far as can be told without reading the data.
pub struct Checked {
    request: Request,
    grid: Grid,
}

pub struct Plan {
    pub start: Start,
    pub data: Vec<Expressions>,
    /// The study file that repeats this plan.
    pub study_file: String,
    /// Every file that was read for it.
    pub inputs: Vec<PathBuf>,
}

impl Checked {
    pub fn new(mut request: Request) -> Result<Self> {
        let grid = Grid::resolve(&mut request)?;
        request.format = Some(FORMAT);
        let seed = *request.seed.get_or_insert(0);
        ensure!(seed <= MAX_SEED, "seed cannot be {seed}: it takes 0 to {MAX_SEED}");
        let permutations = *request.permutations.get_or_insert(0);
        ensure!(
            permutations <= MAX_PERMUTATIONS,
            "permutations cannot be {permutations}: it takes 0 to {MAX_PERMUTATIONS}"
        );

        let (repeats, design) = (request.repeats.take(), std::mem::take(&mut request.design));
        let mut names = HashSet::new();
        for dataset in &mut request.datasets {
            let name = dataset.name.insert(dataset.name());
            ensure!(!name.trim().is_empty(), "the dataset {} has no name", dataset.file.display());
            // Models are files, and some file systems ignore letter case.
            ensure!(
                names.insert(name.to_lowercase()),
                "two datasets are called {}; rename a file, or give each a `name` in a study file",
                quoted(name)
            );
            let repeats = *dataset.repeats.get_or_insert(repeats.unwrap_or(DEFAULT_REPEATS));
            ensure!(
                (1..=MAX_REPEATS).contains(&repeats),
                "repeats cannot be {repeats}: it takes 1 to {MAX_REPEATS}"
            );
            if dataset.design.given() == 0 {
                dataset.design = design.clone();
            }
            for (_, file) in dataset.files_mut() {
                file.metadata().with_context(|| format!("cannot read {}", file.display()))?;
            }
        }
        Ok(Self { request, grid })
    }

    /// Reads every dataset, and resolves what depends on it.
    pub fn plan(self) -> Result<Plan> {
        let Self { mut request, grid } = self;
        let (seed, permutations) = (request.seed.unwrap_or(0), request.permutations.unwrap_or(0));
        let base = grid::changed(&Settings::default(), &request.settings)?;
        request.settings.remove(TRANSFORM);
        let mut outline = Outline { seed, permutations, datasets: Vec::new(), arms: Vec::new() };
        let (mut data, mut value_hashes) = (Vec::new(), Vec::new());
        for dataset in &mut request.datasets {
            hash_files(dataset)?;
            let (Dataset { mut metadata, values }, reading) =
                read_dataset(&dataset.file, &dataset.input)?;
            let name = dataset.name();
            let mut notes = Notes { sentences: reading.sentences(), warnings: reading.warnings() };
            value_hashes.push(hash_values(&values));

            let resolve = || {
                let arms = arms(dataset, &grid, &base, &values, &mut notes)?;
                let expressions = transformed(values, &arms, &metadata)?;
                samples::resolve(dataset, &mut metadata, &expressions[0], &mut notes)?;
                let splitting = design::resolve(&mut dataset.design, &metadata, &mut notes)?;
                anyhow::Ok((arms, expressions, splitting))
            };
            let (arms, expressions, splitting) = resolve().with_context(|| name.clone())?;
            let repeats = dataset.repeats.unwrap_or(DEFAULT_REPEATS);
            let folds = splitting.folds(&everyone(&metadata));
            let mut resolved = DatasetOutline {
                name,
                metadata,
                splitting,
                repeats,
                folds,
                permutation_repeats: repeats.min(FITS_PER_PERMUTATION.div_ceil(folds)),
                reading: notes.sentences,
                warnings: notes.warnings,
            };
            if permutations > 0 && !resolved.shuffler().can_shuffle() {
                resolved.warnings.push(NOTHING_TO_SHUFFLE.to_owned());
            }
            narration::dataset(&resolved);
            outline.datasets.push(resolved);
            outline.arms.extend(arms);
            data.push(expressions);
        }
        let start = Start::new(outline, value_hashes, genequorum_shared::fingerprint());
        let inputs = request.files_mut().map(|file| file.clone()).collect();
        Ok(Plan { study_file: study_file::text(request, &start.id())?, start, data, inputs })
    }
}
