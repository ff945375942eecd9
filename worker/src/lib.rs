//! Runs tasks on a thread pool, for a local study or for a coordinator.

mod attempt;
pub mod client;
mod desk;
mod executor;
pub mod pacing;
mod session;

pub use attempt::attempt;
pub use executor::Executor;
