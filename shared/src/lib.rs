//! The mathematics of genequorum: no files, sockets, clocks or async.
//!
//! Every function here gives the same bits on every CPU and for any number of threads.

mod check;
pub mod classifier;
pub mod data;
mod ensemble;
pub mod evaluation;
pub mod filters;
mod fingerprint;
mod gram;
pub mod method;
pub mod model;
pub mod predictor;
pub mod prepare;
pub mod random;
pub mod search;
pub mod settings;
pub mod simd;
pub mod splits;
pub mod statistics;
mod svm;
pub mod task;
#[cfg(test)]
mod testing;
pub mod training;
pub mod transform;

pub use fingerprint::fingerprint;
