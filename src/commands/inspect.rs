//! `genequorum inspect`: shows how a file is read.

use std::path::PathBuf;

use anyhow::anyhow;
use genequorum_shared::transform::Transform;
use serde::Serialize;

use crate::failure::Failure;
use crate::input::{self, InputError, InputOptions, Purpose, Reading};
use crate::text::{self, listed, quoted};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The expression data, in any of the formats that are read
    data: PathBuf,

    /// Print one JSON object, with every list in full
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: InputOptions,
}

#[derive(Serialize)]
struct Account<'a> {
    #[serde(flatten)]
    reading: &'a Reading,
    /// What `data.transform=auto` chooses.
    transform: &'a str,
    groups: Option<usize>,
    batches: Option<usize>,
    warnings: Vec<String>,
}

impl Args {
    pub fn run(self) -> Result<(), Failure> {
        let (cohort, reading) = input::read_cohort(&self.data, &self.input, &Purpose::Study)?;
        let is_ambiguous = reading.class.is_none() && !reading.class_candidates.is_empty();
        let mut warnings = reading.warnings();
        if reading.class.is_none() && !is_ambiguous {
            warnings
                .push(format!("It can be predicted but not studied, as {}.", reading.no_class()));
        }
        let transform = Transform::choose(&cohort.values);
        let account = Account {
            reading: &reading,
            transform: transform.name(),
            groups: cohort.groups.map(|groups| groups.names.len()),
            batches: cohort.batches.map(|batches| batches.names.len()),
            warnings,
        };
        text::print(|out| match self.json {
            true => writeln!(out, "{}", serde_json::to_string_pretty(&account)?),
            false => writeln!(out, "{}", account.lines(transform).join("\n")),
        })?;
        match is_ambiguous {
            true => Err(InputError::of(&self.data)(anyhow!(reading.no_class())).into()),
            false => Ok(()),
        }
    }
}

impl Account<'_> {
    fn lines(&self, transform: Transform) -> Vec<String> {
        let Reading { class, first_sample, first_gene, first_value, .. } = self.reading;
        let mut lines = self.reading.sentences();
        let names = self.reading.class_candidates.iter().map(|candidate| &candidate.name);
        let others =
            listed(names.filter(|&name| class.as_ref().is_some_and(|class| class != name)));
        if !others.is_empty() {
            lines.push(format!("--class could also choose {others}."));
        }
        lines.extend(self.groups.map(|groups| format!("Groups: {groups}.")));
        lines.extend(self.batches.map(|batches| format!("Batches: {batches}.")));
        lines.push(format!(
            "The first value is {first_value}, of sample {} and gene {}.",
            quoted(first_sample),
            quoted(first_gene)
        ));
        let reason = match transform {
            Transform::None => "some values are negative or none exceeds 40",
            Transform::Log2 => "the values look like raw intensities",
            Transform::LogCpm => "the values look like sequencing counts",
        };
        lines.push(format!("data.transform=auto chooses {transform}, as {reason}."));
        lines.extend(self.warnings.iter().map(|warning| format!("Warning: {warning}")));
        lines
    }
}
