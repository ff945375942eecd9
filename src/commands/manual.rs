//! `genequorum completions` and `genequorum manual`: the command line, for shells and for `man`.

use std::fs;
use std::path::PathBuf;

use anyhow::Context;
use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::failure::Failure;
use crate::text;

#[derive(Debug, clap::Args)]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<(), Failure> {
        // The generator panics when a write fails, so it is kept away from pipes.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "genequorum", &mut script);
        Ok(text::print(|out| out.write_all(&script))?)
    }
}

#[derive(Debug, clap::Args)]
pub struct Manual {
    /// The folder for the pages, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Manual {
    pub fn run(self) -> Result<(), Failure> {
        let written = fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &self.folder));
        Ok(written.with_context(|| format!("cannot write to {}", self.folder.display()))?)
    }
}
