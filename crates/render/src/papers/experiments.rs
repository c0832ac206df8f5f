//! Our changes on the AVR, beside those that a paper found on another processor.

use avrprof_report::papers::{Cited, Experiment};

use crate::doc::{Cell, Document, Table, Tone};
use crate::number;

pub(super) fn section(document: &mut Document, experiments: &[Experiment]) {
    let Some(Experiment { paper, bits, .. }) = experiments.first() else { return };
    let mut table = Table::new(["", "", "before", "after", "change", "SPARC (cited)"]);
    for Experiment { change, metric, before, after, cited, .. } in experiments {
        table.row([
            Cell::from(change.as_str()),
            metric.label().into(),
            before.measured.into(),
            after.measured.into(),
            Cell::percent_change(before.measured, after.measured),
            Cell::from(cited.map(describe).unwrap_or_default().as_str()).tone(Tone::Dim),
        ]);
    }
    let authors = super::layout::authors(paper);
    let section = document.section(&format!("{authors}: its experiments, on the AVR"));
    section.table(table).remark(format!(
        "Whole functions at {bits} bits. Unrolling and mac change montgomery; a window replaces \
         modexp-binary, whose average exponent is half ones, by modexp-window. The SPARC's figures \
         are quoted, not reproduced."
    ));
    if experiments.iter().any(|experiment| experiment.hypothetical) {
        section.remark("mac is a what-if: no real part has that multiply-accumulate unit.");
    }
}

fn describe(cited: Cited) -> String {
    match cited {
        Cited::Between { before, after } => {
            let percent = 100.0 * (after as f64 / before as f64 - 1.0);
            format!("{percent:+.1}% to {}", number::grouped(after))
        }
        Cited::Added { added } => format!("+{}", number::grouped(added)),
        Cited::Relative { percent } => format!("{percent:+}%"),
    }
}
