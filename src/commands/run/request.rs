//! A study as a user describes it, in a file or with flags. Nothing here has met the data.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use genequorum_shared::method::{Method, Protocol};
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::input::InputOptions;

/// The version of the study file's layout.
pub const FORMAT: u32 = 1;

/// The fields stand in the order in which a study file is written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    pub format: Option<u32>,
    /// The folder that relative paths start from.
    pub data: Option<PathBuf>,
    pub seed: Option<u64>,
    pub repeats: Option<u32>,
    pub permutations: Option<u32>,
    #[serde(flatten)]
    pub design: Design,
    pub methods: Option<Vec<Method>>,
    pub protocols: Option<Vec<Protocol>>,
    #[serde(skip_serializing_if = "Table::is_empty")]
    pub settings: Table,
    #[serde(rename = "sweep", skip_serializing_if = "Vec::is_empty")]
    pub sweeps: Vec<Sweep>,
    #[serde(rename = "dataset")]
    pub datasets: Vec<DatasetRequest>,
}

impl Request {
    /// Each file that any dataset reads.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.datasets.iter_mut().flat_map(|dataset| dataset.files_mut().map(|(_, file)| file))
    }
}

/// Every combination of some settings' values.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sweep {
    /// The methods that are swept, unless all are.
    pub methods: Option<Vec<Method>>,
    pub settings: Table,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DatasetRequest {
    pub name: Option<String>,
    pub file: PathBuf,
    #[serde(flatten)]
    pub input: InputOptions,
    pub copies: Option<Copies>,
    pub repeats: Option<u32>,
    #[serde(flatten)]
    pub design: Design,
    #[serde(default, skip_serializing_if = "Table::is_empty")]
    pub settings: Table,
    /// The BLAKE3 hash that each file must have, by the key that names the file.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub blake3: BTreeMap<String, String>,
}

impl DatasetRequest {
    pub fn name(&self) -> String {
        self.name.clone().unwrap_or_else(|| crate::input::dataset_name(&self.file))
    }

    /// Each file that the dataset reads, with its key.
    pub fn files_mut(&mut self) -> impl Iterator<Item = (&'static str, &mut PathBuf)> {
        let files = [
            ("file", Some(&mut self.file)),
            ("labels", self.input.labels.as_mut()),
            ("annotation", self.input.annotation.as_mut()),
            ("split", self.design.split.as_mut()),
        ];
        files.into_iter().filter_map(|(key, path)| Some((key, path?)))
    }
}

/// What becomes of samples that are copies of one another.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Copies {
    /// Keep them on one side of every split
    #[default]
    Group,
    /// Treat them as independent samples
    Ignore,
}

/// How samples are held out. At most one of the three may be given.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[group(multiple = false)]
pub struct Design {
    /// Stratified folds in each repeat, or `loo` to leave one out [default: 10]
    #[arg(long, value_name = "N")]
    pub folds: Option<Folds>,

    /// Hold out this many samples, or this fraction of them, in each repeat
    #[arg(long, value_name = "COUNT_OR_FRACTION")]
    pub holdout: Option<Holdout>,

    /// A `sample,set` table that puts samples in `train` or `test`
    #[arg(long, value_name = "FILE")]
    pub split: Option<PathBuf>,
}

impl Design {
    pub fn given(&self) -> usize {
        let fields = [self.folds.is_some(), self.holdout.is_some(), self.split.is_some()];
        fields.into_iter().filter(|&is_given| is_given).count()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub enum Folds {
    Count(u32),
    LeaveOneOut,
}

impl FromStr for Folds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(count @ 2..) => Ok(Self::Count(count)),
            _ if text.eq_ignore_ascii_case("loo") => Ok(Self::LeaveOneOut),
            _ => Err(format!("folds cannot be {text}: it takes a whole number from 2, or loo")),
        }
    }
}

impl TryFrom<Value> for Folds {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        Bare(&value).to_string().parse()
    }
}

impl From<Folds> for Value {
    fn from(folds: Folds) -> Self {
        match folds {
            Folds::Count(count) => count.into(),
            Folds::LeaveOneOut => "loo".into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub enum Holdout {
    Count(u32),
    Fraction(f64),
}

impl FromStr for Holdout {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (text.parse(), text.parse()) {
            (Ok(count @ 1..), _) => Ok(Self::Count(count)),
            (_, Ok(fraction)) if 0.0 < fraction && fraction < 1.0 => Ok(Self::Fraction(fraction)),
            _ => Err(format!(
                "holdout cannot be {text}: it takes a number of samples, or a fraction between 0 and 1"
            )),
        }
    }
}

impl TryFrom<Value> for Holdout {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        Bare(&value).to_string().parse()
    }
}

impl From<Holdout> for Value {
    fn from(holdout: Holdout) -> Self {
        match holdout {
            Holdout::Count(count) => count.into(),
            Holdout::Fraction(fraction) => fraction.into(),
        }
    }
}

/// Shows a TOML value as it would be typed after a flag: a string without its quotes.
pub struct Bare<'a>(pub &'a Value);

impl fmt::Display for Bare<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::String(text) => text.fmt(f),
            other => other.fmt(f),
        }
    }
}
