//! The handlers, and how many of them can be on the stack at once.

use avrprof_isa::{CpuVersion, WordAddress};

use crate::analysis::Analysis;
use crate::finding::Finding;
use crate::summary::Id;

#[derive(Clone, Copy)]
pub struct Handler {
    pub vector: usize,
    /// The summary from its vector on.
    pub id: Id,
    /// Where the vector leads.
    pub start: WordAddress,
}

/// One for each vector in the program's table.
pub fn handlers(analysis: &mut Analysis) -> Vec<Handler> {
    let (code, part) = (analysis.code, analysis.code.config.part);
    let table = code.function(code.reset).filter(|table| table.name == "__vectors");
    let end = table.map_or(code.flash.filled().len() as u32, |table| table.end.0);
    let vectors = (1..part.vectors.len())
        .map(|it| (it, code.reset.offset(it as i32 * part.vector_words as i32)));
    let vectors = vectors.filter(|(_, at)| at.byte().0 < end);
    let handler = |(vector, at)| Handler {
        vector,
        id: analysis.vector(at),
        start: code.behind_stub(code.behind_stub(at)),
    };
    vectors.map(handler).collect()
}

/// The handlers that are under way when the stack is deepest, each with how many of its entries.
pub fn worst_nesting(analysis: &mut Analysis, handlers: &[Handler]) -> Vec<(Handler, u32)> {
    let code = analysis.code;
    let mut handlers = handlers.to_vec();
    handlers.sort_by_key(|it| std::cmp::Reverse(analysis.summaries[it.id].deepest.bytes));
    // The default handler starts the program again, with an empty stack.
    let is_real = |it: &Handler| it.start != code.reset;
    if code.core.version.has_interrupt_levels() {
        // Each level has one handler under way, and the first vector cannot be masked.
        let levels = if code.core.version == CpuVersion::Avrxm { 3 } else { 2 };
        let (first, others): (Vec<_>, _) =
            handlers.into_iter().filter(is_real).partition(|it| it.vector == 1);
        return others.into_iter().take(levels).chain(first).map(|it| (it, 1)).collect();
    }
    let (mut nested, mut last) = (Vec::<(Handler, u32)>::new(), None);
    for handler in handlers.into_iter().filter(is_real) {
        let summary = &mut analysis.summaries[handler.id];
        let Some(opens) = summary.opens else {
            last = last.or(Some((handler, 1)));
            continue;
        };
        let entries = code.answers.recursion.get(&code.start(handler.start));
        if entries.is_none() {
            // That leaves the handler's own bounds as they are.
            summary.findings.insert((opens, Finding::Nesting(handler.start)));
        }
        if !nested.iter().any(|(other, _)| other.start == handler.start) {
            nested.push((handler, entries.map_or(1, |&entries| entries as u32)));
        }
    }
    nested.into_iter().chain(last).collect()
}
