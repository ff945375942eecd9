//! Plans a study, runs its methods over workers and journals the fits.

pub mod journal;
pub mod record;
pub mod results;
