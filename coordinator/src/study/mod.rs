//! Runs a checked plan: whatever its journal lacks, a bounded number of folds at a time.

mod driver;
mod growth;
mod jobs;
mod ledger;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use driver::{Halt, Observer, drive};
use genequorum_shared::data::Expression;
pub use growth::difference;
pub use ledger::{ArmResult, Ledger};

/// One dataset's values, under each transform that any of its arms uses.
pub type Expressions = Vec<Arc<Expression>>;
