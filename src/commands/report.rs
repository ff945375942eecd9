//! `genequorum report`: the tables, figures and report of a study, from its journal alone.

use std::path::PathBuf;

use genequorum_coordinator::journal::JournalError;

use crate::failure::Failure;
use crate::output;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The folder that `run --out` wrote, whether or not the study has finished
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Args {
    pub fn run(self) -> Result<(), Failure> {
        crate::threads::init(None)?;
        let table =
            output::publish(&self.folder).map_err(|error| match error.is::<JournalError>() {
                true => Failure::Usage(error),
                false => Failure::Other(error),
            })?;
        tracing::info!("wrote {}", self.folder.join("report.html").display());
        Ok(crate::text::print(|out| out.write_all(table.as_bytes()))?)
    }
}
