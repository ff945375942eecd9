//! The CSV files. `docs/outputs.md` describes their columns.

mod sheet;
mod summary;

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use genequorum_coordinator::results::Results;
use rayon::prelude::*;

use self::sheet::{Cell, PValue, Sheet};
use super::file::write_derived;

type Table = (&'static str, fn(&mut Sheet, &Results) -> io::Result<()>);

const TABLES: &[Table] = &[
    ("summary.csv", summary::write),
    ("predictions.csv", predictions),
    ("genes.csv", genes),
    ("repeats.csv", repeats),
    ("classes.csv", classes),
    ("confusion.csv", confusion),
    ("samples.csv", samples),
    ("comparisons.csv", comparisons),
    ("permutations.csv", permutations),
];

pub fn write(folder: &Path, results: &Results) -> anyhow::Result<()> {
    TABLES.par_iter().with_max_len(1).try_for_each(|(name, rows)| {
        write_derived(&folder.join(name), |out| {
            let mut sheet = Sheet::new(out);
            rows(&mut sheet, results)?;
            sheet.finish()
        })
    })
}

fn predictions(sheet: &mut Sheet, results: &Results) -> io::Result<()> {
    let all_classes: BTreeSet<&String> =
        results.outline.datasets.iter().flat_map(|d| &d.metadata.classes.names).collect();
    let score_columns: Vec<_> = all_classes.iter().map(|class| format!("score_{class}")).collect();
    let columns = ["repeat", "fold", "sample", "class", "predicted"].into_iter();
    sheet.header(columns.chain(score_columns.iter().map(String::as_str)))?;
    for arm in results.arms() {
        let metadata = &arm.dataset.metadata;
        let names = &metadata.classes.names;
        let own: Vec<_> = all_classes.iter().map(|&c| names.iter().position(|n| n == c)).collect();
        for fit in arm.fits() {
            let (repeat, fold) = (fit.repeat + 1, fit.fold + 1);
            let predictions = &fit.evaluation.predictions;
            let mut cells: Vec<&dyn Cell> = Vec::new();
            for (place, scores) in predictions.scores.chunks(names.len()).enumerate() {
                cells.clear();
                cells.extend::<[&dyn Cell; 5]>([
                    &repeat,
                    &fold,
                    &metadata.samples[fit.rows[place] as usize],
                    &names[usize::from(fit.labels[place])],
                    &names[usize::from(predictions.classes[place])],
                ]);
                cells
                    .extend(own.iter().map(|class| class.map_or(&"" as &dyn Cell, |c| &scores[c])));
                sheet.row(&arm.arm.id, &cells)?;
            }
        }
    }
    Ok(())
}

fn genes(sheet: &mut Sheet, results: &Results) -> io::Result<()> {
    sheet.header(["gene", "frequency", "symbol", "matched_frequency", "chance_frequency"])?;
    for arm in results.arms() {
        let metadata = &arm.dataset.metadata;
        for (rank, &(gene, frequency)) in arm.frequencies.iter().enumerate() {
            let gene = gene as usize;
            let symbol = metadata.symbols.as_ref().map(|symbols| &symbols[gene]);
            let (matched, chance) = arm.chance.as_ref().and_then(|c| c.frequency_at(rank)).unzip();
            let cells: [&dyn Cell; _] =
                [&metadata.genes[gene], &frequency, &symbol, &matched, &chance];
            sheet.row(&arm.arm.id, &cells)?;
        }
    }
    Ok(())
}

fn repeats(sheet: &mut Sheet, results: &Results) -> io::Result<()> {
    sheet.header(["repeat", "accuracy", "balanced_accuracy", "precision", "f1", "auc"])?;
    for arm in results.arms() {
        for repeat in &arm.repeats {
            let calls = &repeat.confusion;
            let cells: [&dyn Cell; _] = [
                &(repeat.index + 1),
                &calls.accuracy(),
                &calls.balanced_accuracy(),
                &calls.macro_precision(),
                &calls.macro_f1(),
                &repeat.auc(),
            ];
            sheet.row(&arm.arm.id, &cells)?;
        }
    }
    Ok(())
}

fn classes(sheet: &mut Sheet, results: &Results) -> io::Result<()> {
    sheet.header(["class", "precision", "recall", "specificity", "f1", "auc"])?;
    for arm in results.arms() {
        for (class, name) in arm.dataset.metadata.classes.names.iter().enumerate() {
            let own = arm.class(class);
            let cells: [&dyn Cell; _] =
                [name, &own.precision, &own.recall, &own.specificity, &own.f1, &own.auc];
            sheet.row(&arm.arm.id, &cells)?;
        }
    }
    Ok(())
}

fn confusion(sheet: &mut Sheet, results: &Results) -> io::Result<()> {
    sheet.header(["class", "predicted", "count"])?;
    for arm in results.arms() {
        let names = &arm.dataset.metadata.classes.names;
        for (class, name) in names.iter().enumerate() {
            for (predicted, call) in names.iter().enumerate() {
                sheet.row(&arm.arm.id, &[name, call, &arm.confusion.count(class, predicted)])?;
            }
        }
    }
    Ok(())
}

fn samples(sheet: &mut Sheet, results: &Results) -> io::Result<()> {
    sheet.header(["sample", "class", "held_out", "wrong", "mistaken_for"])?;
    for arm in results.arms() {
        let metadata = &arm.dataset.metadata;
        let name = |class: u16| &metadata.classes.names[usize::from(class)];
        for sample in arm.samples() {
            let cells: [&dyn Cell; _] = [
                &metadata.samples[sample.row],
                name(metadata.classes.codes[sample.row]),
                &sample.held_out,
                &sample.wrong,
                &sample.mistaken_for.map(name),
            ];
            sheet.row(&arm.arm.id, &cells)?;
        }
    }
    Ok(())
}

fn comparisons(sheet: &mut Sheet, results: &Results) -> io::Result<()> {
    let columns = ["other_method", "other_setting", "measure", "difference", "p_value"];
    sheet.header(columns.into_iter().chain(["adjusted_p_value"]))?;
    for dataset in &results.datasets {
        for comparison in &dataset.comparisons {
            let other = &dataset.arms[comparison.second].arm.id;
            let cells: [&dyn Cell; _] = [
                &other.method.name(),
                &other.setting,
                &dataset.measure.name().replace(' ', "_"),
                &comparison.difference,
                &PValue(comparison.p_value),
                &PValue(comparison.adjusted_p_value),
            ];
            sheet.row(&dataset.arms[comparison.first].arm.id, &cells)?;
        }
    }
    Ok(())
}

/// Permutation 0 is the real classes, over as many repeats as a permutation has.
fn permutations(sheet: &mut Sheet, results: &Results) -> io::Result<()> {
    sheet.header(["permutation", "accuracy", "balanced_accuracy", "stability"])?;
    for arm in results.arms() {
        for (permutation, scores) in arm.chance.iter().flat_map(|chance| &chance.scores) {
            let rates = scores.rates;
            let cells: [&dyn Cell; _] =
                [permutation, &rates.accuracy, &rates.balanced_accuracy, &scores.stability];
            sheet.row(&arm.arm.id, &cells)?;
        }
    }
    Ok(())
}
