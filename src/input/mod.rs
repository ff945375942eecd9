//! Reads expression data.

mod options;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use genequorum_shared::data::{Dataset, Factor, Metadata};
use genequorum_shared::splits::Split;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

pub use self::options::{Decimal, InputOptions, Orientation};
use crate::text::{from_csv_cell, quoted};

/// Why a file was refused.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", crate::text::log_safe(&file.to_string_lossy()))]
pub struct InputError {
    file: PathBuf,
    cause: String,
}

impl From<InputError> for crate::failure::Failure {
    fn from(error: InputError) -> Self {
        Self::usage(error)
    }
}

/// How a file was understood.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    samples: usize,
    genes: usize,
}

impl Reading {
    /// What was read, in a few lines that are safe to log.
    pub fn sentences(&self) -> Vec<String> {
        vec![format!("Read {} samples and {} genes.", self.samples, self.genes)]
    }

    /// What the user should check, in lines that are safe to log.
    pub fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A dataset's name: its file name up to the first dot.
pub fn dataset_name(path: &Path) -> String {
    path.file_prefix().unwrap_or_default().to_string_lossy().into_owned()
}

fn rows(path: &Path) -> anyhow::Result<Vec<csv::StringRecord>> {
    let mut file = BufReader::new(File::open(path)?);
    let mut text = String::new();
    match file.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        true => flate2::read::MultiGzDecoder::new(file).read_to_string(&mut text)?,
        false => file.read_to_string(&mut text)?,
    };
    let tabs = text.lines().next().is_some_and(|line| line.contains('\t'));
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).delimiter(if tabs { b'\t' } else { b',' });
    Ok(builder.from_reader(text.as_bytes()).records().collect::<Result<_, _>>()?)
}

fn factor<Code: TryFrom<usize>>(rows: &[csv::StringRecord], column: usize) -> Factor<Code> {
    let names: BTreeSet<_> = rows.iter().map(|row| row[column].to_owned()).collect();
    let names: Vec<_> = names.into_iter().collect();
    let code = |row: &csv::StringRecord| names.iter().position(|name| *name == row[column]);
    Factor { codes: rows.iter().filter_map(|row| code(row)?.try_into().ok()).collect(), names }
}

/// Reads a table of labelled samples.
pub fn read_dataset(path: &Path, options: &InputOptions) -> Result<(Dataset, Reading), InputError> {
    let read = || -> anyhow::Result<_> {
        let mut rows = rows(path)?;
        anyhow::ensure!(rows.len() > 1, "there are no samples");
        let header = rows.remove(0);
        let find = |name: &str| {
            let found = header.iter().position(|cell| cell == name);
            found.ok_or_else(|| anyhow::anyhow!("there is no column {}", quoted(name)))
        };
        let class = find(options.class.as_deref().unwrap_or("class"))?;
        let group = options.group.as_deref().map(find).transpose()?;
        let batch = options.batch.as_deref().map(find).transpose()?;
        rows.retain(|row| {
            options.classes.is_empty() || options.classes.iter().any(|name| *name == row[class])
        });
        let genes: Vec<_> = (1..header.len())
            .filter(|&column| ![Some(class), group, batch].contains(&Some(column)))
            .collect();
        let cells = rows.iter().flat_map(|row| genes.iter().map(|&gene| &row[gene]));
        let values = cells.map(|cell| if cell.is_empty() { Ok(f32::NAN) } else { cell.parse() });
        let values = values.collect::<Result<_, _>>()?;
        let metadata = Metadata {
            samples: rows.iter().map(|row| from_csv_cell(&row[0]).to_owned()).collect(),
            genes: genes.iter().map(|&gene| from_csv_cell(&header[gene]).to_owned()).collect(),
            symbols: None,
            classes: factor(&rows, class),
            groups: group.map(|column| factor(&rows, column)),
            batches: batch.map(|column| factor(&rows, column)),
        };
        let values = Array2::from_shape_vec((rows.len(), genes.len()), values)?;
        Ok((Dataset { metadata, values }, Reading { samples: rows.len(), genes: genes.len() }))
    };
    read().map_err(|error| InputError { file: path.into(), cause: error.to_string() })
}

/// Reads a `sample,set` table that puts each sample in `train` or `test`.
pub fn read_split(path: &Path, metadata: &Metadata) -> Result<Split, InputError> {
    let rows =
        rows(path).map_err(|error| InputError { file: path.into(), cause: error.to_string() })?;
    let side = |set| {
        let is_in = |id: &str| rows.iter().any(|row| &row[0] == id && row.get(1) == Some(set));
        (0..).zip(&metadata.samples).filter(|(_, id)| is_in(id)).map(|(row, _)| row).collect()
    };
    Ok(Split { train: side("train"), test: side("test") })
}
