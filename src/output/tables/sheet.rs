//! A CSV file whose rows each belong to an arm.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use genequorum_coordinator::record::ArmId;
use genequorum_shared::method::Protocol;

use crate::text::csv_cell;

/// Every row starts with its arm's four names, and ends with a note that marks `paper` figures.
pub struct Sheet<'a> {
    writer: csv::Writer<&'a mut dyn Write>,
    buffer: String,
}

/// What a cell can hold. `None` leaves it blank.
pub trait Cell {
    fn text<'a>(&'a self, buffer: &'a mut String) -> &'a str;
}

/// A p-value, which keeps four significant digits however small it is.
pub struct PValue(pub f64);

impl<'a> Sheet<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self { writer: csv::Writer::from_writer(out), buffer: String::new() }
    }

    pub fn header<'c>(&mut self, columns: impl IntoIterator<Item = &'c str>) -> io::Result<()> {
        let names = ["dataset", "method", "setting", "protocol"].into_iter();
        Ok(self.writer.write_record(names.chain(columns).chain(["note"]))?)
    }

    pub fn row(&mut self, arm: &ArmId, cells: &[&dyn Cell]) -> io::Result<()> {
        let names: [&dyn Cell; 4] =
            [&arm.dataset, &arm.method.name(), &arm.setting, &arm.protocol.name()];
        for cell in names.iter().chain(cells) {
            self.buffer.clear();
            self.writer.write_field(cell.text(&mut self.buffer))?;
        }
        let note = if arm.protocol == Protocol::Paper { "optimistic" } else { "" };
        Ok(self.writer.write_record([note])?)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

fn shown(value: impl Display, buffer: &mut String) -> &str {
    write!(buffer, "{value}").expect("a string takes any text");
    buffer
}

impl Cell for str {
    fn text<'a>(&'a self, buffer: &'a mut String) -> &'a str {
        buffer.push_str(&csv_cell(self));
        buffer
    }
}

impl Cell for String {
    fn text<'a>(&'a self, buffer: &'a mut String) -> &'a str {
        self.as_str().text(buffer)
    }
}

impl<T: Cell + ?Sized> Cell for &T {
    fn text<'a>(&'a self, buffer: &'a mut String) -> &'a str {
        (**self).text(buffer)
    }
}

impl<T: Cell> Cell for Option<T> {
    fn text<'a>(&'a self, buffer: &'a mut String) -> &'a str {
        self.as_ref().map_or("", |cell| cell.text(buffer))
    }
}

impl Cell for f64 {
    fn text<'a>(&'a self, buffer: &'a mut String) -> &'a str {
        // Adding zero turns −0 into 0.
        shown((self * 1e6).round() / 1e6 + 0.0, buffer)
    }
}

impl Cell for PValue {
    fn text<'a>(&'a self, buffer: &'a mut String) -> &'a str {
        match self.0 >= 0.001 {
            true => self.0.text(buffer),
            false => shown(format_args!("{:.3e}", self.0), buffer),
        }
    }
}

macro_rules! exact_cells {
    ($($type:ty),+) => {$(
        impl Cell for $type {
            fn text<'a>(&'a self, buffer: &'a mut String) -> &'a str {
                shown(self, buffer)
            }
        }
    )+};
}
exact_cells!(f32, u32, u64, usize);
