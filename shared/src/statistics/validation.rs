//! How one fixed model did on independent samples.

use super::{Confusion, Estimate, PairCounts, mean};
use crate::data::Label;
use crate::evaluation::Predictions;

#[derive(Clone, Debug, PartialEq)]
pub struct Validation {
    pub confusion: Confusion,
    pub accuracy: Estimate,
    pub balanced_accuracy: Estimate,
    /// The mean of the classes' AUCs and of their limits. Undefined if only one class has samples.
    pub auc: Option<Estimate>,
    pub classes: Vec<ClassValidation>,
}

/// One class against the rest. A figure is undefined if the samples that it needs are absent.
#[derive(Clone, Debug, PartialEq)]
pub struct ClassValidation {
    pub sensitivity: Option<Estimate>,
    pub specificity: Option<Estimate>,
    pub auc: Option<Estimate>,
}

impl Validation {
    /// `labels` are the true classes of at least one sample, out of the model's `classes`.
    pub fn new(labels: &[Label], predictions: &Predictions, classes: usize) -> Self {
        let mut confusion = Confusion::new(classes);
        confusion.add(labels, &predictions.classes);
        let total = confusion.total();
        let one_class = |class| {
            let size = confusion.size(class);
            let pairs = PairCounts::new(labels, &predictions.scores, classes, class);
            let among = |trials: u64| move |rate| Estimate::proportion(rate, trials as f64);
            ClassValidation {
                sensitivity: confusion.recall(class).map(among(size)),
                specificity: confusion.specificity(class).map(among(total - size)),
                auc: pairs.auc().map(|auc| Estimate::auc(auc, size, total - size)),
            }
        };
        let each: Vec<_> = (0..classes).map(one_class).collect();
        let recalls: Vec<_> = (0..classes)
            .filter_map(|class| Some((confusion.recall(class)?, confusion.size(class) as f64)))
            .collect();
        Self {
            accuracy: Estimate::proportion(confusion.accuracy(), total as f64),
            balanced_accuracy: Estimate::mean_recall(&recalls, 0.0),
            auc: mean_auc(&each),
            classes: each,
            confusion,
        }
    }
}

fn mean_auc(classes: &[ClassValidation]) -> Option<Estimate> {
    let part = |pick: fn(Estimate) -> f64| mean(classes.iter().filter_map(|c| c.auc).map(pick));
    Some(Estimate { value: part(|e| e.value)?, low: part(|e| e.low)?, high: part(|e| e.high)? })
}
