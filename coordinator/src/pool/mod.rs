//! Where methods send their tasks: the scheduler, with a worker in this process or many outside.

mod polling;
mod remote;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::mem::discriminant;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use futures::channel::oneshot;
use genequorum_shared::data::{DataHash, Expression};
use genequorum_shared::task::{Outcome, Task, Work};
use genequorum_worker::{Executor, attempt};
use rustc_hash::FxBuildHasher;

pub(crate) use self::remote::Notice;
use self::remote::Remotes;
use crate::scheduler::{Distance, Scheduler, TaskId, Traits, WorkerId};

/// Why a pool runs no more tasks.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Stopped {
    #[error("interrupted")]
    Interrupted,
    #[error("{0}")]
    Failed(String),
}

#[derive(Clone)]
pub struct Pool(Arc<Inner>);

struct Inner {
    state: Mutex<State>,
    /// The worker in this process, if the pool has no others.
    executor: Option<Executor>,
    stopped: OnceLock<Stopped>,
    /// Spawned futures that are ready, and wait for a thread.
    ready: AtomicUsize,
    started: Instant,
}

#[derive(Default)]
struct State {
    scheduler: Scheduler<Job>,
    datasets: HashMap<DataHash, Arc<Expression>>,
    remotes: Remotes,
    /// Those that wait for the pool to grow.
    watchers: Vec<oneshot::Sender<()>>,
    dispatched: f64,
}

/// A task with its dataset.
pub(crate) struct Order {
    pub task: Task,
    pub data: Arc<Expression>,
}

struct Job {
    order: Arc<Order>,
    reply: oneshot::Sender<Outcome>,
}

impl Pool {
    /// A pool that runs its tasks on rayon's global threads.
    pub fn local() -> Self {
        let pool = Self::new(Some(Executor::default()));
        pool.state().scheduler.join(rayon::current_num_threads(), Distance::Local, 0.0);
        pool
    }

    fn new(executor: Option<Executor>) -> Self {
        Self(Arc::new(Inner {
            state: Mutex::default(),
            executor,
            stopped: OnceLock::new(),
            ready: AtomicUsize::new(0),
            started: Instant::now(),
        }))
    }

    /// Lets tasks name `data`. It is sent to a worker with the first such task.
    pub fn share(&self, data: Arc<Expression>) {
        self.state().datasets.insert(data.hash(), data);
    }

    /// Frees a dataset here and on workers. Tasks that are under way still finish.
    pub fn unshare(&self, hash: DataHash) {
        let mut state = self.state();
        state.datasets.remove(&hash);
        state.remotes.keep_only(state.datasets.keys().copied().collect());
    }

    /// Runs a task on some worker. Dropping the future withdraws the task.
    pub async fn run(&self, task: Task) -> Result<Outcome, Stopped> {
        let (reply, outcome) = oneshot::channel();
        let ticket = Ticket { pool: self, task: self.submit(task, reply)? };
        let outcome = outcome.await;
        std::mem::forget(ticket);
        outcome.map_err(|_| self.0.stopped.get().cloned().unwrap_or(Stopped::Interrupted))
    }

    fn submit(&self, task: Task, reply: oneshot::Sender<Outcome>) -> Result<TaskId, Stopped> {
        let traits = traits(&task);
        let mut state = self.state();
        if let Some(stopped) = self.0.stopped.get() {
            return Err(stopped.clone());
        }
        let unknown = || Stopped::Failed(format!("dataset {} was not shared", task.data));
        let data = state.datasets.get(&task.data).cloned().ok_or_else(unknown)?;
        let id =
            state.scheduler.submit(Job { order: Arc::new(Order { task, data }), reply }, traits);
        if self.0.executor.is_some() || !polling::is_polling() {
            self.dispatch(state);
        }
        Ok(id)
    }

