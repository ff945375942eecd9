//! The results folder, which only its own study may write to.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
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

/// Some file systems ignore letter case.
fn is_our_name(name: &str) -> bool {
    [STUDY_FILE, MODELS, LOG].iter().chain(output::FILES).any(|own| own.eq_ignore_ascii_case(name))
}

pub struct Folder(pub PathBuf);

impl Folder {
    /// Makes the folder the plan's, unless it holds another study or files that are in the way,
    /// and opens a new journal file there.
    pub fn claim(&self, plan: &Plan) -> Result<Writer, Failure> {
        // A study starts its journal first, so files that a rival has just written are explained
        // by a journal that is read after them.
        let without_journal = self.check_without_journal(&plan.start);
        if !self.check_journal(&plan.start)? {
            without_journal?;
        }
        self.check_users_files(&plan.inputs).map_err(Failure::Usage)?;
        let journal = Writer::create(&self.0, &plan.start).context("cannot start the journal")?;
        // Of two different studies that start at once, at least one sees the other now.
        if let Err(refusal) = self.check_journal(&plan.start) {
            journal.withdraw().map_err(anyhow::Error::from)?;
            return Err(refusal);
        }
        self.save_study_file(&plan.study_file)?;
        let log = self.0.join(LOG);
        crate::logging::copy_to(&log).with_context(|| format!("cannot write {}", log.display()))?;
        Ok(journal)
    }

    /// Checks, before results are written, that the folder is still this plan's.
    pub fn confirm(&self, start: &Start, study_file: &str) -> anyhow::Result<()> {
        for other in journal::starts(&self.0)? {
            ensure!(
                difference(&other?, start).is_none(),
                "a larger study has taken over {}, and will write the results",
                self.0.display()
            );
        }
        // A smaller study that started at the same moment may have written its own.
        self.save_study_file(study_file)
    }

    fn study_file(&self) -> String {
        let bytes = fs::read(self.0.join(STUDY_FILE)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn save_study_file(&self, text: &str) -> anyhow::Result<()> {
        if self.study_file() == text {
            return Ok(());
        }
        write_whole(&self.0.join(STUDY_FILE), |out| out.write_all(text.as_bytes()))
    }

    /// Finds what a user has put, under one of our names, in a folder that is already a study's.
    fn check_users_files(&self, inputs: &[PathBuf]) -> anyhow::Result<()> {
        let Ok(folder) = self.0.canonicalize() else { return Ok(()) };
        let is_in_the_way = |input: &&PathBuf| {
            input.canonicalize().is_ok_and(|input| {
                let name = input.strip_prefix(&folder).ok().and_then(Path::to_str);
                name.is_some_and(is_our_name)
            })
        };
        if let Some(input) = inputs.iter().find(is_in_the_way) {
            bail!("the results would overwrite {}, which is an input; move it", input.display());
        }
        let text = self.study_file();
        ensure!(
            text.is_empty() || text.starts_with(study_file::SIGNATURE),
            "the results would overwrite {}, which genequorum did not write; move it",
            self.0.join(STUDY_FILE).display()
        );
        Ok(())
    }

    /// Checks that `new` contains every plan in the journal, and says whether there is any.
    fn check_journal(&self, new: &Start) -> Result<bool, Failure> {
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
        if self.study_file().lines().next() == Some(&heading) {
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
            let is_empty = match fs::read_dir(entry.path()) {
                Ok(mut inner) => inner.next().is_none(),
                Err(_) => entry.metadata().is_ok_and(|file| file.len() == 0),
            };
            if !is_empty && is_our_name(&name) {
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
