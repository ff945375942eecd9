//! What a study tells the log of its data, its plan and its results.

use genequorum_coordinator::record::{Arm, DatasetOutline, Outline};
use genequorum_coordinator::study::{ArmResult, Ledger};
use genequorum_shared::data::Metadata;
use genequorum_shared::method::Protocol;
use tracing::{info, warn};

use crate::text::{counted, listed};

/// What the log and the report say of a dataset.
pub struct Notes {
    pub sentences: Vec<String>,
    pub warnings: Vec<String>,
}

/// The samples in `rows`, for a message.
pub fn ids(metadata: &Metadata, rows: &[u32]) -> String {
    listed(rows.iter().map(|&row| &metadata.samples[row as usize]))
}

pub fn dataset(dataset: &DatasetOutline) {
    let name = &dataset.name;
    for sentence in &dataset.reading {
        info!(event = "data", dataset = name, "{name}: {sentence}");
    }
    for warning in &dataset.warnings {
        warn!(event = "data", dataset = name, "{name}: {warning}");
    }
}

pub fn plan(outline: &Outline, ledger: &Ledger) {
    for dataset in &outline.datasets {
        let (name, repeats) = (&dataset.name, counted(dataset.repeats as usize, "repeat"));
        let permutations = match outline.permutations {
            0 => String::new(),
            count => format!(", and {}", counted(count as usize, "permutation")),
        };
        info!(
            event = "plan",
            dataset = name,
            "{name}: {repeats} of {}{permutations}",
            dataset.splitting
        );
    }
    if outline.arms.iter().any(|arm| arm.id.protocol == Protocol::Paper) {
        warn!(
            "The paper protocol lets held-out samples steer the model, so its figures are optimistic"
        );
    }
    let (done, total) = (ledger.done.count(), ledger.done.total());
    for file in ledger.damaged.iter().filter(|_| done < total) {
        warn!(
            event = "damage",
            "Part of {} is damaged or cut short; any fit that is missing is done again",
            file.display()
        );
    }
    match done {
        0 => info!(event = "start", done, total, "Starting {}", counted(total as usize, "fit")),
        _ => info!(
            event = "start",
            done, total, "Resuming: the journal holds {done} of {total} fits"
        ),
    }
}

pub fn result(arm: &Arm, result: &ArmResult) {
    let id = &arm.id;
    let optimistic = id.protocol == Protocol::Paper;
    let protocol = if optimistic { "paper protocol, optimistic" } else { "honest" };
    let name = format!("{} {} {}", id.dataset, id.method, id.setting);
    let name = format!("{} ({protocol})", name.trim_end());
    let dropped = match result.dropped_genes {
        (_, 0) => String::new(),
        (fewest, most) => {
            let from = if fewest < most { format!("{fewest} to ") } else { String::new() };
            let most = counted(most as usize, "gene");
            format!("; each fit dropped {from}{most} as constant, missing or barely expressed")
        }
    };
    info!(
        event = "result",
        dataset = id.dataset,
        method = id.method.name(),
        setting = id.setting,
        protocol = id.protocol.name(),
        optimistic,
        accuracy = result.accuracy,
        fits = result.fits,
        dropped_genes = result.dropped_genes.1,
        capped = result.capped,
        "{name}: accuracy {:.1}% over {}{dropped}",
        100.0 * result.accuracy,
        counted(result.fits as usize, "fit")
    );
    if result.capped > 0 {
        let problems = counted(result.capped as usize, "SVM problem");
        warn!(event = "capped", "{name}: {problems} stopped at the cap on iterations, unconverged");
    }
}
