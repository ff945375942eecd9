//! When a worker reports. The simulation of the scheduler follows the same rules.

use std::time::Duration;

/// The longest that an answer waits for others.
pub const LONGEST_HOLD: Duration = Duration::from_millis(100);
/// A worker with no answers still reports this often, to show that it can be given tasks.
pub const HEARTBEAT: Duration = Duration::from_secs(1);

/// Whether to report now. The coordinator then has the rest of the queue's time to refill it.
pub fn is_time_to_report(answers: usize, queued: usize) -> bool {
    answers >= queued.clamp(1, 256)
}
