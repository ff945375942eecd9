//! Results against a swept setting.

use super::page::{Block, Figure, Section};
use super::phrases::{OPTIMISTIC, is_optimistic};
use super::view::{Arm, View};
use crate::output::charts::{Axis, Lines, Series};

/// A swept key, with its values and their places on the axis, ascending.
struct Sweep<'a> {
    key: &'a str,
    points: Vec<(f64, &'a str)>,
    is_logarithmic: bool,
}

fn entries(arm: Arm<'_>) -> impl Iterator<Item = (&str, &str)> {
    arm.arm.id.setting.split(';').filter_map(|entry| entry.split_once('='))
}

pub fn section(view: &View) -> Option<Section> {
    let mut keys: Vec<(&str, Vec<&str>)> = Vec::new();
    for (key, value) in view.results.arms.iter().flat_map(entries) {
        match keys.iter_mut().find(|known| known.0 == key) {
            Some((_, values)) if values.contains(&value) => {}
            Some((_, values)) => values.push(value),
            None => keys.push((key, vec![value])),
        }
    }
    let sweeps = keys.into_iter().filter(|key| key.1.len() > 1).map(Sweep::new);
    let figures: Vec<_> = sweeps.flat_map(|sweep| sweep.figures(view)).collect();
    figures.first()?;
    let mut blocks = Block::gallery(figures, 3);
    let caption = "Means over the repeats. A line without markers is a method that the setting \
                   does not affect. Picking the best point flatters its score.";
    blocks.push(Block::Caption(caption.to_owned()));
    Some(Section { title: "The sweep", blocks })
}

impl<'a> Sweep<'a> {
    fn new((key, values): (&'a str, Vec<&'a str>)) -> Self {
        let numbers: Option<Vec<f64>> = values.iter().map(|value| value.parse().ok()).collect();
        let places = numbers.unwrap_or_else(|| (0..values.len()).map(|at| at as f64).collect());
        let mut points: Vec<_> = places.into_iter().zip(values).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [low, middle, high] =
            [0, (points.len() - 1) / 2, points.len() - 1].map(|at| points[at].0);
        let is_logarithmic = low > 0.0 && high >= 10.0 * low && middle - low < (high - low) / 3.0;
        if is_logarithmic {
            points.iter_mut().for_each(|point| point.0 = point.0.ln());
        }
        Self { key, points, is_logarithmic }
    }

    fn figures(&self, view: &View) -> Vec<Figure> {
        let score = self.series(view, true, |arm| Some(arm.rates[view.measure].value));
        let members = self.series(view, false, |arm| arm.members());
        let genes =
            self.series(view, false, |arm| arm.arm.id.method.chooses_genes().then(|| arm.genes()));
        let heights = |series: &[Series]| -> Vec<f64> {
            series.iter().flat_map(|series| &series.points).map(|point| point.1).collect()
        };
        let counts = |title, series| Axis::around(title, heights(series).into_iter().chain([0.0]));
        let panels = [
            ("accuracy", Axis::percent(&view.measure_title(), heights(&score))),
            ("members", counts("Members chosen", &members)),
            ("genes", counts("Genes used", &genes)),
        ];
        let scale = if self.is_logarithmic { " (logarithmic scale)" } else { "" };
        let figure = |((kind, y), series): ((&str, Axis), Vec<Series>)| {
            let ticks = self.points.iter().map(|&(at, value)| (at, value.to_owned())).collect();
            let lines = Lines {
                title: view.title(&format!("{} against {}", y.title, self.key)),
                x: Axis::with_ticks(&format!("{}{scale}", self.key), ticks),
                y,
                size: (480.0, 260.0),
                series,
                reference: None,
            };
            view.figure(&format!("sweep.{}.{kind}", crate::text::file_stem(self.key)), lines.draw())
        };
        let panels = panels.into_iter().zip([score, members, genes]);
        panels.filter(|(_, series)| !series.is_empty()).map(figure).collect()
    }

    /// A line for each method, protocol and value of the other swept keys. `with_unswept` adds
    /// level lines for the featured arms that lack this key.
    fn series(
        &self,
        view: &View,
        with_unswept: bool,
        height: impl Fn(Arm) -> Option<f64>,
    ) -> Vec<Series> {
        let mut all: Vec<Series> = Vec::new();
        let mut lines: Vec<String> = Vec::new();
        for arm in &view.results.arms {
            let own = entries(arm).find(|entry| entry.0 == self.key);
            let place = own.and_then(|own| self.points.iter().find(|point| point.1 == own.1));
            let is_level = with_unswept && view.featured.iter().any(|a| a.arm.id == arm.arm.id);
            let points = match (place, height(arm)) {
                (Some(place), Some(y)) => vec![(place.0, y)],
                (None, Some(y)) if is_level => self.points.iter().map(|at| (at.0, y)).collect(),
                _ => continue,
            };
            let others = entries(arm).filter(|entry| entry.0 != self.key);
            let others: String = others.map(|(key, value)| format!(", {key}={value}")).collect();
            let line = format!("{}{others}", arm.arm.id.method);
            let dashed = is_optimistic(arm);
            let name = if dashed { format!("{line}, {OPTIMISTIC}") } else { line.clone() };
            if !lines.contains(&line) {
                lines.push(line.clone());
            }
            match all.iter_mut().find(|series| series.name == name) {
                Some(series) => series.points.extend(points),
                None => {
                    let style = lines.iter().position(|known| *known == line).unwrap_or(0);
                    all.push(Series { name, style, dashed, marked: place.is_some(), points });
                }
            }
        }
        // With a line a method, each keeps the colour that it has in the other figures.
        let method_of = |series: &Series| {
            view.results.arms.iter().find(|arm| arm.arm.id.method.name() == lines[series.style])
        };
        let styles: Option<Vec<_>> = all.iter().map(|s| Some(view.style(method_of(s)?))).collect();
        all.iter_mut().zip(styles.unwrap_or_default()).for_each(|(s, style)| s.style = style);
        all.iter_mut().for_each(|series| series.points.sort_by(|a, b| a.0.total_cmp(&b.0)));
        all.sort_by_key(|series| series.style);
        all
    }
}
