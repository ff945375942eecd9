//! Checks that a dataset's samples can be split as asked.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use genequorum_shared::data::{Factor, Metadata};
use genequorum_shared::splits::{Split, Splitting, everyone, group_count};
use genequorum_shared::training::class_sizes;

use super::narration::{Notes, ids};
use super::request::{Design, Folds, Holdout};
use crate::input::read_split;
use crate::text::{counted, listed, quoted};

const DEFAULT_FOLDS: u32 = 10;

/// Fills in the default design, and says how it splits these samples.
pub fn resolve(design: &mut Design, metadata: &Metadata, notes: &mut Notes) -> Result<Splitting> {
    if design.given() == 0 {
        design.folds = Some(Folds::Count(DEFAULT_FOLDS));
    }
    let (samples, classes) = (metadata.samples.len(), metadata.classes.names.len());
    if let Some(path) = &design.split {
        let split = read_split(path, metadata)?;
        check_given(&split, metadata, notes)?;
        return Ok(Splitting::Given(split));
    }
    if let Some(holdout) = design.holdout {
        let count = match holdout {
            Holdout::Count(count) => count,
            Holdout::Fraction(share) => ((share * samples as f64).round() as u32).max(1),
        };
        ensure!(
            count as usize + classes <= samples,
            "--holdout asks for {count} of {samples} samples, but one of each of the {classes} \
             classes must be left to train on"
        );
        if (count as usize) < classes {
            notes.warnings.push(format!(
                "A holdout of {count} cannot hold all {classes} classes, so the figures may say \
                 nothing of the smaller ones."
            ));
        }
        return Ok(Splitting::Holdout(count));
    }
    let groups = group_count(&everyone(metadata));
    let Some(Folds::Count(folds)) = design.folds else { return Ok(Splitting::LeaveOneOut) };
    ensure!(
        folds as usize <= samples || folds == DEFAULT_FOLDS,
        "--folds asks for {folds} folds of {samples} samples; --folds loo leaves one out at a time"
    );
    if folds as usize > groups {
        let units = counted(groups, if groups < samples { "group" } else { "sample" });
        notes
            .sentences
            .push(format!("{units} cannot fill {folds} folds, so each is left out in turn."));
    }
    Ok(if (folds as usize) < groups { Splitting::Folds(folds) } else { Splitting::LeaveOneOut })
}

fn check_given(split: &Split, metadata: &Metadata, notes: &mut Notes) -> Result<()> {
    let Factor { names, codes } = &metadata.classes;
    let absent_from = |rows: &[u32]| -> Vec<&String> {
        let sizes = class_sizes(rows.iter().map(|&row| codes[row as usize]), names.len());
        names.iter().zip(sizes).filter(|&(_, size)| size == 0).map(|(name, _)| name).collect()
    };
    if let Some(class) = absent_from(&split.train).first() {
        bail!(
            "the given split has no training sample of the class {}; name the classes to keep \
             with --classes",
            quoted(class)
        );
    }
    let untested = absent_from(&split.test);
    if !untested.is_empty() {
        notes.warnings.push(format!(
            "The given split holds out no sample of {}, of which the figures therefore say nothing.",
            listed(untested)
        ));
    }
    let Some(groups) = &metadata.groups else { return Ok(()) };
    let group = |&row: &u32| groups.codes[row as usize];
    let trained: BTreeSet<u32> = split.train.iter().map(group).collect();
    let leaked: Vec<u32> =
        split.test.iter().copied().filter(|row| trained.contains(&group(row))).collect();
    if !leaked.is_empty() {
        let cut: BTreeSet<_> =
            leaked.iter().map(|row| &groups.names[group(row) as usize]).collect();
        notes.warnings.push(format!(
            "The given split is obeyed, but it cuts {} ({}), so its accuracy is optimistic: it \
             holds out {} and trains on others of the same group.",
            counted(cut.len(), "group"),
            listed(cut),
            ids(metadata, &leaked)
        ));
    }
    Ok(())
}
