//! JSON with one record on a line, which reads and diffs well at any size.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// The levels of objects whose fields each get a line. Arrays spread one level further.
const SPREAD_LEVELS: usize = 2;

/// `value` as JSON, with a final newline.
pub fn json(value: &impl Serialize) -> String {
    spread(value, SPREAD_LEVELS)
}

/// The same, with a line for each field of the first `levels` of objects.
pub(crate) fn spread(value: &impl Serialize, levels: usize) -> String {
    let mut bytes = Vec::new();
    write_spread(&mut bytes, value, levels).expect("models have no keys but strings and numbers");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

/// Writes what [`json`] gives.
pub(crate) fn write(out: impl Write, value: &impl Serialize) -> io::Result<()> {
    write_spread(out, value, SPREAD_LEVELS)
}

fn write_spread(mut out: impl Write, value: &impl Serialize, levels: usize) -> io::Result<()> {
    let records = Records { levels, ..Records::default() };
    value.serialize(&mut Serializer::with_formatter(&mut out, records))?;
    out.write_all(b"\n")
}

#[derive(Default)]
struct Records {
    levels: usize,
    /// For each open array or object, whether its items each get a line.
    spread: Vec<bool>,
    has_items: bool,
}

impl Records {
    fn open(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        self.spread.push(self.spread.len() < self.levels + usize::from(bracket == b"["));
        self.has_items = false;
        out.write_all(bracket)
    }

    fn item(&mut self, out: &mut (impl Write + ?Sized), first: bool) -> io::Result<()> {
        self.has_items = true;
        out.write_all(if first { b"" } else { b"," })?;
        match self.spread.last() {
            Some(true) => self.new_line(out),
            _ => out.write_all(if first { b"" } else { b" " }),
        }
    }

    fn close(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        if self.spread.pop() == Some(true) && self.has_items {
            self.new_line(out)?;
        }
        self.has_items = true;
        out.write_all(bracket)
    }

    fn new_line(&self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        write!(out, "\n{:1$}", "", 2 * self.spread.len())
    }
}

impl Formatter for Records {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"[")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"]")
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}")
    }
}
