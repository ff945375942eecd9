//! `genequorum access`, and the flags that make `run` a coordinator.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::anyhow;
use genequorum_coordinator::server::{Listen, Server, ServerError};
use genequorum_proto::access::Access;
use genequorum_proto::dial::Address;

use crate::failure::Failure;

pub(super) const DEFAULT_SILENCE: &str = "30";
/// A year. Clocks overflow on far longer times.
const MOST_SECONDS: f64 = 365.0 * 86_400.0;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Write new credentials, such as for a Kubernetes Secret
    New {
        /// The access file to create. It must not exist
        file: PathBuf,
    },
}

impl Args {
    pub fn run(self) -> Result<(), Failure> {
        let Action::New { file } = self.action;
        if file.exists() {
            let problem = anyhow!("{} exists, and a study may be using it", file.display());
            return Err(Failure::Usage(problem));
        }
        Access::create(&file).map(drop).map_err(Failure::usage)
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Clusters")]
pub struct ListenArgs {
    /// Be a coordinator on this address, and send tasks to workers only. Port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT", requires = "access", value_parser = Address::with_port)]
    listen: Option<Address>,
    /// The credentials that workers must have. It is created if it is missing
    #[arg(long, value_name = "FILE", requires = "listen")]
    access: Option<PathBuf>,
    /// The address that workers are told [default: that of --listen, or this host's name for 0.0.0.0]
    #[arg(long, value_name = "HOST[:PORT]", requires = "listen")]
    advertise: Option<Address>,
    /// Drop a worker that has been silent for this long
    #[arg(long, value_name = "SECONDS", default_value = DEFAULT_SILENCE, value_parser = silence)]
    silence: Duration,
    /// After finishing or failing, go on telling late workers so for this long [default: 3 after
    /// finishing if workers cannot read FILE.state, else 0]
    #[arg(long, value_name = "SECONDS", requires = "listen", value_parser = seconds)]
    linger: Option<Duration>,
}

impl ListenArgs {
    /// Starts the server, if one was asked for. Call it after `threads::init`.
    pub fn start(&self) -> Result<Option<Server>, Failure> {
        let Some((address, access)) = self.listen.clone().zip(self.access.clone()) else {
            return Ok(None);
        };
        let (advertise, silence, linger) = (self.advertise.clone(), self.silence, self.linger);
        match Server::start(Listen { address, access, advertise, silence, linger }) {
            Ok(server) => Ok(Some(server)),
            Err(error @ ServerError::Start(_)) => Err(anyhow!("{error}").into()),
            Err(error) => Err(Failure::usage(error)),
        }
    }
}

pub(super) fn seconds(text: &str) -> Result<Duration, String> {
    seconds_from(0.0, text)
}

pub(super) fn silence(text: &str) -> Result<Duration, String> {
    seconds_from(0.1, text)
}

fn seconds_from(least: f64, text: &str) -> Result<Duration, String> {
    let number = text.parse().ok().filter(|number| (least..=MOST_SECONDS).contains(number));
    let wrong = || format!("expected a number of seconds from {least} to {MOST_SECONDS}");
    number.map(Duration::from_secs_f64).ok_or_else(wrong)
}
