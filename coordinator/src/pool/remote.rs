//! The pool's side of its workers' connections: what they are sent, and what they report.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use genequorum_proto::wire::{self, answer};
use genequorum_proto::{BadMessage, printable};
use genequorum_shared::data::DataHash;
use genequorum_shared::task::Outcome;
use tracing::{info, warn};

use super::{Job, Order, Pool, Stopped};
use crate::scheduler::{Distance, Leaving, MOST_TRIES, Tally, TaskId, WorkerId};

/// Seconds with no worker until the log first says so, and between its reminders.
const FIRST_WARNING: f64 = 2.0;
const REMINDER: f64 = 30.0;

/// What a worker is to be told.
pub enum Notice {
    Orders(Vec<(TaskId, Arc<Order>)>),
    /// It should keep only these datasets.
    Keep(Vec<DataHash>),
}

#[derive(Default)]
pub(super) struct Remotes {
    links: BTreeMap<WorkerId, Link>,
    /// By name, over the connections that have ended.
    shares: BTreeMap<String, Share>,
    alone_since: f64,
    warnings: u32,
    wanted: usize,
}

struct Link {
    name: String,
    notices: UnboundedSender<Notice>,
}

#[derive(Default)]
struct Share {
    tasks: u64,
    reports: u64,
    busy_seconds: f64,
    thread_seconds: f64,
}

impl Share {
    fn add(&mut self, tally: Tally, now: f64) {
        self.tasks += tally.tasks;
        self.reports += tally.reports;
        self.busy_seconds += tally.busy_seconds;
        self.thread_seconds += (now - tally.joined) * tally.threads as f64;
    }

    fn busy(&self) -> f64 {
        (self.busy_seconds / self.thread_seconds.max(f64::MIN_POSITIVE)).min(1.0)
    }
}

impl Remotes {
    /// Sends each worker its tasks in one notice. A broken connection is for its reader to find.
    pub fn send(&self, mut placed: Vec<(WorkerId, TaskId, Arc<Order>)>) {
        placed.sort_by_key(|&(worker, ..)| worker);
        for batch in placed.chunk_by(|a, b| a.0 == b.0) {
            let orders = batch.iter().map(|(_, id, order)| (*id, order.clone())).collect();
            _ = self.links[&batch[0].0].notices.unbounded_send(Notice::Orders(orders));
        }
    }

    pub fn keep_only(&self, datasets: Vec<DataHash>) {
        for link in self.links.values() {
            _ = link.notices.unbounded_send(Notice::Keep(datasets.clone()));
        }
    }
}

/// A task, its seconds, and its outcome or why it has none.
fn decode(answer: wire::Answer) -> Result<(TaskId, f64, Result<Outcome, String>), BadMessage> {
    let result = match answer.result.ok_or_else(|| BadMessage::new("an answer is empty"))? {
        answer::Result::Outcome(outcome) => Ok(outcome.try_into()?),
        answer::Result::Failure(problem) => Err(printable(&problem)),
    };
    Ok((answer.id, answer.nanoseconds as f64 / 1e9, result))
}

impl Pool {
    /// A pool whose workers join it.
    pub(crate) fn remote() -> Self {
        Self::new(None)
    }

    pub(crate) fn join(
        &self,
        name: String,
        threads: usize,
    ) -> (WorkerId, UnboundedReceiver<Notice>) {
        let (notices, receiver) = mpsc::unbounded();
        let mut state = self.state();
        let worker = state.scheduler.join(threads, Distance::Remote, self.now());
        state.remotes.links.insert(worker, Link { name, notices });
        state.watchers.clear();
        self.dispatch(state);
        (worker, receiver)
    }

    /// Counts a report's answers, and wakes the methods that wait for them.
    pub(crate) fn report(
        &self,
        worker: WorkerId,
        answers: Vec<wire::Answer>,
    ) -> Result<(), BadMessage> {
        let answers: Vec<_> = answers.into_iter().map(decode).collect::<Result<_, _>>()?;
        let mut settled = Vec::with_capacity(answers.len());
        let mut given_up = None;
        let (mut state, now) = (self.state(), self.now());
        let scheduler = &mut state.scheduler;
        scheduler.heard(worker, now);
        let verdict = answers.into_iter().try_for_each(|(id, seconds, result)| {
            if let (Ok(outcome), Some(Job { order, .. })) = (&result, scheduler.task(id)) {
                order.task.check_outcome(outcome, order.data.genes()).map_err(BadMessage::new)?;
            }
            match result {
                Ok(outcome) => {
                    // No task can have taken longer than the study, whatever a worker says.
                    let job = scheduler.answer(worker, id, seconds.min(now), now);
                    settled.extend(job.map(|job| (job, outcome)));
                }
                Err(problem) => {
                    given_up =
                        given_up.take().or(scheduler.fail(worker, id, now).zip(Some(problem)));
                }
            }
            Ok(())
        });
        drop(state);
        if let Some((job, problem)) = given_up {
            self.give_up(&job, &problem);
        }
        self.waking_together(|| {
            settled.into_iter().for_each(|(job, outcome)| _ = job.reply.send(outcome));
        });
        verdict
    }

