//! A study's work, made one piece at a time so that memory does not grow with the plan.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::rc::Rc;
use std::sync::Arc;

use genequorum_shared::data::{Expression, Label};
use genequorum_shared::evaluation::{Evaluation, GeneSet};
use genequorum_shared::method::Method;
use genequorum_shared::model::Model;
use genequorum_shared::random::Stream;
use genequorum_shared::splits::Shuffler;

use crate::evaluate::{FinalModels, Repeat};
use crate::journal::{FitSet, Place};
use crate::pool::{Pool, Stopped};
use crate::record::{FitRecord, Outline};

/// What a job hands back, each with its arm's position in the outline.
pub enum Product {
    Fit(usize, Box<FitRecord>),
    Model(usize, Box<Model>),
}

pub struct Job {
    pub expression: Arc<Expression>,
    work: Work,
}

enum Work {
    /// All the arms that lack one fold, which share its rankings and members.
    Fold { repeat: Arc<Repeat>, arms: Vec<usize>, held_out: HeldOut },
    /// The final models of one method's sweep points.
    Models { dataset: usize, arms: Vec<usize> },
}

struct HeldOut {
    place: Place,
    training_size: u32,
    rows: Vec<u32>,
    labels: Vec<Label>,
}

/// What decides which jobs there are.
#[derive(Clone, Copy)]
pub struct Agenda<'a> {
    pub outline: &'a Outline,
    pub pool: &'a Pool,
    /// The fits that an earlier start finished.
    pub done: &'a FitSet,
    /// The arms whose final models are wanted.
    pub models: &'a [usize],
}

impl<'a> Agenda<'a> {
    /// The jobs on one matrix: the real classes, the final models, then the permutations in order.
    pub fn jobs(self, dataset: usize, expression: Arc<Expression>) -> impl Iterator<Item = Job> {
        let (outline, plan) = (self.outline, &self.outline.datasets[dataset]);
        let mut arms: Vec<usize> = (0..outline.arms.len()).collect();
        arms.retain(|&arm| outline.arms[arm].id.dataset == plan.name);
        arms.retain(|&arm| outline.arms[arm].transform == expression.transform());
        // A smaller ensemble's members are the first of a larger one's.
        arms.sort_by_key(|&arm| Reverse(outline.arms[arm].settings.members()));
        let models_of = |&method: &Method| {
            let mut arms = arms.clone();
            arms.retain(|arm| outline.arms[*arm].id.method == method && self.models.contains(arm));
            (!arms.is_empty()).then(|| Job {
                expression: expression.clone(),
                work: Work::Models { dataset, arms },
            })
        };
        let models: Vec<Job> = Method::ALL.iter().filter_map(models_of).collect();

        let shuffler = plan.shuffler();
        let matrix = Rc::new(Matrix { dataset, expression, arms, shuffler });
        let permutation = move |permutation| {
            let matrix = matrix.clone();
            (0..plan.repeats_of(permutation))
                .flat_map(move |repeat| self.repeat_jobs(&matrix, permutation, repeat))
        };
        permutation(0).chain(models).chain((1..=outline.permutations).flat_map(permutation))
    }

    fn repeat_jobs(self, matrix: &Matrix, permutation: u32, repeat: u32) -> Vec<Job> {
        let (seed, plan) = (self.outline.seed, &self.outline.datasets[matrix.dataset]);
        // Nothing is drawn for a repeat that is already done.
        let drawn = LazyCell::new(|| {
            let everyone = matrix.shuffler.permutation(seed, permutation);
            let stream = Stream::repeat(seed, permutation, repeat);
            let splits = plan.splitting.draw(&everyone, stream);
            let sides: Vec<_> = splits.iter().map(|s| (s.train.len(), s.test.clone())).collect();
            let (labels, expression) = (everyone.labels.clone(), matrix.expression.clone());
            (Repeat::new(self.pool.clone(), expression, everyone, splits, stream), sides, labels)
        });
        let job = |fold| {
            let place = Place { permutation, repeat, fold };
            let mut arms = matrix.arms.clone();
            arms.retain(|&arm| !self.done.contains(arm, place));
            if arms.is_empty() {
                return None;
            }
            let (repeat, sides, labels) = &*drawn;
            let (training_size, rows) = sides[fold as usize].clone();
            let labels = rows.iter().map(|&row| labels[row as usize]).collect();
            let held_out = HeldOut { place, training_size: training_size as u32, rows, labels };
            let work = Work::Fold { repeat: repeat.clone(), arms, held_out };
            Some(Job { expression: matrix.expression.clone(), work })
        };
        (0..plan.folds).filter_map(job).collect()
    }
}

/// One dataset under one transform.
struct Matrix {
    dataset: usize,
    expression: Arc<Expression>,
    arms: Vec<usize>,
    shuffler: Shuffler,
}

impl Job {
    pub async fn run(
        self,
        outline: &Outline,
        pool: &Pool,
        deliver: impl Fn(Product),
    ) -> Result<(), Stopped> {
        match self.work {
            Work::Fold { repeat, arms, held_out } => {
                let mut fold = repeat.fold(held_out.place.fold as usize);
                for position in arms {
                    let arm = &outline.arms[position];
                    let evaluation =
                        fold.evaluate(arm.id.method, &arm.settings, arm.id.protocol).await?;
                    let record = held_out.record(outline, position, evaluation);
                    deliver(Product::Fit(position, record.into()));
                }
            }
            Work::Models { dataset, arms } => {
                let metadata = &outline.datasets[dataset].metadata;
                let mut models = FinalModels::new(pool, &self.expression, metadata, outline.seed);
                for position in arms {
                    let arm = &outline.arms[position];
                    let model = models.fit(arm.id.method, &arm.settings).await?;
                    deliver(Product::Model(position, model.into()));
                }
            }
        }
        Ok(())
    }
}

impl HeldOut {
    fn record(&self, outline: &Outline, arm: usize, mut evaluation: Evaluation) -> FitRecord {
        let (arm, place) = (outline.arms[arm].id.clone(), self.place);
        if place.permutation > 0 {
            // Nothing reads these, and permutations are most of a journal.
            evaluation.trace = None;
            if !arm.method.chooses_genes() {
                evaluation.genes = GeneSet::Only(Vec::new());
            }
        }
        if let Some(trace) = &mut evaluation.trace {
            // A search that starts with nothing but empty candidates has no fitness yet.
            trace.gains.retain(|(_, fitness)| fitness.is_finite());
        }
        FitRecord {
            arm,
            permutation: place.permutation,
            repeat: place.repeat,
            fold: place.fold,
            training_size: self.training_size,
            rows: self.rows.clone(),
            labels: self.labels.clone(),
            evaluation,
        }
    }
}
