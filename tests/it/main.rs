//! Tests that drive the real program. They are one binary, so that linking stays cheap.

pub mod support;
