//! Whether a plan may take over the work of an earlier one.

use std::collections::HashMap;

use genequorum_shared::splits::Splitting;

use crate::journal::Start;
use crate::record::{Arm, DatasetOutline};

/// The first thing that keeps `new` from containing `old`, in words.
pub fn difference(old: &Start, new: &Start) -> Option<String> {
    let (before, now) = (&old.outline, &new.outline);
    if old.fingerprint != new.fingerprint {
        return Some(format!(
            "it was computed by version {} with fingerprint {}, and this build (version {}, \
             fingerprint {}) computes differently",
            old.version, old.fingerprint, new.version, new.fingerprint
        ));
    }
    if before.seed != now.seed {
        return Some(format!("its seed is {}, not {}", before.seed, now.seed));
    }
    for (dataset, hash) in before.datasets.iter().zip(&old.value_hashes) {
        let name = &dataset.name;
        let mut candidates = now.datasets.iter().zip(&new.value_hashes);
        let Some((same, new_hash)) = candidates.find(|(other, _)| other.name == *name) else {
            return Some(format!("it has the dataset {name}, which is now left out"));
        };
        if let Some(difference) = dataset_difference(dataset, same, hash == new_hash) {
            return Some(format!("for {name}, {difference}"));
        }
    }
    if before.permutations > now.permutations {
        return Some(format!(
            "it has {} permutations, not {}",
            before.permutations, now.permutations
        ));
    }
    let arms: HashMap<_, _> = now.arms.iter().map(|arm| (&arm.id, arm)).collect();
    before.arms.iter().find_map(|arm| arm_difference(arm, arms.get(&arm.id).copied()))
}

fn dataset_difference(
    old: &DatasetOutline,
    new: &DatasetOutline,
    same_values: bool,
) -> Option<String> {
    let (before, now) = (&old.metadata, &new.metadata);
    // Gene symbols decide no fit, so they are free to change.
    let parts = [
        ("samples", before.samples == now.samples),
        ("genes", before.genes == now.genes),
        ("values", same_values),
        ("classes", before.classes == now.classes),
        ("groups", before.groups == now.groups),
        ("batches", before.batches == now.batches),
    ];
    if let Some((part, _)) = parts.iter().find(|(_, is_same)| !is_same) {
        return Some(format!("the data's {part} have changed"));
    }
    if old.splitting != new.splitting {
        return Some(match (&old.splitting, &new.splitting) {
            (Splitting::Given(_), Splitting::Given(_)) => "the given split has changed".to_owned(),
            (before, now) => format!("it uses {before}, not {now}"),
        });
    }
    (old.repeats > new.repeats)
        .then(|| format!("it has {} repeats, not {}", old.repeats, new.repeats))
}

fn arm_difference(old: &Arm, new: Option<&Arm>) -> Option<String> {
    let id = &old.id;
    let Some(new) = new else {
        let point =
            if id.setting.is_empty() { String::new() } else { format!(" at {}", id.setting) };
        return Some(format!(
            "it has the method {}{point} under the {} protocol, which is now left out",
            id.method, id.protocol
        ));
    };
    let mut pairs = old.settings.entries().into_iter().zip(new.settings.entries());
    let ((key, before), (_, now)) = pairs.find(|(before, now)| before != now)?;
    Some(format!("for {}, its {key} is {before}, not {now}", id.dataset))
}
