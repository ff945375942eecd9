//! What a user touches: commands, file readers, tables and the report.

pub mod commands;
pub mod failure;
pub mod input;
pub mod output;
pub mod text;
