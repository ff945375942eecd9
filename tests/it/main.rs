//! Tests that drive the real program. They are one binary, so that linking stays cheap.

#[cfg(unix)]
mod cluster;
mod inspect;
mod methods;
mod predict;
mod report;
mod study;
pub mod support;
