//! What the user says about a data file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// How to read one dataset. A study file holds the same keys.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Reading the data")]
#[serde(default, deny_unknown_fields)]
pub struct InputOptions {
    /// A table of the samples, joined by id, or a CLS file
    #[arg(long, value_name = "FILE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<PathBuf>,

    /// The column or row that holds the classes
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,

    /// Keep only the samples of these classes
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,

    /// The column that names each sample's patient, whose samples stay on one side of every split
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,

    /// The column that names each sample's batch
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<String>,

    /// A table of gene ids and their symbols, such as a GEO platform file
    #[arg(long, value_name = "FILE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub annotation: Option<PathBuf>,

    /// Where the samples are, if the file does not show it
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orientation: Option<Orientation>,

    /// Columns or rows of numbers that are neither genes nor samples
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<String>,

    /// The Excel sheet, MATLAB variable or AnnData layer that holds the values
    #[arg(long, value_name = "NAME", visible_aliases = ["sheet", "layer"])]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix: Option<String>,

    /// The decimal mark, if numbers such as 1,234 leave it in doubt
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<Decimal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Orientation {
    #[value(aliases = ["rows", "genes-in-columns"])]
    SamplesInRows,
    #[value(aliases = ["columns", "genes-in-rows"])]
    SamplesInColumns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decimal {
    Point,
    Comma,
}

impl InputOptions {
    /// The other files that these options name, for a study to resolve and hash.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.labels.iter_mut().chain(&mut self.annotation)
    }

    /// The columns or rows that these options name, which are therefore not values.
    pub(super) fn named(&self) -> impl Iterator<Item = &str> {
        let roles = [&self.class, &self.group, &self.batch].into_iter().flatten();
        roles.chain(&self.ignore).map(String::as_str)
    }
}

impl Orientation {
    /// Sorts what is known of the rows and of the columns into that of samples and of genes.
    pub(super) fn samples_and_genes<T>(self, rows: T, columns: T) -> (T, T) {
        match self {
            Self::SamplesInRows => (rows, columns),
            Self::SamplesInColumns => (columns, rows),
        }
    }
}
