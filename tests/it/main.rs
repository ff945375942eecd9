//! Tests that drive the real program. They are one binary, so that linking stays cheap.

mod study;
pub mod support;
