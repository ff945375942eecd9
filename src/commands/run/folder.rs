//! The results folder, which only its own study may write to.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use genequorum_coordinator::journal::{self, JournalError, Start, Writer};
use genequorum_coordinator::record::{Arm, ArmId};
use genequorum_coordinator::study::difference;
use genequorum_shared::model::Model;

use super::plan::Plan;
use super::study_file;
use crate::failure::Failure;
use crate::output::{self, write_whole};
use crate::text::{file_stem, listed};

const STUDY_FILE: &str = "study.toml";
const LOG: &str = "genequorum.log";
const MODELS: &str = "models";

pub struct Folder(pub PathBuf);

impl Folder {
    /// Makes the folder the plan's, unless it holds another study or files that are in the way,
    /// and opens a new journal file there.
    pub fn claim(&self, plan: &Plan) -> Result<Writer, Failure> {
        if !self.check_journal(&plan.start)? {
            self.check_without_journal(&plan.start)?;
        }
        let journal = Writer::create(&self.0, &plan.start).context("cannot start the journal")?;
        // Of two different studies that start at once, at least one sees the other now.
        if let Err(refusal) = self.check_journal(&plan.start) {
            journal.withdraw().map_err(anyhow::Error::from)?;
            return Err(refusal);
        }
        write_whole(&self.0.join(STUDY_FILE), |out| out.write_all(plan.study_file.as_bytes()))?;
        let log = self.0.join(LOG);
        crate::logging::copy_to(&log).with_context(|| format!("cannot write {}", log.display()))?;
        Ok(journal)
    }

    /// Checks that `new` contains every plan in the journal, and says whether there is any.
    pub fn check_journal(&self, new: &Start) -> Result<bool, Failure> {
        let unreadable = |error: JournalError| Failure::usage(error);
        let mut found = false;
        for old in journal::starts(&self.0).map_err(unreadable)? {
            if let Some(difference) = difference(&old.map_err(unreadable)?, new) {
                return Err(Failure::Usage(anyhow!(
                    "{} holds a different study: {difference}. A study can only be resumed or \
                     extended, so choose another --out",
                    self.0.display()
                )));
            }
            found = true;
        }
        Ok(found)
    }

    /// With no readable plan in a journal, only the study file can show whose the results are.
    fn check_without_journal(&self, start: &Start) -> Result<(), Failure> {
        let heading = study_file::heading(&start.id());
        let study_file = fs::read_to_string(self.0.join(STUDY_FILE)).unwrap_or_default();
        if study_file.lines().next() == Some(&heading) {
            return Ok(());
        }
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            entries => {
                entries.with_context(|| format!("cannot use {} for results", self.0.display()))
            }
        };
        let mut in_the_way = Vec::new();
        for entry in entries.map_err(Failure::Usage)?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let mut ours = [STUDY_FILE, MODELS, LOG].iter().chain(output::FILES);
            let is_empty = match fs::read_dir(entry.path()) {
                Ok(mut inner) => inner.next().is_none(),
                Err(_) => entry.metadata().is_ok_and(|file| file.len() == 0),
            };
            if !is_empty && ours.any(|own| own.eq_ignore_ascii_case(&name)) {
                in_the_way.push(name);
            }
        }
        if in_the_way.is_empty() {
            return Ok(());
        }
        in_the_way.sort();
        Err(Failure::Usage(anyhow!(
            "{} already holds {}, and no journal shows them to be this study's. They would be \
             overwritten, so choose another --out",
            self.0.display(),
            listed(in_the_way)
        )))
    }

    /// The arms, by position, whose final models are not there yet. Protocols share one model.
    pub fn missing_models(&self, arms: &[Arm]) -> Vec<usize> {
        let mut seen = std::collections::HashSet::new();
        let is_missing = |&arm: &usize| {
            let path = self.model_path(&arms[arm].id);
            !path.metadata().is_ok_and(|file| file.len() > 0) && seen.insert(path)
        };
        (0..arms.len()).filter(is_missing).collect()
    }

    pub fn save_model(&self, arm: &ArmId, model: &Model) -> anyhow::Result<()> {
        write_whole(&self.model_path(arm), |out| {
            serde_json::to_writer(&mut *out, model)?;
            out.write_all(b"\n")
        })
    }

    fn model_path(&self, arm: &ArmId) -> PathBuf {
        let point = match arm.setting.as_str() {
            "" => String::new(),
            setting => format!(".{}", file_stem(&setting.replace(';', ","))),
        };
        self.0.join(MODELS).join(format!("{}.{}{point}.json", file_stem(&arm.dataset), arm.method))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}
