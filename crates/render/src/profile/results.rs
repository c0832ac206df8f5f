//! What a direct call gave: its outputs, its returned value, and the figures of a sweep.

use avrprof_report::{Call, Report};

use super::view::View;
use crate::doc::{Cell, Document, Line, Span, Table, Tone};
use crate::plot::{Axis, Mark, Plot, Series};
use crate::{Format, number};

const BYTES_PER_ROW: usize = 32;
/// Of a longer output, only so many rows are shown unless all are asked for.
const MAX_ROWS: usize = 4;

pub(super) fn outputs(document: &mut Document, view: &View) {
    let Some(call) = &view.report.call else { return };
    // A wrong result is shown on its shrunk case, and another run's bytes would only confuse.
    let is_shown = call.failure.as_ref().is_some_and(|failure| !failure.mismatches.is_empty());
    if is_shown && call.runs > 1 && call.record.is_none() {
        return;
    }
    let label = |text: &str| Line::from(Span::code(format!("{text:<13}")).tone(Tone::Dim));
    let most = if view.options.top == usize::MAX || view.format == Format::Html {
        usize::MAX
    } else {
        MAX_ROWS
    };
    let mut lines = Vec::new();
    for output in &call.outputs {
        let rows = output.bytes.as_bytes().chunks(2 * BYTES_PER_ROW).map(String::from_utf8_lossy);
        let mut name = format!("argument {}", output.argument);
        for row in rows.take(most) {
            lines.push(label(&std::mem::take(&mut name)).and(Span::code(row)));
        }
        if let Some(more @ 1..) =
            (output.bytes.len() / 2).checked_sub(most.saturating_mul(BYTES_PER_ROW))
        {
            let rest =
                format!("and {} more; --top 0 shows all", number::counted(more as u64, "byte"));
            lines.push(label("").and(Span::new(rest).tone(Tone::Dim)));
        }
    }
    lines.extend(
        call.return_value
            .as_ref()
            .map(|value| label("returned").and(Span::code(value.to_string()))),
    );
    if !lines.is_empty() {
        document.section(&title(call)).listed_as("Results").code(lines);
    }
}

fn title(call: &Call) -> String {
    match &call.record {
        Some(record) => format!("Results of {record}"),
        None if call.runs > 1 => "Results of the reported run".into(),
        None => "Results".into(),
    }
}

pub(super) fn sweep_table(report: &Report) -> Table {
    let mut table = Table::new(["n", "cycles", "cycles per byte", "stack bytes"]);
    for point in &report.sweep {
        let each = (point.n > 0).then(|| point.cycles as f64 / point.n as f64);
        let each = each.map(|each| Cell::number(format!("{each:.1}"), each)).unwrap_or_default();
        table.row([point.n.into(), point.cycles.into(), each, u64::from(point.stack_bytes).into()]);
    }
    table
}

pub(super) fn sweep(document: &mut Document, view: &View) {
    let report = view.report;
    let section = document.section("Cycles against length");
    section.table(sweep_table(report));
    let Some(fit) = report.sweep_fit else { return };
    let distance = match fit.largest_residual.ceil() as u64 {
        0 => "Every point lies on it.".to_owned(),
        cycles => format!("No point is more than {} from it.", number::counted(cycles, "cycle")),
    };
    let (slope, fixed) = (fit.cycles_per_byte, fit.fixed_cycles);
    section.paragraph(format!("The best straight line has {slope:.1} cycles per byte and a fixed cost of {fixed:.0} cycles."));
    section.remark(distance);
    let mut points: Vec<_> =
        report.sweep.iter().map(|it| (it.n as f64, it.cycles as f64)).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut plot = Plot::new("", Axis::linear("n"), Axis::linear("cycles")).printed();
    plot.series(Series::new("", Mark::Line, points));
    section.plot(plot);
}