    pub(crate) fn leave(&self, worker: WorkerId, how: Leaving, reason: &str) {
        let (mut state, now) = (self.state(), self.now());
        let link = state.remotes.links.remove(&worker);
        let Some((Link { name, .. }, tally)) = link.zip(state.scheduler.tally(worker)) else {
            return;
        };
        state.remotes.shares.entry(name.clone()).or_default().add(tally, now);
        (state.remotes.alone_since, state.remotes.warnings) = (now, 0);
        let given_up = state.scheduler.leave(worker, how, now);
        let (workers, cores) = (state.scheduler.workers(), state.scheduler.cores());
        self.dispatch(state);

        let (worker, reassigned) = (name.as_str(), tally.held);
        match how {
            _ if self.0.stopped.get().is_some() => (),
            Leaving::HandedBack => info!(worker, reason, reassigned, workers, cores, "worker left"),
            Leaving::Lost => warn!(worker, reason, reassigned, workers, cores, "worker lost"),
        }
        if let Some(job) = given_up {
            self.give_up(
                &job,
                &format!("worker {name} was lost ({reason}); did it run out of memory?"),
            );
        }
    }

    fn give_up(&self, job: &Job, last: &str) {
        let task = &job.order;
        self.stop(Stopped::Failed(format!(
            "{task} was tried {MOST_TRIES} times. The last time, {last}"
        )));
    }

    pub(crate) fn tick(&self, address: &str) {
        let (mut state, now) = (self.state(), self.now());
        state.scheduler.tick(now);
        let wanted = state.scheduler.wanted_in_flight();
        if wanted > std::mem::replace(&mut state.remotes.wanted, wanted) {
            state.watchers.clear();
        }
        let remotes = &mut state.remotes;
        let seconds = now - remotes.alone_since;
        let is_time = seconds >= FIRST_WARNING + REMINDER * f64::from(remotes.warnings);
        let should_warn = is_time && remotes.links.is_empty() && self.0.stopped.get().is_none();
        remotes.warnings += u32::from(should_warn);
        self.dispatch(state);
        if should_warn {
            let seconds = seconds as u64;
            warn!(
                address,
                seconds, "no worker is connected; the study waits for `genequorum worker`"
            );
        }
    }

    /// The unsettled tasks, and each connected worker.
    pub(crate) fn status(&self) -> (usize, Vec<wire::WorkerStatus>) {
        let (state, now) = (self.state(), self.now());
        let describe = |(&worker, link): (&WorkerId, &Link)| {
            let (tally, mut share) = (state.scheduler.tally(worker)?, Share::default());
            share.add(tally, now);
            Some(wire::WorkerStatus {
                name: link.name.clone(),
                threads: tally.threads as u32,
                tasks_held: tally.held as u64,
                tasks_done: tally.tasks,
                busy: share.busy(),
            })
        };
        (state.scheduler.tasks(), state.remotes.links.iter().filter_map(describe).collect())
    }

    /// Lets every worker go, and logs what each did.
    pub(crate) fn log_shares(&self) {
        let connected: Vec<WorkerId> = self.state().remotes.links.keys().copied().collect();
        connected.into_iter().for_each(|worker| self.leave(worker, Leaving::HandedBack, ""));
        let shares = std::mem::take(&mut self.state().remotes.shares);
        let all_tasks = shares.values().map(|share| share.tasks).sum::<u64>().max(1);
        let rounded = |figure: f64| (figure * 1000.0).round() / 1000.0;
        for (worker, done) in &shares {
            info!(
                worker,
                share = rounded(done.tasks as f64 / all_tasks as f64),
                busy = rounded(done.busy()),
                busy_seconds = rounded(done.busy_seconds),
                tasks = done.tasks,
                reports = done.reports,
                "worker's share of the work"
            );
        }
    }
}
