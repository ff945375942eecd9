//! What a user touches: commands, file readers, tables and the report.

pub mod commands;
pub mod failure;
pub mod input;
pub mod logging;
pub mod output;
pub mod signals;
pub mod text;
pub mod threads;
