//! Checks that a dataset's samples can be split as asked, and says what a reader must know of them.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use genequorum_shared::data::{Expression, Factor, Metadata};
use genequorum_shared::splits::{
    BatchTable, COPY_CORRELATION, Confounding, Split, Splitting, everyone, find_copies,
    group_count, groups_per_class, join_groups,
};
use genequorum_shared::training::class_sizes;

use super::request::{Copies, DatasetRequest, Design, Folds, Holdout};
use crate::input::read_split;
use crate::text::{counted, listed, quoted};

const DEFAULT_FOLDS: u32 = 10;
/// The most batches or sets of copies that get a sentence each.
const MOST_LISTED: usize = 20;

pub const NOTHING_TO_SHUFFLE: &str = "No class can be shuffled within its group or batch, so the \
    permutations repeat the real classes, and their p-value says nothing.";

#[derive(Default)]
pub struct Notes {
    pub sentences: Vec<String>,
    pub warnings: Vec<String>,
}

/// Groups the copies in `metadata`, and resolves the request's design.
pub fn resolve(
    request: &mut DatasetRequest,
    metadata: &mut Metadata,
    expression: &Expression,
    notes: &mut Notes,
) -> Result<Splitting> {
    if let (Some(column), Some(groups)) = (&request.input.group, &metadata.groups) {
        ensure!(
            groups.names.len() < metadata.samples.len(),
            "--group {} groups nothing, as no two samples share a value of it",
            quoted(column)
        );
    }
    check_classes(metadata, "")?;
    let copies = find_copies(expression);
    let handling = *request.copies.get_or_insert_default();
    describe_copies(&copies, handling, metadata, notes);
    if handling == Copies::Group && !copies.is_empty() {
        metadata.groups = Some(with_copies(metadata, &copies));
        let cause = format!(
            ". Samples that correlate above {COPY_CORRELATION}, such as {}, are taken for copies \
             and count as one group, unless --copies ignore is given",
            ids(metadata, &copies[0])
        );
        check_classes(metadata, &cause)?;
    }
    describe_batches(metadata, notes);
    if request.design.given() == 0 {
        request.design.folds = Some(Folds::Count(DEFAULT_FOLDS));
    }
    splitting(&request.design, metadata, notes)
}

fn ids(metadata: &Metadata, rows: &[u32]) -> String {
    listed(rows.iter().map(|&row| &metadata.samples[row as usize]))
}

/// A class must be in two groups, to be trained on while some of it is held out.
fn check_classes(metadata: &Metadata, cause: &str) -> Result<()> {
    let (names, everyone) = (&metadata.classes.names, everyone(metadata));
    ensure!(names.len() > 1, "a study needs two classes, and there is only {}", listed(names));
    let counts = groups_per_class(&everyone);
    let lonely: Vec<_> = (0..names.len()).filter(|&class| counts[class] < 2).collect();
    if lonely.is_empty() {
        return Ok(());
    }
    let sizes = everyone.class_sizes();
    let unit = if lonely.iter().all(|&class| sizes[class] < 2) { "sample" } else { "group" };
    let (subject, verb) =
        if lonely.len() == 1 { ("class", "has") } else { ("classes", "each have") };
    bail!(
        "the {subject} {} {verb} only one {unit}, which cannot be both trained on and held out; \
         name the classes to keep with --classes{cause}",
        listed(lonely.iter().map(|&class| &names[class]))
    )
}

/// The dataset's groups, or its samples if it has none, with each set of copies in one group.
fn with_copies(metadata: &Metadata, copies: &[Vec<u32>]) -> Factor<u32> {
    let rows: Vec<u32> = (0..metadata.samples.len() as u32).collect();
    let (names, codes) = match &metadata.groups {
        Some(groups) => (&groups.names, &groups.codes),
        None => (&metadata.samples, &rows),
    };
    let joined: Vec<&String> =
        join_groups(codes, copies).into_iter().map(|code| &names[code as usize]).collect();
    let names: Vec<String> = BTreeSet::from_iter(&joined).into_iter().map(|&n| n.clone()).collect();
    let codes = joined.iter().map(|&own| names.partition_point(|name| name < own) as u32).collect();
    Factor { names, codes }
}

fn describe_copies(copies: &[Vec<u32>], handling: Copies, metadata: &Metadata, notes: &mut Notes) {
    let outcome = match handling {
        Copies::Group => "They form a group, which stays on one side of every split that is drawn",
        Copies::Ignore => "They are treated as independent, which can inflate accuracy",
    };
    for set in copies.iter().take(MOST_LISTED) {
        let class = |row: &u32| metadata.classes.codes[*row as usize];
        let is_mixed = set.iter().any(|row| class(row) != class(&set[0]));
        notes.warnings.push(format!(
            "The samples {} are copies of one another (correlation above {COPY_CORRELATION}){}. {outcome}.",
            ids(metadata, set),
            if is_mixed { ", yet differ in class" } else { "" }
        ));
    }
    if copies.len() > MOST_LISTED {
        notes.warnings.push(format!("In all there are {} sets of copies.", copies.len()));
    }
}

fn describe_batches(metadata: &Metadata, notes: &mut Notes) {
    let Some(batches) = &metadata.batches else { return };
    let classes = &metadata.classes.names;
    let table = BatchTable::new(&metadata.classes, batches);
    for (batch, counts) in batches.names.iter().zip(&table.0).take(MOST_LISTED) {
        let cell = |(class, count): (&String, &usize)| format!("{count} {}", quoted(class));
        let cells: Vec<_> = classes.iter().zip(counts).map(cell).collect();
        notes.sentences.push(format!("Batch {} holds {}.", quoted(batch), cells.join(", ")));
    }
    if batches.names.len() > MOST_LISTED {
        notes.sentences.push(format!("In all there are {} batches.", batches.names.len()));
    }
    let finding = match table.confounding() {
        None => return,
        Some(Confounding::Complete) => {
            "Class and batch cannot be told apart, as no batch holds two classes".to_owned()
        }
        Some(Confounding::Classes(apart)) => format!(
            "Class and batch cannot be told apart for {}, with which no other class shares a batch",
            listed(apart.iter().map(|&class| &classes[class]))
        ),
        Some(Confounding::Strong { accuracy }) => format!(
            "Class largely follows batch, which alone gives the class of {:.0}% of the samples",
            100.0 * accuracy
        ),
    };
    notes.warnings.push(format!("{finding}. The accuracy and the genes may reflect the batches."));
}

fn splitting(design: &Design, metadata: &Metadata, notes: &mut Notes) -> Result<Splitting> {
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
    ensure!(!split.test.is_empty(), "the given split holds no sample out");
    let Factor { names, codes } = &metadata.classes;
    let trained = class_sizes(split.train.iter().map(|&row| codes[row as usize]), names.len());
    if let Some(class) = trained.iter().position(|&size| size == 0) {
        bail!(
            "the given split has no training sample of the class {}; name the classes to keep \
             with --classes",
            quoted(&names[class])
        );
    }
    let is_in = |side: &[u32], row: &u32| side.binary_search(row).is_ok();
    let unused: Vec<u32> = (0..metadata.samples.len() as u32)
        .filter(|row| !is_in(&split.train, row) && !is_in(&split.test, row))
        .collect();
    if !unused.is_empty() {
        let unused = ids(metadata, &unused);
        notes
            .warnings
            .push(format!("The given split leaves out {unused}; only final models use them."));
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
