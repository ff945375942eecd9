//! The kinds of figure, as SVG. They know nothing of studies.

mod axis;
mod canvas;
mod grids;
mod lines;
mod rows;

pub use axis::Axis;
pub use grids::{HeatMap, confusion_matrix};
pub use lines::{Lines, Series, histogram};
pub use rows::{Bar, Spread, bars, spreads};

/// The palette of Okabe and Ito, which colour-blind readers can tell apart, less its faint yellow.
pub const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const INK: &str = "#1f2328";
const MUTED: &str = "#59636e";
const GRID: &str = "#e4e7eb";
