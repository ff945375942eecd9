//! Plans a study, runs its methods over workers and journals the fits.

pub mod journal;
pub mod pool;
pub mod record;
pub mod results;
pub mod scheduler;
pub mod server;
