//! The mathematics of genequorum: no files, sockets, clocks or async.
//!
//! Every function here gives the same bits on every CPU and for any number of threads.

pub mod classifier;
pub mod data;
pub mod evaluation;
pub mod method;
pub mod random;
pub mod settings;
pub mod splits;
pub mod statistics;
pub mod task;
pub mod training;
pub mod transform;
