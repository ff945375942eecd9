//! Files that an earlier build wrote must keep opening. `stored/format-1` is a results folder for
//! a synthetic table, with the output of `predict` for each model. It is never written again: a
//! new format gets a folder of its own.

use std::collections::BTreeSet;
use std::path::Path;

use genequorum_coordinator::journal::{Entry, Journal};

use super::*;
use crate::support::csv_rows;

type Row = BTreeMap<String, String>;

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let to = to.join(entry.file_name());
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to),
            false => drop(fs::copy(entry.path(), to).unwrap()),
        }
    }
}

/// A scratch folder with the stored study in `old`.
fn stored() -> Scratch {
    let scratch = Scratch::default();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/study/stored/format-1");
    copy_folder(&folder, &scratch.path("old"));
    scratch
}

/// Compares the columns that `old` has, and lets scores differ in their last digits.
#[track_caller]
fn assert_alike(old: &[Row], new: &[Row]) {
    assert!(!old.is_empty() && old.len() == new.len(), "{} rows, not {}", new.len(), old.len());
    for (old, new) in old.iter().zip(new) {
        for (column, cell) in old {
            let is_alike = match (cell.parse::<f64>(), new[column].parse::<f64>()) {
                (Ok(old), Ok(new)) => (old - new).abs() < 1e-4,
                _ => *cell == new[column],
            };
            assert!(is_alike, "{column}: {old:?} has become {new:?}");
        }
    }
}

#[test]
fn a_stored_journal_gives_its_report() {
    let scratch = stored();
    let journal = Journal::open(&scratch.path("old")).unwrap();
    let mut values = 0;
    let fits = journal.read(|entry| match entry {
        Entry::Fit { .. } => {}
        Entry::Values { .. } => values += 1,
        Entry::Damage(file) => panic!("{} is taken to be damaged", file.display()),
    });
    assert_eq!(fits.map(|fits| (fits.count(), fits.total())).unwrap(), (20, 20));
    assert!(values > 0);

    scratch.expect(0, "report old");
    let expected = scratch.rows("old/expected/predictions.csv");
    assert_alike(&expected, &scratch.rows("old/predictions.csv"));
    assert_mentions(&scratch.read("old/report.html"), &["efs-ibpso", "ALPHA"]);
}

#[test]
fn stored_models_predict_as_they_did() {
    let scratch = stored();
    for model in ["quorum", "panel", "nmi-tlbo", "efs-ibpso", "forest.ensemble.members=2"] {
        let (out, _) =
            scratch.expect(0, &format!("predict old/models/tiny.{model}.json old/tiny.csv"));
        assert_alike(&scratch.rows(&format!("old/expected/{model}.csv")), &csv_rows(&out));
    }
}

#[test]
fn a_stored_study_file_plans_the_same_study() {
    let scratch = stored();
    scratch.expect(0, "run old/study.toml --out new");
    let (old, new) = (scratch.read("old/study.toml"), scratch.read("new/study.toml"));
    let new: BTreeSet<_> = new.lines().collect();
    // The heading follows the fingerprint, and the data has moved.
    for line in old.lines().filter(|line| !line.starts_with('#') && !line.starts_with("data =")) {
        assert!(new.contains(line), "{line} is lost");
    }
    let [old, new] = ["old", "new"].map(|folder| Journal::open(&scratch.path(folder)).unwrap());
    assert_eq!(old.outline().arms, new.outline().arms);
    let [old, new] = [&old, &new].map(|journal| &journal.outline().datasets[0]);
    assert_eq!((&old.metadata, &old.splitting), (&new.metadata, &new.splitting));
}
