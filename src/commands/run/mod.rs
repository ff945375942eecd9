//! `genequorum run`: plan a study, do what its journal lacks, and publish the results.

mod arms;
mod design;
mod flags;
mod folder;
mod grid;
mod hashes;
mod narration;
mod plan;
mod progress;
mod request;
mod samples;
mod study_file;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::anyhow;
use genequorum_coordinator::journal::Journal;
use genequorum_coordinator::pool::{Pool, Stopped};
use genequorum_coordinator::record::Arm;
use genequorum_coordinator::server::{Ending, Server};
use genequorum_coordinator::study::{self, ArmResult, Halt, Ledger, Observer};
use genequorum_shared::model::Model;
use tracing::info;

use self::flags::StudyFlags;
use self::folder::Folder;
use self::plan::Checked;
use self::progress::Progress;
use super::access::ListenArgs;
use crate::failure::Failure;
use crate::{logging, output, signals, text, threads};

/// Until this is set there is nothing to put in order, so a signal ends the process at once.
static UNDER_WAY: AtomicBool = AtomicBool::new(false);
static SIGNALLED: AtomicBool = AtomicBool::new(false);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The folder for the results. A study that is there already is resumed or extended
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Threads for the mathematics [default: the CPUs that this process may use]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,

    #[command(flatten)]
    study: StudyFlags,

    #[command(flatten)]
    cluster: ListenArgs,
}

impl Args {
    pub fn run(self) -> Result<(), Failure> {
        logging::hold();
        signals::on_stop(|| {
            SIGNALLED.store(true, Ordering::Relaxed);
            if !UNDER_WAY.load(Ordering::Relaxed) {
                Failure::Interrupted("stopped before any work had started".to_owned()).exit();
            }
        })?;
        let checked = self.study.request().and_then(Checked::new).map_err(Failure::Usage)?;
        threads::init(self.threads)?;
        let server = self.cluster.start()?;
        let result = conduct(checked, &Folder(self.out), server.as_ref());
        if let Some(server) = server {
            server.close(match &result {
                Ok(_) => Ending::Finished,
                Err(Failure::Interrupted(_)) => Ending::Interrupted,
                Err(failure) => Ending::Failed(failure.to_string()),
            });
        }
        let table = result?;
        Ok(text::print(|out| out.write_all(table.as_bytes()))?)
    }
}

/// Runs a study to its end, and returns the table for standard output.
fn conduct(checked: Checked, folder: &Folder, server: Option<&Server>) -> Result<String, Failure> {
    let plan = checked.plan().map_err(Failure::Usage)?;
    UNDER_WAY.store(true, Ordering::Relaxed);
    let mut writer = folder.claim(&plan)?;
    let journal = Journal::with_start(folder.path(), plan.start);
    let mut ledger = Ledger::read(&journal).map_err(Failure::usage)?;
    let outline = Arc::new(journal.outline().clone());
    narration::plan(&outline, &ledger);

    let pool = server.map_or_else(Pool::local, Server::pool);
    let (done, total) = (ledger.done.count(), ledger.done.total());
    let progress = Progress::new(done, total, pool.clone());
    let mut watcher = Watcher { folder, server, total, progress };
    watcher.progress(done);
    let models = folder.missing_models(&outline.arms);
    let ended =
        study::drive(&outline, &plan.data, &models, &pool, &mut ledger, &mut writer, &mut watcher);
    watcher.progress.finish(ledger.done.count());
    drop(plan.data);

    let synced = writer.finish().map_err(Halt::Journal);
    if let Err(halt) = ended.and(synced) {
        let kept = format!(
            "The journal holds {} of {total} fits, and the same command goes on from there",
            ledger.done.count()
        );
        return Err(match halt {
            Halt::Pool(Stopped::Interrupted) => Failure::Interrupted(kept),
            Halt::Pool(failed) => anyhow!("{failed}. {kept}").into(),
            Halt::Journal(error) => anyhow!("{error}. {kept}").into(),
            Halt::Observer(error) => anyhow!("{error:#}. {kept}").into(),
        });
    }
    folder.confirm(journal.start(), &plan.study_file)?;
    let table = output::publish(folder.path())?;
    info!(
        event = "finished",
        "The study is finished; its results are in {}",
        folder.path().display()
    );
    Ok(table)
}

struct Watcher<'a> {
    folder: &'a Folder,
    server: Option<&'a Server>,
    total: u64,
    progress: Progress,
}

impl Observer for Watcher<'_> {
    type Error = anyhow::Error;

    fn progress(&mut self, fits_done: u64) {
        self.progress.update(fits_done);
        self.server.inspect(|server| server.set_progress(fits_done, self.total));
    }

    fn arm_finished(&mut self, arm: &Arm, result: &ArmResult) {
        narration::result(arm, result);
    }

    fn save_model(&mut self, arm: &Arm, model: &Model) -> anyhow::Result<()> {
        self.folder.save_model(&arm.id, model)
    }

    fn wants_to_stop(&self) -> bool {
        SIGNALLED.load(Ordering::Relaxed)
    }
}
