//! Keeps the pool fed, and journals what comes back.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use futures::FutureExt;
use genequorum_shared::data::{DataHash, Expression};
use genequorum_shared::model::Model;

use super::jobs::{Agenda, Product};
use super::{ArmResult, Expressions, Ledger};
use crate::journal::{JournalError, Writer};
use crate::pool::{Pool, Stopped};
use crate::record::{Arm, GeneValues, Outline};

/// The longest wait before the driver looks for new workers or a signal.
const TICK: Duration = Duration::from_millis(50);
const CRASHED: &str = "a fit crashed, which is a fault in genequorum";

/// Whoever runs a study. It is called on the driver's thread, which does no mathematics.
pub trait Observer {
    type Error;

    /// Called after each fit, and several times a second.
    fn progress(&mut self, fits_done: u64);
    /// Called when an arm's last fit on the real classes is journaled.
    fn arm_finished(&mut self, arm: &Arm, result: &ArmResult);
    fn save_model(&mut self, arm: &Arm, model: &Model) -> Result<(), Self::Error>;
    fn wants_to_stop(&self) -> bool;
}

/// Why a study did not finish.
#[derive(Debug)]
pub enum Halt<E> {
    Pool(Stopped),
    Journal(JournalError),
    Observer(E),
}

enum Message {
    Made(Product),
    Ended(DataHash, Result<(), Stopped>),
}

/// Runs every fit of `outline` that `ledger` lacks, and the final models of the arms in `models`.
/// `data` holds the values of each of the outline's datasets.
pub fn drive<O: Observer>(
    outline: &Arc<Outline>,
    data: &[Expressions],
    models: &[usize],
    pool: &Pool,
    ledger: &mut Ledger,
    journal: &mut Writer,
    observer: &mut O,
) -> Result<(), Halt<O::Error>> {
    let done = ledger.done.clone();
    let mut driver = Driver { outline, data, ledger, journal, observer };
    let result = driver.run(Agenda { outline, pool, done: &done, models });
    if result.is_err() {
        pool.stop(Stopped::Interrupted);
    }
    result
}

struct Driver<'a, O> {
    outline: &'a Arc<Outline>,
    data: &'a [Expressions],
    ledger: &'a mut Ledger,
    journal: &'a mut Writer,
    observer: &'a mut O,
}

impl<O: Observer> Driver<'_, O> {
    fn run(&mut self, agenda: Agenda<'_>) -> Result<(), Halt<O::Error>> {
        (0..self.outline.arms.len()).try_for_each(|arm| self.record_values(arm))?;
        let matrices = (self.data.iter().enumerate())
            .flat_map(|(dataset, all)| all.iter().map(move |values| (dataset, values.clone())));
        let mut jobs =
            matrices.flat_map(|(dataset, values)| agenda.jobs(dataset, values)).peekable();
        let (sender, messages) = mpsc::channel();
        let pool = agenda.pool;
        let mut flights = Flights { pool, jobs: HashMap::new() };

        while jobs.peek().is_some() || flights.count() > 0 {
            while flights.count() < pool.wanted_in_flight().max(1)
                && let Some(job) = jobs.next()
            {
                flights.start(&job.expression);
                let (outline, own_pool, sender) =
                    (self.outline.clone(), pool.clone(), sender.clone());
                let flight = async move {
                    // Nobody listens once the study has halted.
                    let send = |message| drop(sender.send(message));
                    let hash = job.expression.hash();
                    let deliver = |product| send(Message::Made(product));
                    // Nothing awaits this future, so an uncaught panic would leave the study waiting.
                    let run = AssertUnwindSafe(job.run(&outline, &own_pool, deliver));
                    let crashed = |_| Err(Stopped::Failed(CRASHED.to_owned()));
                    send(Message::Ended(hash, run.catch_unwind().await.unwrap_or_else(crashed)));
                };
                pool.spawn(flight).detach();
            }
            let first = messages.recv_timeout(TICK).ok();
            let mut stopped = self.observer.wants_to_stop().then_some(Stopped::Interrupted);
            for message in first.into_iter().chain(messages.try_iter()) {
                match message {
                    Message::Made(product) => self.keep(product)?,
                    Message::Ended(hash, result) => {
                        flights.end(hash, jobs.peek().map(|job| job.expression.hash()));
                        stopped = stopped.or(result.err());
                    }
                }
            }
            self.observer.progress(self.ledger.done.count());
            if let Some(stopped) = stopped {
                return Err(Halt::Pool(stopped));
            }
        }
        Ok(())
    }

    fn keep(&mut self, product: Product) -> Result<(), Halt<O::Error>> {
        match product {
            Product::Fit(arm, record) => {
                self.journal.append_fit(arm, &record).map_err(Halt::Journal)?;
                if let Some(result) = self.ledger.add(arm, &record) {
                    self.observer.arm_finished(&self.outline.arms[arm], &result);
                }
                self.record_values(arm)
            }
            Product::Model(arm, model) => {
                self.observer.save_model(&self.outline.arms[arm], &model).map_err(Halt::Observer)
            }
        }
    }

    fn record_values(&mut self, arm: usize) -> Result<(), Halt<O::Error>> {
        let genes = self.ledger.take_unrecorded_genes(arm);
        if genes.is_empty() {
            return Ok(());
        }
        let arm = &self.outline.arms[arm];
        let dataset = self.outline.dataset_of(arm);
        let expression = (self.data[dataset].iter().find(|data| data.transform() == arm.transform))
            .expect("a dataset is held under each of its arms' transforms");
        let values = GeneValues::new(&arm.id.dataset, expression, genes);
        self.journal.append_values(dataset, &values).map_err(Halt::Journal)
    }
}

/// The jobs in flight on each matrix, which the pool holds for as long as it is needed.
struct Flights<'a> {
    pool: &'a Pool,
    jobs: HashMap<DataHash, usize>,
}

impl Flights<'_> {
    fn count(&self) -> usize {
        self.jobs.values().sum()
    }

    fn start(&mut self, expression: &Arc<Expression>) {
        *self.jobs.entry(expression.hash()).or_insert_with(|| {
            self.pool.share(expression.clone());
            0
        }) += 1;
    }

    /// `next` is the matrix of the first job that has yet to start.
    fn end(&mut self, hash: DataHash, next: Option<DataHash>) {
        if let Entry::Occupied(mut jobs) = self.jobs.entry(hash) {
            *jobs.get_mut() -= 1;
            if *jobs.get() == 0 && next != Some(hash) {
                jobs.remove();
                self.pool.unshare(hash);
            }
        }
    }
}
