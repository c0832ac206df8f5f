//! Shows what the JIT did, for `--engine-stats`.

use avrprof_report::engine::{EngineStats, Reason};
use strum::VariantArray;

use crate::doc::{Cell, Document, Fact, Table};
use crate::number::{counted, grouped, percent};

pub fn stats(stats: &EngineStats) -> Document {
    let (compiled, all) = (stats.compiled_cycles, stats.cycles());
    let mut document = Document::new("");
    let section = document.section("Engine");
    section.facts([
        Fact::new("traces compiled", grouped(stats.traces)),
        Fact::new("time compiling", format!("{:.1} ms", stats.compile_time.as_secs_f64() * 1e3)),
        Fact::new("cycles in compiled code", percent(compiled, all)).detail(grouped(compiled)),
    ]);
    let mut table = Table::new(["interpreted because", "cycles", "share"]);
    for &reason in Reason::VARIANTS.iter().filter(|&&reason| stats.interpreted(reason) > 0) {
        let cycles = stats.interpreted(reason);
        table.row([reason.to_string().into(), cycles.into(), Cell::percent(cycles, all)]);
    }
    section.table(table);
    if stats.flushes > 0 {
        section.remark(format!("All traces were discarded {}.", counted(stats.flushes, "time")));
    }
    if let Some(obstacle) = stats.obstacle {
        section.remark(format!("The JIT could not compile: {obstacle}."));
    } else if all == 0 {
        section.remark("No JIT ran, so any cycles were interpreted.");
    }
    document
}
