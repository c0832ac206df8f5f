//! A report, with the choices that all its sections share.

use std::borrow::Cow;
use std::collections::HashMap;

use avrprof_report::Report;

use crate::doc::{Cell, Section, Tone};
use crate::{Format, escape, number};

pub const LOAD: Tone = Tone::Hue(0);
pub const STORE: Tone = Tone::Hue(1);

/// Of a name that may stand in row after row. The table of functions has it whole.
pub const REPEATED_NAME_COLUMNS: usize = 120;
const ROWS_WITH_WHOLE_NAMES: usize = 1000;

/// No program has a longer name, but a damaged report may.
pub const LONGEST_NAME: usize = 2100;

/// How much of a report the formats for people show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The most rows in a table. A page and CSV list every function regardless.
    pub top: usize,
    /// Whether text and Markdown end with the annotated disassembly, which a page always has.
    pub annotate: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { top: 12, annotate: false }
    }
}

/// A report, and how it is to be shown.
pub struct View<'a> {
    pub report: &'a Report,
    pub format: Format,
    pub options: Options,
    /// Each function's place in the report's list.
    pub indices: HashMap<&'a str, usize>,
}

impl<'a> View<'a> {
    pub fn new(report: &'a Report, format: Format, options: Options) -> Self {
        let names = report.functions.iter().map(|function| function.name.as_str());
        let format = if format == Format::Terminal { Format::Text } else { format };
        Self { report, format, options, indices: names.zip(0..).collect() }
    }

    /// A name that may stand in each of `rows` rows. Text leaves it to the table to shorten that,
    /// unless the copies could take megabytes.
    pub fn repeated<'n>(&self, name: &'n str, rows: usize) -> Cow<'n, str> {
        let is_whole = self.format == Format::Text && rows <= ROWS_WITH_WHOLE_NAMES;
        escape::shortened(name, if is_whole { LONGEST_NAME } else { REPEATED_NAME_COLUMNS })
    }

    /// The cycles that percentages are of.
    pub fn awake_cycles(&self) -> u64 {
        self.report.cycles.saturating_sub(self.report.sleep_cycles)
    }

    /// The fragment of a page that opens `function`, at `address` if given.
    pub fn link(&self, function: &str, address: Option<u32>) -> Option<String> {
        let index = self.indices.get(function)?;
        Some(address.map_or_else(|| format!("f{index}"), |address| format!("f{index}-{address:x}")))
    }

    /// A function's name, which opens its code.
    pub fn function_cell(&self, function: &str) -> Cell {
        Cell { link: self.link(function, None), ..Cell::code(function) }
    }

    /// `text`, which opens the code of `function` at `address`.
    pub fn code_cell(&self, text: &str, function: &str, address: u32) -> Cell {
        Cell { link: self.link(function, Some(address)), ..Cell::code(text) }
    }

    /// Says how many rows of a table were left out, if any were.
    pub fn omitted(&self, section: &mut Section, count: usize, noun: &str) {
        if count > 0 {
            let hint = if self.format == Format::Text { "; --top 0 shows all" } else { "" };
            let rows = number::counted(count as u64, &format!("more {noun}"));
            section.remark(format!("and {rows}{hint}"));
        }
    }
}

/// The sum of figures that a damaged report could make overflow.
pub fn sum(figures: impl IntoIterator<Item = u64>) -> u64 {
    figures.into_iter().fold(0, u64::saturating_add)
}
