//! The report of `profile` and `call`, in every format.

mod accesses;
mod brief;
mod callgrind;
mod calls;
mod checks;
mod coverage;
mod firmware;
mod functions;
mod histograms;
mod listing;
mod listing_data;
mod listing_text;
mod results;
mod summary;
mod tree;
mod view;

use std::io::{self, Write};

use avrprof_report::Report;
pub use brief::brief;
pub use summary::{backtrace, outcome};
pub use view::Options;
use view::View;

use crate::doc::Document;
use crate::{Format, html, json};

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
        Format::Lcov => coverage::lcov(out, report),
        Format::Folded => tree::folded(out, report),
        Format::Csv if !report.sweep.is_empty() => {
            out.write_all(results::sweep_table(report).csv().as_bytes())
        }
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
    results::outputs(&mut document, view);
    results::sweep(&mut document, view);
    functions::regions(&mut document, view);
    calls::flame(&mut document, view);
    functions::table(&mut document, view);
    if let Some(bounds) = &view.report.bounds {
        crate::bound::add_to_profile(
            &mut document,
            bounds,
            if view.format == Format::Html { usize::MAX } else { view.options.top },
        );
    }
    firmware::interrupts(&mut document, view);
    firmware::tasks(&mut document, view);
    if view.format != Format::Svg {
        firmware::memory(&mut document, view);
    }
    histograms::add(&mut document, view);
    accesses::over_time(&mut document, view);
    if view.format != Format::Svg {
        functions::loops(&mut document, view);
        functions::lines(&mut document, view);
        calls::tree(&mut document, view);
        calls::deepest_stack(&mut document, view);
        coverage::table(&mut document, view);
    }
    document
}
