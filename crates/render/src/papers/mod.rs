//! The papers' tables, with our figures beside the published ones.

mod experiments;
mod layout;
pub(crate) mod plots;

use avrprof_report::papers::{Cell, Rerun, Role, Status};
pub(crate) use layout::ENLARGED_FLASH;
use layout::distinct;

use crate::doc::{self, Document, Fact, Line, Span, Table, Tone};
use crate::number;

pub(crate) const ENLARGED_FLASH_LEGEND: &str = "† too large for the part, so run with more flash.";

/// Every table that has a cell in `rerun`, and then the summary.
pub fn document(rerun: &Rerun) -> Document {
    let mut document = Document::new("The papers' tables, rerun");
    document.subtitle(legend(&rerun.cells));
    document.section("").drawn_only().facts(tally(&rerun.cells));
    let tables = distinct(&rerun.cells, |cell| (&cell.figure.paper, &cell.figure.table));
    for (paper, table) in tables {
        let in_table = |cell: &&Cell| (&cell.figure.paper, &cell.figure.table) == (paper, table);
        let cells: Vec<_> = rerun.cells.iter().filter(in_table).collect();
        layout::section(&mut document, &cells);
        plots::add(&mut document, &cells);
    }
    experiments::section(&mut document, &rerun.experiments);
    if rerun.interrupted {
        document.cut_short("the figures that were not measured by then are pending");
    }
    let summary = document.section("Summary");
    for failure in &rerun.failures {
        summary.notice(Tone::Bad, "failed", failure.as_str());
    }
    summary.paragraph(summary_line(&rerun.cells));
    document.data(data(&rerun.cells));
    document
}

fn legend(cells: &[Cell]) -> String {
    let mut legend = "Ours stand above the published figures: ▼ better, = exact, ▲ worse, \
        △ above a figure that is no target. Cycles are the body's on an ATmega128, plus any \
        pointer moves that the paper counts. "
        .to_owned();
    if cells.iter().any(|cell| cell.enlarged_flash) {
        legend += ENLARGED_FLASH_LEGEND;
    }
    legend.trim_end().to_owned()
}

/// How the targets came out.
fn tally(cells: &[Cell]) -> [Fact; 4] {
    let targets = || cells.iter().filter(|cell| cell.figure.role == Role::Target);
    let fact = |label, status, tone| {
        let count = targets().filter(|cell| cell.status == status).count();
        Fact::new(label, count.to_string()).tone(if count > 0 { tone } else { Tone::Strong })
    };
    [
        Fact::new("published targets", targets().count().to_string()),
        fact("ours is better", Status::Better, Tone::Good),
        fact("exactly equal", Status::Exact, Tone::Strong),
        fact("ours is worse", Status::Worse, Tone::Bad),
    ]
}

fn summary_line(cells: &[Cell]) -> Line {
    let count = |counts: &dyn Fn(&Cell) -> bool| cells.iter().filter(|cell| counts(cell)).count();
    let role = |role| count(&|cell| cell.figure.role == role);
    let targets = |status| count(&|cell| cell.figure.role == Role::Target && cell.status == status);
    let [better, exact, worse, pending] =
        [Status::Better, Status::Exact, Status::Worse, Status::Pending].map(targets);

    let mut verdict = format!("{better} better, {exact} exact, {worse} worse");
    if let gaps @ 1.. = count(&|cell| cell.known_gap) {
        verdict += &format!(" ({})", number::counted(gaps as u64, "known gap"));
    }
    if pending > 0 {
        verdict += &format!(", {pending} pending");
    }
    let tone = if worse + pending == 0 { Tone::Good } else { Tone::Warning };
    let [shown, model, cited] = [Role::Shown, Role::Model, Role::Cited].map(role);
    Line::from(format!("{}: ", number::counted(role(Role::Target) as u64, "target")))
        .and(Span::new(verdict).tone(tone))
        .and(format!(". Other figures: {shown} shown, {model} model, {cited} cited."))
}

fn data(cells: &[Cell]) -> Table {
    let titles = "paper table method bits variant metric published role measured status known_gap";
    let mut table = Table::new(titles.split(' '));
    for Cell { figure, measured, status, known_gap, .. } in cells {
        table.row([
            doc::Cell::from(figure.paper.as_str()),
            figure.table.as_str().into(),
            figure.method.as_str().into(),
            figure.bits.map(u64::from).into(),
            figure.variant.as_str().into(),
            name_in_json(&figure.metric),
            figure.published.into(),
            name_in_json(&figure.role),
            (*measured).into(),
            name_in_json(status),
            known_gap.to_string().into(),
        ]);
    }
    table
}

fn name_in_json(variant: &impl serde::Serialize) -> doc::Cell {
    serde_json::to_value(variant).unwrap_or_default().as_str().unwrap_or_default().into()
}
