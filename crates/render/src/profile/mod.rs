//! The report of `profile` and `call`, in every format.

mod accesses;
mod brief;
mod callgrind;
mod calls;
mod checks;
mod functions;
mod histograms;
mod listing;
mod listing_data;
mod listing_text;
mod summary;
mod tree;

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Write};

use avrprof_report::Report;
pub use brief::brief;
pub use summary::{backtrace, outcome};

use crate::doc::{Cell, Document, Section};
use crate::{Format, escape, html, json, number};

/// Of a name that may stand in row after row. The table of functions has it whole.
const REPEATED_NAME_COLUMNS: usize = 120;
const ROWS_WITH_WHOLE_NAMES: usize = 1000;

/// No program has a longer name, but a damaged report may.
const LONGEST_NAME: usize = 2100;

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

/// `report` in `format`, or as JSON if that is a format of the gate alone.
pub fn render(report: &Report, format: Format, options: Options) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes, report, format, options).expect("it goes to memory");
    String::from_utf8(bytes).expect("every format is UTF-8")
}

/// The same, in many small writes. What can be far larger than the report is never held whole.
pub fn write(
    out: &mut dyn Write,
    report: &Report,
    format: Format,
    options: Options,
) -> io::Result<()> {
    let view = || View::new(report, format, options);
    match format {
        Format::Json
        | Format::Github
        | Format::Junit
        | Format::Bencher
        | Format::BenchmarkAction => json::write(out, report),
        Format::Callgrind => out.write_all(callgrind::render(report).as_bytes()),
        Format::Folded => tree::folded(out, report),
        Format::Csv => out.write_all(functions::data(report).csv().as_bytes()),
        Format::Html => {
            let view = view();
            let code = listing_data::json(&view);
            out.write_all(html::page(&document(&view), Some(&code)).as_bytes())
        }
        Format::Text | Format::Terminal | Format::Markdown | Format::Latex | Format::Svg => {
            let view = view();
            let text = document(&view).render(format).expect("a document has these formats");
            out.write_all(text.as_bytes())?;
            if options.annotate { listing_text::write(out, &view) } else { Ok(()) }
        }
    }
}

fn document(view: &View) -> Document {
    let mut document = summary::document(view);
    checks::add(&mut document, view);
    functions::regions(&mut document, view);
    calls::flame(&mut document, view);
    functions::table(&mut document, view);
    histograms::add(&mut document, view);
    accesses::over_time(&mut document, view);
    if view.format != Format::Svg {
        functions::loops(&mut document, view);
        functions::lines(&mut document, view);
        calls::tree(&mut document, view);
        calls::deepest_stack(&mut document, view);
    }
    document
}

/// A report, and how it is to be shown.
struct View<'a> {
    report: &'a Report,
    format: Format,
    options: Options,
    /// Each function's place in the report's list.
    indices: HashMap<&'a str, usize>,
}

impl<'a> View<'a> {
    fn new(report: &'a Report, format: Format, options: Options) -> Self {
        let names = report.functions.iter().map(|function| function.name.as_str());
        let format = if format == Format::Terminal { Format::Text } else { format };
        Self { report, format, options, indices: names.zip(0..).collect() }
    }

    /// A name that may stand in each of `rows` rows. Text leaves it to the table to shorten that,
    /// unless the copies could take megabytes.
    fn repeated<'n>(&self, name: &'n str, rows: usize) -> Cow<'n, str> {
        let is_whole = self.format == Format::Text && rows <= ROWS_WITH_WHOLE_NAMES;
        escape::shortened(name, if is_whole { LONGEST_NAME } else { REPEATED_NAME_COLUMNS })
    }

    /// The cycles that percentages are of.
    fn awake_cycles(&self) -> u64 {
        self.report.cycles.saturating_sub(self.report.sleep_cycles)
    }

    /// The fragment of a page that opens `function`, at `address` if given.
    fn link(&self, function: &str, address: Option<u32>) -> Option<String> {
        let index = self.indices.get(function)?;
        Some(address.map_or_else(|| format!("f{index}"), |address| format!("f{index}-{address:x}")))
    }

    /// A function's name, which opens its code.
    fn function_cell(&self, function: &str) -> Cell {
        Cell { link: self.link(function, None), ..Cell::code(function) }
    }

    /// `text`, which opens the code of `function` at `address`.
    fn code_cell(&self, text: &str, function: &str, address: u32) -> Cell {
        Cell { link: self.link(function, Some(address)), ..Cell::code(text) }
    }

    /// Says how many rows of a table were left out, if any were.
    fn omitted(&self, section: &mut Section, count: usize, noun: &str) {
        if count > 0 {
            let hint = if self.format == Format::Text { "; --top 0 shows all" } else { "" };
            let rows = number::counted(count as u64, &format!("more {noun}"));
            section.remark(format!("and {rows}{hint}"));
        }
    }
}

/// The sum of figures that a damaged report could make overflow.
fn sum(figures: impl IntoIterator<Item = u64>) -> u64 {
    figures.into_iter().fold(0, u64::saturating_add)
}
