//! `genequorum predict`: applies a saved model to new samples.

mod genes;
mod scale;
mod validation;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use genequorum_shared::evaluation::Predictions;
use genequorum_shared::model::{FORMAT_VERSION, Model};
use ndarray::Array2;
use rayon::prelude::*;
use serde::Deserialize;
use tracing::{info, warn};

use self::scale::Range;
use crate::failure::Failure;
use crate::input::{self, Cohort, InputError, InputOptions, Purpose};
use crate::text::{self, counted, csv_cell};
use crate::threads;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A file from a study's models/ folder
    model: PathBuf,

    /// The new samples, in any of the formats that are read, with or without classes
    data: PathBuf,

    /// Whose means and standard deviations make the z-scores
    #[arg(long, value_enum, default_value_t, alias = "standardize")]
    standardise: Standardise,

    /// Go on if up to a tenth of the model's genes are absent, taking them at their training means
    #[arg(long)]
    fill_absent: bool,

    /// Predict even if the values look to be on another scale than the training data's
    #[arg(long, conflicts_with = "standardise")]
    trust_scale: bool,

    /// Also write the figures of the validation to this CSV file; the samples must have classes
    #[arg(long, value_name = "FILE")]
    validation: Option<PathBuf>,

    /// The most threads to compute on [default: the CPUs allotted]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,

    #[command(flatten)]
    input: InputOptions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
enum Standardise {
    /// The training samples', so that a sample gets the same answer alone as in a batch
    #[default]
    Training,
    /// The new samples' own, for a cohort on another scale with a similar mix of classes
    Cohort,
}

fn read_model(path: &Path) -> Result<Model> {
    #[derive(Deserialize)]
    struct Version {
        format_version: u64,
    }
    const DAMAGED: &str = "it is damaged, or is not a model file";
    ensure!(!path.is_dir(), "it is a folder; name one of the files in a study's models/");
    let bytes = fs::read(path)?;
    let Version { format_version } = serde_json::from_slice(&bytes).context(DAMAGED)?;
    ensure!(
        format_version <= FORMAT_VERSION.into(),
        "its format version {format_version} is newer than the {FORMAT_VERSION} that this \
         genequorum reads; use a later release"
    );
    ensure!(format_version > 0, DAMAGED);
    let model: Model = serde_json::from_slice(&bytes).context(DAMAGED)?;
    model.check().context(DAMAGED)?;
    Ok(model)
}

impl Args {
    pub fn run(self) -> Result<(), Failure> {
        let mut model = read_model(&self.model).map_err(InputError::of(&self.model))?;
        if self.validation.as_ref().is_some_and(|path| self.is_input(path)) {
            return Err(Failure::Usage(anyhow::anyhow!(
                "--validation names one of the input files"
            )));
        }
        threads::init(self.threads)?;
        let genes = model.genes.iter().chain(&model.total_genes).map(String::as_str).collect();
        let purpose = Purpose::Predict { genes, classes: &model.classes };
        let (mut cohort, reading) = input::read_cohort(&self.data, &self.input, &purpose)?;
        reading.log();

        let blame = InputError::of(&self.data);
        let is_asked =
            self.validation.is_some() || self.input.class.is_some() || self.input.labels.is_some();
        let labels = validation::labels(&model, &cohort, &reading, is_asked).map_err(&blame)?;
        let predictions = self.predict(&mut model, &mut cohort, &labels).map_err(&blame)?;
        print(&model, &cohort, &predictions)?;
        Ok(validation::report(&model, &labels, &predictions, self.validation.as_deref())?)
    }

    fn is_input(&self, path: &Path) -> bool {
        let sides = self.input.labels.iter().chain(&self.input.annotation);
        let mut inputs = [&self.model, &self.data].into_iter().chain(sides);
        (path.canonicalize()).is_ok_and(|path| {
            inputs.any(|input| input.canonicalize().is_ok_and(|input| input == path))
        })
    }

    fn predict(
        &self,
        model: &mut Model,
        cohort: &mut Cohort,
        labels: &validation::Labels,
    ) -> Result<Predictions> {
        let range = Range::of(&cohort.values);
        let transform = match self.standardise {
            Standardise::Training if self.trust_scale => model.transform,
            Standardise::Training => scale::check_range(model, range).map(|()| model.transform)?,
            Standardise::Cohort => scale::own_transform(model, range, &cohort.values),
        };
        let values = genes::transformed(model, cohort, transform, self.fill_absent)?;
        if self.standardise == Standardise::Cohort {
            scale::standardise_by_cohort(model, &values)?;
            warn!(
                "The cohort is z-scored by itself, after the transform {transform}. This assumes a \
                 mix of classes like the training data's, and each answer depends on the other samples."
            );
        }
        let predictions = classify(model, &values);
        if self.standardise == Standardise::Training && !self.trust_scale {
            let predicted = &predictions.classes;
            scale::check_shift(model, range, &values, labels, predicted, &cohort.samples)?;
        }
        info!(
            "Predicted {} with {}, from {}.",
            counted(values.nrows(), "sample"),
            model.method,
            counted(model.genes.len(), "gene")
        );
        Ok(predictions)
    }
}

fn classify(model: &Model, values: &Array2<f32>) -> Predictions {
    let one = |sample| model.predict(&model.standardise(&values.row(sample).to_vec()));
    let each: Vec<_> = (0..values.nrows()).into_par_iter().map(one).collect();
    each.into_iter().collect()
}

fn print(model: &Model, cohort: &Cohort, predictions: &Predictions) -> Result<()> {
    text::print_csv(|table| {
        let class = cohort.classes.as_ref().map(|_| "class");
        let names = ["sample", "predicted"].into_iter().chain(class).map(String::from);
        table
            .write_record(names.chain(model.classes.iter().map(|name| format!("score_{name}"))))?;
        for (row, scores) in predictions.scores.chunks(model.classes.len()).enumerate() {
            let predicted = &model.classes[usize::from(predictions.classes[row])];
            let class =
                cohort.classes.as_ref().map(|classes| classes[row].as_deref().unwrap_or(""));
            for text in [cohort.samples[row].as_str(), predicted].into_iter().chain(class) {
                table.write_field(csv_cell(text).as_bytes())?;
            }
            table.write_record(scores.iter().map(f32::to_string))?;
        }
        Ok(())
    })
}
