//! One connection's queue of tasks, and the answers that wait to be reported together.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use genequorum_proto::wire::{Answer, Report, answer};
use genequorum_shared::data::Expression;
use genequorum_shared::task::Task;
use tokio::sync::Notify;

use crate::pacing::{HEARTBEAT, LONGEST_HOLD, Load};
use crate::{Executor, attempt};

pub struct Job {
    pub id: u64,
    pub task: Task,
    pub data: Arc<Expression>,
}

pub struct Desk {
    executor: Arc<Executor>,
    trays: Mutex<Trays>,
    bell: Notify,
}

#[derive(Default)]
struct Trays {
    queue: VecDeque<Job>,
    answers: Vec<Answer>,
    /// Threads that are taking from the queue.
    runners: usize,
    awaits_reply: bool,
    is_closed: bool,
}

impl Trays {
    fn is_time_to_report(&self, running: usize) -> bool {
        let (answers, queued) = (self.answers.len(), self.queue.len());
        let seconds =
            self.answers.iter().map(|answer| answer.nanoseconds).sum::<u64>() as f64 / 1e9;
        Load { answers, seconds, running, queued, awaits_reply: self.awaits_reply }
            .is_time_to_report()
    }
}

impl Desk {
    pub fn new(executor: Arc<Executor>) -> Arc<Self> {
        Arc::new(Self { executor, trays: Mutex::default(), bell: Notify::new() })
    }

    pub fn take_on(self: &Arc<Self>, jobs: Vec<Job>) {
        let mut trays = self.trays();
        trays.queue.extend(jobs);
        trays.awaits_reply = false;
        let starting = (rayon::current_num_threads() - trays.runners).min(trays.queue.len());
        trays.runners += starting;
        drop(trays);
        for _ in 0..starting {
            let desk = self.clone();
            rayon::spawn(move || desk.work());
        }
    }

    fn work(&self) {
        let mut answer = None;
        while let Some(Job { id, task, data }) = self.exchange(answer.take()) {
            let started = Instant::now();
            let checked = task.check(data.samples(), data.genes()).map_err(|why| why.to_string());
            let result = match checked.and_then(|()| attempt(&self.executor, &data, &task)) {
                Ok(outcome) => answer::Result::Outcome(outcome.into()),
                Err(problem) => {
                    tracing::warn!(task = task.work.name(), problem, "a task failed");
                    answer::Result::Failure(problem)
                }
            };
            let nanoseconds = started.elapsed().as_nanos() as u64;
            answer = Some(Answer { id, nanoseconds, result: Some(result) });
        }
    }

    /// Hands in an answer and takes the next job.
    fn exchange(&self, answer: Option<Answer>) -> Option<Job> {
        let mut trays = self.trays();
        trays.answers.extend(answer);
        let should_report = trays.is_time_to_report(trays.runners - 1);
        let job = trays.queue.pop_front();
        trays.runners -= usize::from(job.is_none());
        drop(trays);
        if should_report {
            self.bell.notify_one();
        }
        job
    }

    /// Drops the queue, and makes the next report the last.
    pub fn close(&self) {
        let mut trays = self.trays();
        trays.queue.clear();
        trays.is_closed = true;
        self.bell.notify_one();
    }

    pub async fn next_report(&self) -> Report {
        let started = Instant::now();
        loop {
            _ = tokio::time::timeout(LONGEST_HOLD, self.bell.notified()).await;
            let mut trays = self.trays();
            if !trays.answers.is_empty() || trays.is_closed || started.elapsed() >= HEARTBEAT {
                trays.awaits_reply |= !trays.answers.is_empty();
                return Report {
                    answers: std::mem::take(&mut trays.answers),
                    leaving: trays.is_closed,
                };
            }
        }
    }

    fn trays(&self) -> MutexGuard<'_, Trays> {
        self.trays.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
