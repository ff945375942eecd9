//! `genequorum worker`

use std::path::PathBuf;
use std::time::Duration;

use genequorum_proto::dial::Address;
use genequorum_worker::client::{self, Options, WorkerError};

use super::access::{DEFAULT_SILENCE, seconds, silence};
use crate::failure::Failure;
use crate::{signals, threads};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The study's access file. The worker waits for it to appear
    #[arg(long, value_name = "FILE")]
    access: PathBuf,
    /// The coordinator's address [default: the one in FILE.state]
    #[arg(long, value_name = "HOST:PORT", value_parser = Address::with_port)]
    coordinator: Option<Address>,
    /// Threads to compute on [default: the CPUs that Slurm, affinity and cgroup limits allow]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Give up after this long without a coordinator
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    wait: Duration,
    /// Dial again when the coordinator has been silent for this long
    #[arg(long, value_name = "SECONDS", default_value = DEFAULT_SILENCE, value_parser = silence)]
    silence: Duration,
}

impl Args {
    pub fn run(self) -> Result<(), Failure> {
        let Self { access, coordinator, threads, wait, silence } = self;
        let (stop, stopped) = tokio::sync::oneshot::channel();
        signals::on_stop(|| _ = stop.send(()))?;
        threads::init(threads)?;
        let served = client::serve(Options { access, coordinator, wait, silence }, stopped);
        served.map_err(|error| match error {
            WorkerError::Interrupted => Failure::Interrupted(error.to_string()),
            WorkerError::Access(_) => Failure::usage(error),
            _ => Failure::Other(anyhow::anyhow!("{error}")),
        })
    }
}
