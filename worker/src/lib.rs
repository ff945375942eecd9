//! Runs tasks on a thread pool, for a local study or for a coordinator.

mod executor;

pub use executor::Executor;