    fn dispatch(&self, mut state: MutexGuard<State>) {
        let now = self.now();
        let State { scheduler, remotes, dispatched, .. } = &mut *state;
        *dispatched = now;
        let mut placed = Vec::new();
        scheduler.dispatch(now, |worker, id, job| placed.push((worker, id, job.order.clone())));
        if self.0.executor.is_none() {
            return remotes.send(placed);
        }
        drop(state);
        for (worker, id, order) in placed {
            let pool = self.clone();
            // Rayon takes a thread's newest job first, so a fold stays in that core's cache.
            rayon::spawn(move || pool.run_here(worker, id, &order));
        }
    }

    fn run_here(&self, worker: WorkerId, id: TaskId, order: &Order) {
        let (Some(executor), None) = (&self.0.executor, self.0.stopped.get()) else { return };
        let started = self.now();
        match attempt(executor, &order.data, &order.task) {
            Ok(outcome) => {
                let now = self.now();
                let job = self.state().scheduler.answer(worker, id, now - started, now);
                job.map(|job| job.reply.send(outcome));
            }
            Err(problem) => self.stop(Stopped::Failed(format!("{order} failed: {problem}"))),
        }
    }

    /// Ends every task, now and from now on, with the first reason given.
    pub fn stop(&self, reason: Stopped) {
        self.0.stopped.get_or_init(|| reason);
        let mut state = self.state();
        state.scheduler.cancel_all();
        state.watchers.clear();
    }

    pub fn workers(&self) -> usize {
        self.state().scheduler.workers()
    }

    /// The threads of all workers.
    pub fn cores(&self) -> usize {
        self.state().scheduler.cores()
    }

    /// Threads that have no task, and that no other ready future is about to claim.
    pub fn idle_cores(&self) -> usize {
        let state = self.state();
        state.scheduler.cores().saturating_sub(state.scheduler.tasks() + self.ready())
    }

    /// How many folds to keep going. It follows the number of workers and the length of tasks.
    pub fn wanted_in_flight(&self) -> usize {
        self.state().scheduler.wanted_in_flight()
    }

    /// Waits until [`Self::wanted_in_flight`] has grown or the pool is stopped.
    pub fn capacity_changed(&self) -> impl Future<Output = ()> + Send + use<> {
        let (watcher, change) = oneshot::channel();
        let mut state = self.state();
        state.watchers.retain(|watcher| !watcher.is_canceled());
        state.watchers.push(watcher);
        async { _ = change.await }
    }

    /// Seconds since the pool was made.
    pub(crate) fn now(&self) -> f64 {
        self.0.started.elapsed().as_secs_f64()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Withdraws a task whose future is dropped.
struct Ticket<'a> {
    pool: &'a Pool,
    task: TaskId,
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.pool.state().scheduler.cancel(self.task);
    }
}

impl std::fmt::Display for Order {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (work, rows) = (self.task.work.name(), self.task.training.samples());
        let (samples, genes) = (self.data.samples(), self.data.genes());
        write!(
            f,
            "{work} (on {rows} samples of the dataset with {samples} samples and {genes} genes)"
        )
    }
}

fn traits(task: &Task) -> Traits {
    let (variety, size) = match &task.work {
        Work::Rank { filter, .. } => (FxBuildHasher.hash_one(discriminant(filter)), 1),
        Work::Members { recipe, members, .. } => {
            (FxBuildHasher.hash_one(discriminant(recipe)), members.len())
        }
        Work::Svm { genes, .. }
        | Work::Quorum { genes, .. }
        | Work::CrossValidate { genes, .. } => (0, genes.len()),
        Work::Narrowed { genes, .. } => (1, genes.len()),
        Work::Particles { search, particles } => (0, search.pool.len() * particles.len()),
        Work::Predict { classifier, .. } => {
            (0, classifier.members.iter().map(|member| member.genes.len()).sum())
        }
    };
    // Sizes within a factor of four are taken to cost alike.
    let kind = (task.data, task.work.name(), variety, size.max(1).ilog2() / 2);
    Traits { kind: FxBuildHasher.hash_one(kind), fold: Arc::as_ptr(&task.training).addr() as u64 }
}
