//! Compares predictions with the classes that new samples came with.

use std::path::Path;

use anyhow::{Result, bail};
use genequorum_shared::data::Label;
use genequorum_shared::evaluation::Predictions;
use genequorum_shared::model::Model;
use genequorum_shared::statistics::{Estimate, Validation};
use tracing::{info, warn};

use crate::input::{Cohort, Reading, category};
use crate::output::write_whole;
use crate::text::{counted, csv_cell, listed, quoted};

/// Each sample's class, where it has one that the model knows.
pub type Labels = Vec<Option<Label>>;

/// Having no such class is an error only if validation `is_asked` for.
pub fn labels(model: &Model, cohort: &Cohort, reading: &Reading, is_asked: bool) -> Result<Labels> {
    let Some(classes) = &cohort.classes else {
        if is_asked {
            bail!(reading.no_class());
        }
        return Ok(vec![None; cohort.samples.len()]);
    };
    let known: Vec<_> = model.classes.iter().map(|class| category(class)).collect();
    let label = |class: &String| {
        let class = category(class);
        known.iter().position(|known| *known == class).map(|label| label as Label)
    };
    let labels: Labels = classes.iter().map(|class| class.as_ref().and_then(label)).collect();
    let unknown = listed(reading.classes.keys().filter(|class| label(class).is_none()));
    if is_asked && labels.iter().all(Option::is_none) {
        bail!(
            "no sample is of the model's classes {}; they are of {unknown}",
            listed(&model.classes)
        );
    }
    if !unknown.is_empty() {
        warn!(
            "The model knows only {}, so samples of {unknown} are not in the validation.",
            listed(&model.classes)
        );
    }
    Ok(labels)
}

/// Logs the figures, and writes them to `file`. Without labels there is nothing to say.
pub fn report(
    model: &Model,
    labels: &Labels,
    predictions: &Predictions,
    file: Option<&Path>,
) -> Result<()> {
    let classes = &model.classes;
    let (mut truth, mut judged) = (Vec::new(), Predictions::default());
    let each = predictions.classes.iter().zip(predictions.scores.chunks(classes.len()));
    for (label, (&predicted, scores)) in labels.iter().zip(each) {
        let Some(label) = *label else { continue };
        truth.push(label);
        judged.classes.push(predicted);
        judged.scores.extend(scores);
    }
    if truth.is_empty() {
        return Ok(());
    }
    let validation = Validation::new(&truth, &judged, classes.len());
    let overall = [
        ("accuracy", Some(validation.accuracy)),
        ("balanced_accuracy", Some(validation.balanced_accuracy)),
        ("auc", validation.auc),
    ];
    let of_class = |class: usize| {
        let own = &validation.classes[class];
        [("sensitivity", own.sensitivity), ("specificity", own.specificity), ("auc", own.auc)]
    };

    info!("Validation on {}, with 95% intervals:", counted(truth.len(), "sample"));
    info!("  {}", describe(overall));
    for (class, name) in classes.iter().enumerate() {
        info!("  {}: {}", quoted(name), describe(of_class(class)));
    }
    info!("Confusion matrix:");
    for (class, name) in classes.iter().enumerate() {
        let cell = |(other, name): (usize, &String)| {
            format!("{} {}", quoted(name), validation.confusion.count(class, other))
        };
        let cells: Vec<_> = classes.iter().enumerate().map(cell).collect();
        info!("  {} predicted as {}", quoted(name), cells.join(", "));
    }

    let Some(file) = file else { return Ok(()) };
    write_whole(file, |out| {
        let mut table = csv::Writer::from_writer(out);
        table.write_record(["figure", "class", "predicted", "value", "low", "high"])?;
        let by_class =
            classes.iter().enumerate().map(|(class, name)| (name.as_str(), of_class(class)));
        for (name, figures) in [("", overall)].into_iter().chain(by_class) {
            for (figure, estimate) in figures {
                let numbers = estimate.map(|e| [e.value, e.low, e.high].map(|x| format!("{x:.6}")));
                let [value, low, high] = numbers.unwrap_or_default();
                table.write_record([figure, &csv_cell(name), "", &value, &low, &high])?;
            }
        }
        for (class, name) in classes.iter().enumerate() {
            for (other, predicted) in classes.iter().enumerate() {
                let count = validation.confusion.count(class, other).to_string();
                table.write_record([
                    "samples",
                    &csv_cell(name),
                    &csv_cell(predicted),
                    &count,
                    "",
                    "",
                ])?;
            }
        }
        table.flush()
    })
}

fn describe(figures: [(&str, Option<Estimate>); 3]) -> String {
    let one = |(name, estimate): (&str, Option<Estimate>)| {
        let name = name.replace('_', " ").replace("auc", "AUC");
        match estimate {
            Some(Estimate { value, low, high }) => {
                format!("{name} {value:.3} ({low:.3} to {high:.3})")
            }
            None => format!("{name} undefined"),
        }
    };
    figures.map(one).join(", ")
}
