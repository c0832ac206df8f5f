//! Coverage, as a table and in lcov's format.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::slice::from_ref;

use avrprof_report::{Covered, CoveredFile, Report};

use super::view::View;
use crate::doc::{Cell, Document, Table, Tone};
use crate::{Format, escape};

pub(super) fn table(document: &mut Document, view: &View) {
    let all = &view.report.coverage;
    if !view.report.focus.is_empty() {
        return;
    }
    let mut table =
        Table::new(["file", "lines run", "of", "%", "", "branches", "of", "%"]).sortable();
    let mut row = |name: Cell, files: &[CoveredFile]| {
        let (lines, branches) = (Covered::lines(files), Covered::branches(files));
        let cells = |Covered { hit, all }| {
            [
                hit.into(),
                all.into(),
                if all > 0 { Cell::percent(hit, all) } else { Cell::default() },
            ]
        };
        let bar = Cell::bar(lines.hit, lines.all).tone(Tone::Good);
        table.row([name].into_iter().chain(cells(lines)).chain([bar]).chain(cells(branches)));
    };
    if all.len() > 1 {
        row("all files".into(), all);
    }
    let mut files = Vec::from_iter(all);
    files.sort_by_cached_key(|file| {
        Reverse(file.lines.iter().filter(|&&(_, count)| count == 0).count())
    });
    let shown = if view.format == Format::Html { usize::MAX } else { view.options.top.div_ceil(2) };
    for file in files.into_iter().take(shown) {
        row(Cell::code(escape::shortened(&file.path, 60)), from_ref(file));
    }
    view.omitted(
        document.section("Coverage").table(table),
        all.len().saturating_sub(shown),
        "file",
    );
}

pub(super) fn lcov(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    for file in &report.coverage {
        writeln!(out, "TN:\nSF:{}", escape::visible(&file.path))?;
        for (line, name, _) in &file.functions {
            writeln!(out, "FN:{line},{}", escape::visible(name))?;
        }
        for (_, name, calls) in &file.functions {
            writeln!(out, "FNDA:{calls},{}", escape::visible(name))?;
        }
        let functions = Covered::functions(from_ref(file));
        writeln!(out, "FNF:{}\nFNH:{}", functions.all, functions.hit)?;
        for on_one_line in file.branches.chunk_by(|a, b| a.0 == b.0) {
            for (block, &(line, taken, not_taken)) in on_one_line.iter().enumerate() {
                for (way, count) in [taken, not_taken].into_iter().enumerate() {
                    // A dash says that the branch itself never ran.
                    let count = if taken == 0 && not_taken == 0 {
                        "-".to_owned()
                    } else {
                        count.to_string()
                    };
                    writeln!(out, "BRDA:{line},{block},{way},{count}")?;
                }
            }
        }
        let (branches, lines) = (Covered::branches(from_ref(file)), Covered::lines(from_ref(file)));
        writeln!(out, "BRF:{}\nBRH:{}", branches.all, branches.hit)?;
        for (line, count) in &file.lines {
            writeln!(out, "DA:{line},{count}")?;
        }
        writeln!(out, "LF:{}\nLH:{}\nend_of_record", lines.all, lines.hit)?;
    }
    Ok(())
}
