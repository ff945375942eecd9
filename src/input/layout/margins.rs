//! Finds the facts about samples that stand among the genes, even where they are numbers.

use crate::input::Hints;
use crate::input::names::{Role, role, series};

/// How far from either end of the genes an annotation is expected.
const MARGIN: usize = 50;
/// With fewer genes or samples, there is no telling what a gene looks like.
const FEWEST_GENES: usize = 20;
const FEWEST_SAMPLES: usize = 6;

/// A row or a column that runs across the samples.
pub struct Line<'a> {
    pub name: &'a str,
    pub is_text: bool,
}

/// For each line, whether it is an annotation rather than a gene.
pub fn find(lines: &[Line], values_of: impl Fn(usize) -> Vec<f32>, hints: &Hints) -> Vec<bool> {
    let is_annotation = |(place, line): (usize, &Line)| {
        // Flies have genes called `y` and `run`, so short names count only in the margins.
        let is_placed = line.name.len() > 3 || place < MARGIN || lines.len() - place <= MARGIN;
        let is_known = match role(line.name) {
            None | Some(Role::Summary | Role::Symbol | Role::GeneId) => false,
            Some(Role::Unnamed) => !line.name.is_empty() && place < MARGIN,
            Some(_) => is_placed,
        };
        line.is_text || hints.is_named(line.name) || (is_known && !hints.is_model_gene(line.name))
    };
    let mut flags: Vec<_> = lines.iter().enumerate().map(is_annotation).collect();
    let genes: Vec<_> = (0..lines.len()).filter(|&line| !flags[line]).collect();
    if genes.len() < FEWEST_GENES {
        return flags;
    }
    let typical: Vec<_> =
        (1..=FEWEST_GENES).map(|n| genes[n * genes.len() / (FEWEST_GENES + 2)]).collect();
    let typical_series: Vec<_> = typical.iter().map(|&line| series(lines[line].name)).collect();
    let stands_out = |line: usize| {
        let own = series(lines[line].name);
        typical_series.iter().filter(|&series| *series == own).count() < 3
            && !hints.is_model_gene(lines[line].name)
    };

    // Whole numbers at either end of measurements that are all fractions are not measurements.
    let is_whole = |line: usize| {
        let mut values = values_of(line);
        values.retain(|value| !value.is_nan());
        values.len() >= FEWEST_SAMPLES
            && values.iter().all(|value| value.fract() == 0.0)
            && values.iter().any(|&value| value != values[0])
    };
    if !typical.iter().any(|&line| is_whole(line)) {
        let is_odd = |line: &&usize| stands_out(**line) && is_whole(**line);
        let first = genes.iter().take(MARGIN).take_while(is_odd);
        let last = genes.iter().rev().take(MARGIN).take_while(is_odd);
        first.chain(last).for_each(|&line| flags[line] = true);
    }

    // Nor are the few that lie outside the outermost text, as `bmi` does in `id, bmi, arm, genes…`.
    let reach = MARGIN.min(genes.len() / FEWEST_GENES + 3);
    let inner_text = |ends: &[usize]| ends.iter().rposition(|&line| lines[line].is_text);
    let first: Vec<_> = (0..reach).collect();
    let last: Vec<_> = (0..lines.len()).rev().take(reach).collect();
    for ends in [first, last] {
        let outside = &ends[..inner_text(&ends).unwrap_or(0)];
        outside.iter().filter(|&&line| stands_out(line)).for_each(|&line| flags[line] = true);
    }
    flags
}
