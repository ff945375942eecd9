//! `FILE.state`, beside the access file: where the coordinator is, and whether it has finished.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::access::{Access, folder_of};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The [`Access::id`] of the study, so that a state left by other credentials is ignored.
    pub access: String,
    pub address: String,
    pub finished: bool,
}

impl State {
    pub fn path(access_path: &Path) -> PathBuf {
        access_path.with_added_extension("state")
    }

    pub fn read(access_path: &Path, access: &Access) -> Option<Self> {
        let state: Self = toml::from_slice(&std::fs::read(Self::path(access_path)).ok()?).ok()?;
        (state.access == access.id()).then_some(state)
    }

    /// Replaces the file in one step, and lets those read it who can read the access file.
    pub fn write(&self, access_path: &Path) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(folder_of(access_path))?;
        file.write_all(toml::to_string(self).map_err(io::Error::other)?.as_bytes())?;
        // Some file systems have no modes.
        let _ = file.as_file().set_permissions(access_path.metadata()?.permissions());
        file.persist(Self::path(access_path))?;
        Ok(())
    }
}
