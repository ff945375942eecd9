//! Plans a study, runs its methods over workers and journals the fits.

pub mod evaluate;
pub mod journal;
mod methods;
pub mod pool;
pub mod record;
pub mod results;
pub mod scheduler;
pub mod server;
pub mod study;
