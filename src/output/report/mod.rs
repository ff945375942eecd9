//! `report.html`, and each of its figures as a file.

mod accuracy;
mod answer;
mod errors;
mod genes;
mod methods;
mod overview;
mod page;
mod phrases;
mod searches;
mod sweeps;
mod view;
mod wording;

use std::path::Path;

use askama::Template;
use genequorum_coordinator::journal::Start;
use genequorum_coordinator::record::{DatasetOutline, GeneValues};
use genequorum_coordinator::results::Results;
use genequorum_shared::training::class_sizes;
use rayon::prelude::*;

use self::page::{Block, Chapter, Finding, Page, Section};
use self::phrases::{design, plain};
use self::view::View;
use super::file::write_derived;
use crate::text::counted;

/// A dataset's sections, in their order. One with nothing to show is left out.
const SECTIONS: &[fn(&View) -> Option<Section>] = &[
    accuracy::side_by_side,
    sweeps::section,
    accuracy::comparisons,
    accuracy::permutations,
    errors::roc,
    errors::confusion,
    genes::chosen,
    errors::samples,
    searches::section,
];

/// `values` holds the journal's gene values for each dataset.
pub fn write(
    folder: &Path,
    start: &Start,
    results: &Results,
    values: &[Vec<GeneValues>],
) -> anyhow::Result<()> {
    let views: Vec<_> = results.datasets.iter().zip(values).map(|(d, v)| View::new(d, v)).collect();
    let chapters = (&start.outline.datasets, &views).into_par_iter();
    let page = Page {
        title: match start.outline.datasets.as_slice() {
            [only] => plain(&only.name),
            several => format!("A study of {} datasets", several.len()),
        },
        unfinished: (!results.is_finished()).then(|| {
            "Only its whole repeats and permutations count here. Run the same command again to \
             finish it."
                .to_owned()
        }),
        overview: overview::sections(&views.iter().flatten().collect::<Vec<_>>()),
        datasets: chapters.map(|(dataset, view)| chapter(dataset, view.as_ref())).collect(),
        methods: methods::sections(start),
    };
    page.figures().collect::<Vec<_>>().into_par_iter().try_for_each(|figure| {
        let path = folder.join("figures").join(&figure.file);
        write_derived(&path, |out| writeln!(out, "{}", figure.svg))
    })?;
    write_derived(&folder.join("report.html"), |out| page.write_into(out))
}

fn chapter(dataset: &DatasetOutline, view: Option<&View>) -> Chapter {
    let waiting = || Finding {
        claim: "There are no results yet.".to_owned(),
        evidence: "No method has finished a repeat on this dataset.".to_owned(),
    };
    let mut sections: Vec<_> = SECTIONS.par_iter().filter_map(|section| section(view?)).collect();
    let reading = Block::List(dataset.reading.iter().map(|sentence| plain(sentence)).collect());
    sections.push(Section { title: "How the data was read", blocks: vec![reading] });
    Chapter {
        name: plain(&dataset.name),
        facts: facts(dataset),
        answer: view.map_or_else(|| vec![waiting()], answer::findings),
        warnings: dataset.warnings.iter().map(|warning| plain(warning)).collect(),
        sections,
    }
}

fn facts(dataset: &DatasetOutline) -> String {
    let (metadata, classes) = (&dataset.metadata, &dataset.metadata.classes);
    let sizes = class_sizes(classes.codes.iter().copied(), classes.names.len());
    let sizes = classes.names.iter().zip(sizes).map(|(name, n)| format!("{}: {n}", plain(name)));
    let classes = match sizes.collect::<Vec<_>>().join(", ") {
        listed if listed.len() <= 160 => format!("({listed})"),
        _ => format!("in {} classes", classes.names.len()),
    };
    let genes = counted(metadata.genes.len(), "gene");
    format!("{} samples {classes} and {genes}; {}.", metadata.samples.len(), design(dataset))
}
