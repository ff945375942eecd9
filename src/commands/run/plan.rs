//! From a request to a checked plan, before any work starts.

use std::collections::HashSet;
use std::fs::File;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use genequorum_coordinator::journal::Start;
use genequorum_coordinator::record::{Arm, ArmId, DatasetOutline, Outline};
use genequorum_coordinator::study::Expressions;
use genequorum_shared::data::{Dataset, Expression, Metadata};
use genequorum_shared::settings::Settings;
use genequorum_shared::splits::everyone;
use genequorum_shared::transform::Transform;
use ndarray::Array2;
use tracing::{info, warn};

use super::grid::{self, Grid};
use super::request::{DatasetRequest, FORMAT, Request};
use super::sampling::{self, Notes};
use super::study_file;
use crate::input::read_dataset;
use crate::text::quoted;

const DEFAULT_REPEATS: u32 = 30;
const MAX_REPEATS: u32 = 100_000;
const MAX_PERMUTATIONS: u32 = 1_000_000;
/// TOML has no greater integer.
const MAX_SEED: u64 = i64::MAX as u64;
/// A permutation runs enough repeats to have this many fits.
const FITS_PER_PERMUTATION: u32 = 10;
/// Resolved for each dataset by itself.
const TRANSFORM: &str = "data.transform";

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
                let splitting =
                    sampling::resolve(dataset, &mut metadata, &expressions[0], &mut notes)?;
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
                resolved.warnings.push(sampling::NOTHING_TO_SHUFFLE.to_owned());
            }
            log(&resolved);
            outline.datasets.push(resolved);
            outline.arms.extend(arms);
            data.push(expressions);
        }
        let start = Start::new(outline, value_hashes, genequorum_shared::fingerprint());
        Ok(Plan { study_file: study_file::text(request, &start.id())?, start, data })
    }
}

fn log(dataset: &DatasetOutline) {
    let name = &dataset.name;
    for sentence in &dataset.reading {
        info!(event = "data", dataset = name, "{name}: {sentence}");
    }
    for warning in &dataset.warnings {
        warn!(event = "data", dataset = name, "{name}: {warning}");
    }
}

/// Records the hash of each of a dataset's files, and refuses one that has another than it should.
fn hash_files(dataset: &mut DatasetRequest) -> Result<()> {
    let mut expected = std::mem::take(&mut dataset.blake3);
    let mut hashes = Vec::new();
    // A pipe can be read only once.
    for (key, path) in dataset.files_mut().filter(|(_, path)| path.is_file()) {
        let hash = |file| Ok(blake3::Hasher::new().update_reader(file)?.finalize().to_string());
        let hash = File::open(&*path).and_then(hash);
        let hash = hash.with_context(|| format!("cannot read {}", path.display()))?;
        if let Some(expected) = expected.remove(key).filter(|e| !e.eq_ignore_ascii_case(&hash)) {
            bail!(
                "{} has changed since the study file was written: its BLAKE3 hash is {hash}, not \
                 {expected}. To use it as it is, take that hash out of the study file",
                path.display()
            );
        }
        hashes.push((key.to_owned(), hash));
    }
    if let Some(key) = expected.keys().next() {
        bail!("{} has a hash for {}, but no such file to check", dataset.name(), quoted(key));
    }
    dataset.blake3.extend(hashes);
    Ok(())
}

fn hash_values(values: &Array2<f32>) -> String {
    let values = values.as_standard_layout();
    let values = values.as_slice().expect("the layout is standard");
    blake3::hash(bytemuck::cast_slice(values)).to_string()
}

/// A dataset's arms, with `data.transform=auto` resolved both in them and in the request.
fn arms(
    dataset: &mut DatasetRequest,
    grid: &Grid,
    base: &Settings,
    values: &Array2<f32>,
    notes: &mut Notes,
) -> Result<Vec<Arm>> {
    let auto = std::cell::LazyCell::new(|| Transform::choose(values));
    let resolve = |settings: &Settings| settings.transform().fixed().unwrap_or_else(|| *auto);
    let own = grid::changed(base, &dataset.settings)?;
    dataset.settings.insert(TRANSFORM.to_owned(), resolve(&own).name().into());

    let mut arms = Vec::new();
    for (method, point) in &grid.runs {
        let mut settings = own.clone();
        point.iter().try_for_each(|(key, value)| settings.set(key, value))?;
        let transform = resolve(&settings);
        if arms.iter().all(|arm: &Arm| arm.transform != transform) {
            notes.sentences.push(describe(transform, settings.transform().fixed().is_none()));
        }
        settings.set(TRANSFORM, transform.name())?;
        arms.extend(grid.protocols.iter().map(|&protocol| Arm {
            id: ArmId {
                dataset: dataset.name(),
                method: *method,
                setting: grid::label(point),
                protocol,
            },
            settings: settings.clone(),
            transform,
        }));
    }
    Ok(arms)
}

fn describe(transform: Transform, is_automatic: bool) -> String {
    let (effect, reason) = match transform {
        Transform::None => {
            ("The values are used as they are", "some are negative or all are small")
        }
        Transform::Log2 => ("The values become log2(1 + x)", "they look like raw intensities"),
        Transform::LogCpm => {
            ("The values become log2(1 + counts per million)", "they look like sequencing counts")
        }
    };
    let reason = if is_automatic { format!(", as {reason}") } else { String::new() };
    format!("{effect}{reason} (data.transform={transform}).")
}

/// The values under each transform that `arms` use. The last takes the matrix that was read.
fn transformed(mut values: Array2<f32>, arms: &[Arm], metadata: &Metadata) -> Result<Expressions> {
    let transforms = grid::distinct(&arms.iter().map(|arm| arm.transform).collect::<Vec<_>>());
    let apply = |(place, &transform): (usize, &Transform)| {
        let is_last = place + 1 == transforms.len();
        let mut values = if is_last { std::mem::take(&mut values) } else { values.clone() };
        transform.apply(&mut values).map_err(|error| {
            let (sample, gene) = (&metadata.samples[error.sample], &metadata.genes[error.gene]);
            anyhow!("sample {}, gene {}: {error}", quoted(sample), quoted(gene))
        })?;
        Ok(Arc::new(Expression::new(values, transform)))
    };
    transforms.iter().enumerate().map(apply).collect()
}
