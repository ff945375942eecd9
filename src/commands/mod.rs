//! The command line.

pub mod access;
mod inspect;
mod manual;
mod predict;
mod rank;
mod report;
mod run;
mod status;
mod worker;

use clap::{Parser, Subcommand};
use genequorum_shared::simd::InstructionSet;

use crate::failure::Failure;
use crate::logging::{self, LogFormat};

#[derive(Debug, Parser)]
#[command(name = "genequorum", version, about)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,

    /// The form of the log on standard error
    #[arg(long, global = true, value_enum, default_value_t, value_name = "FORMAT")]
    #[arg(help_heading = "Logging")]
    log_format: LogFormat,

    /// Use this instruction set (avx512, avx2, neon or portable) and not the best one there is
    #[arg(long, global = true, value_name = "SET")]
    simd: Option<InstructionSet>,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Evaluate methods on repeated splits, and fit their final models
    Run(Box<run::Args>),
    /// Rebuild a study's tables, figures and report from its journal
    Report(report::Args),
    /// Show how a data file is read
    Inspect(Box<inspect::Args>),
    /// Rank the genes by ReliefF, mRMR and correlation, as CSV
    Rank(Box<rank::Args>),
    /// Apply a saved model to new samples, and validate it if they have classes
    Predict(Box<predict::Args>),
    /// Run tasks for a coordinator until its study has finished
    Worker(worker::Args),
    /// Show a coordinator's progress and workers
    Status(status::Args),
    /// Manage access files
    Access(access::Args),
    /// Print a script that completes these commands in a shell
    Completions(manual::Completions),
    /// Write the manual pages
    Manual(manual::Manual),
}

impl Cli {
    pub fn run(self) -> Result<(), Failure> {
        logging::init(self.log_format);
        self.simd.map_or(Ok(()), InstructionSet::select).map_err(Failure::usage)?;
        match self.command {
            Command::Run(args) => args.run(),
            Command::Report(args) => args.run(),
            Command::Inspect(args) => args.run(),
            Command::Rank(args) => args.run(),
            Command::Predict(args) => args.run(),
            Command::Worker(args) => args.run(),
            Command::Status(args) => args.run(),
            Command::Access(args) => args.run(),
            Command::Completions(args) => args.run(),
            Command::Manual(args) => args.run(),
        }
    }
}
