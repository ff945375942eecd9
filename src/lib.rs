//! What a user touches: commands, file readers, tables and the report.

pub mod commands;
pub mod failure;
pub mod input;
pub mod logging;
pub mod output;
pub mod signals;
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
mod static_names;
pub mod text;
pub mod threads;
