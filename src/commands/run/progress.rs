//! How far a study has come: a bar on a terminal, and otherwise a steady line in the log.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use genequorum_coordinator::pool::Pool;
use indicatif::{ProgressBar, ProgressStyle};
use tracing::info;

use crate::logging;
use crate::text::counted;

const LINE_EVERY: Duration = Duration::from_secs(10);
const SAMPLE_EVERY: Duration = Duration::from_millis(250);
/// The rate is taken over this long, so that it follows the workers as they come and go.
const WINDOW: Duration = Duration::from_secs(120);

pub struct Progress {
    total: u64,
    pool: Pool,
    bar: Option<ProgressBar>,
    history: History,
    last_sample: Instant,
    last_line: Instant,
}

impl Progress {
    pub fn new(done: u64, total: u64, pool: Pool) -> Self {
        let bar = logging::is_watched().then(|| {
            let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} fits, {msg}");
            ProgressBar::new(total)
                .with_position(done)
                .with_style(style.expect("it is well formed"))
        });
        logging::set_bar(bar.clone());
        let now = Instant::now();
        let history = History { samples: [(now, done)].into() };
        Self { total, pool, bar, history, last_sample: now, last_line: now }
    }

    pub fn update(&mut self, done: u64) {
        let now = Instant::now();
        if now - self.last_sample < SAMPLE_EVERY {
            return;
        }
        self.last_sample = now;
        self.history.add(now, done, self.pool.cores());
        if let Some(bar) = &self.bar {
            bar.set_position(done);
            bar.set_message(self.pace(done).to_string());
        } else if now - self.last_line >= LINE_EVERY {
            self.last_line = now;
            self.log(done);
        }
    }

    /// Takes the bar away, and logs where the study stands.
    pub fn finish(self, done: u64) {
        logging::set_bar(None);
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
        self.log(done);
    }

    fn pace(&self, done: u64) -> Pace {
        let rate = self.history.rate(Instant::now(), done);
        let seconds_left = match self.total - done {
            0 => Some(0),
            left => (rate > 0.0).then(|| (left as f64 / rate).ceil() as u64),
        };
        Pace { rate, seconds_left, workers: self.pool.workers(), cores: self.pool.cores() }
    }

    fn log(&self, done: u64) {
        let (pace, total) = (self.pace(done), self.total);
        info!(
            event = "progress",
            done,
            total,
            fits_per_second = pace.rate,
            seconds_left = pace.seconds_left,
            workers = pace.workers,
            cores = pace.cores,
            "{done} of {total} fits done, {pace}"
        );
    }
}

/// The fits that were done at moments of the recent past, oldest first.
struct History {
    samples: VecDeque<(Instant, u64)>,
}

impl History {
    fn add(&mut self, now: Instant, done: u64, cores: usize) {
        // Time spent waiting for workers says nothing of their pace.
        if cores == 0 {
            self.samples.clear();
        }
        self.samples.push_back((now, done));
        // Fits that take longer than the window must still give a rate.
        while self.samples.get(1).is_some_and(|&(then, past)| now - then > WINDOW && past < done) {
            self.samples.pop_front();
        }
        // A long stall needs only its two ends.
        if let Some(third) = self.samples.len().checked_sub(3)
            && self.samples[third].1 == done
        {
            self.samples.remove(third + 1);
        }
    }

    /// Fits a second.
    fn rate(&self, now: Instant, done: u64) -> f64 {
        let (then, past) = self.samples[0];
        (done - past) as f64 / (now - then).as_secs_f64().max(1e-6)
    }
}

struct Pace {
    rate: f64,
    seconds_left: Option<u64>,
    workers: usize,
    cores: usize,
}

impl std::fmt::Display for Pace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let left = match self.seconds_left {
            None => "unknown time".to_owned(),
            Some(seconds @ ..60) => format!("{seconds} s"),
            Some(seconds @ ..3600) => format!("{} min {} s", seconds / 60, seconds % 60),
            Some(seconds) => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
        };
        let digits = if self.rate < 1.0 { 3 } else { 1 };
        let (workers, cores) = (counted(self.workers, "worker"), counted(self.cores, "core"));
        write!(f, "{:.digits$} fits/s, {left} left, {workers}, {cores}", self.rate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_leaves_out_the_wait_for_workers() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut history = History { samples: [(start, 7)].into() };
        (1..=600).for_each(|second| history.add(at(second), 7, 0));
        (1..=10).for_each(|second| history.add(at(600 + second), 7 + 5 * second, 4));
        assert_eq!(history.rate(at(610), 57), 5.0);
        history.add(at(611), 57, 0);
        assert_eq!(history.rate(at(611), 57), 0.0);
    }
}
