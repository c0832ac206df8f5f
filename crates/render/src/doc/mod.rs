//! A document of figures, tables and plots, which knows no format.
//!
//! Any text may come from a user: it is made harmless here, so callers escape nothing.

mod csv;
mod document;
mod latex;
mod line;
mod markdown;
mod svg;
mod table;
mod text;
mod text_table;

use std::io::{self, Write};

pub(crate) use document::Block;
pub use document::{Document, Fact, Section};
pub use line::{Line, Span, Tone};
pub use table::{Cell, Table};
pub(crate) use table::{CellKind, bar};
pub use text::WIDTH;

use self::text_table::Names;
use crate::{Format, Unsupported, escape, html};

impl Document {
    /// The document in `format`. The formats for programs need the model itself.
    pub fn render(&self, format: Format) -> Result<String, Unsupported> {
        Ok(match format {
            Format::Text => self.text(),
            Format::Terminal => text::document(self, Names::Shortened),
            Format::Markdown => self.markdown(),
            Format::Csv => self.main_table().map(Table::csv).unwrap_or_default(),
            Format::Latex => latex::document(self),
            Format::Html => html::page(self, None),
            Format::Svg => svg::document(self),
            _ => return Err(Unsupported(format)),
        })
    }

    /// As [`Format::Text`], with ANSI styles.
    pub fn text(&self) -> String {
        text::document(self, Names::Whole)
    }

    /// As GitHub's Markdown, without the plots.
    pub fn markdown(&self) -> String {
        markdown::document(self)
    }
}

/// Ends a document that is written already with a section of code, which is never held whole.
/// Only text and Markdown can be added to.
pub(crate) fn append_code(
    out: &mut dyn Write,
    format: Format,
    title: &str,
    lines: impl Iterator<Item = Line> + Clone,
) -> io::Result<()> {
    let title = escape::visible(title);
    let mut write = |text: String| out.write_all(text.as_bytes());
    match format {
        Format::Text => text::code_section(&title, lines).try_for_each(write),
        Format::Markdown => {
            write(format!("\n### {}\n\n", escape::markdown(&title)))?;
            markdown::code(lines).try_for_each(&mut write)?;
            write("\n".into())
        }
        _ => Ok(()),
    }
}
