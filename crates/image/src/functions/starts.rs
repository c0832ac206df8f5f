//! Decides where each range of the function table starts.

use std::collections::BTreeMap;

use avrprof_isa::ByteAddress;
use rustc_hash::FxHashSet;

use super::layout::Layout;
use super::scan::{Edge, Findings, scan};
use super::table::Content;
use crate::{Binding, SymbolKind};

pub(super) type Starts = BTreeMap<u32, Content>;

pub(super) fn find(layout: &Layout<'_>, entries: &[ByteAddress], splits: &[ByteAddress]) -> Starts {
    let entries: Vec<_> = entries.iter().map(|entry| entry.0 & !1).collect();
    let found = scan(layout, &entries);

    let mut starts = declared(layout);
    let called = found.calls.iter().filter(|call| enters_a_function(layout, call));
    let reached = called.map(|call| call.to).chain(layout.vectors.iter().copied());
    starts.extend(reached.filter(|&to| layout.is_code(to)).map(|to| (to, Content::Code)));
    join_cut_functions(layout, &found, &mut starts);
    starts.extend(entries.iter().map(|&entry| (entry, Content::Code)));
    let tail_called = tail_called(layout, &found, &starts);
    starts.extend(tail_called.into_iter().map(|start| (start, Content::Code)));
    let splits =
        splits.iter().map(|split| split.0 & !1).filter(|split| !layout.trampolines.contains(split));
    starts.extend(splits.map(|split| (split, Content::Code)));
    starts.split_off(&layout.end());
    starts
}

/// The starts that symbols and sections give, and those of the gaps that they leave.
fn declared(layout: &Layout<'_>) -> Starts {
    let mut edges = vec![0, layout.vectors_end()];
    if !layout.trampolines.is_empty() {
        edges.extend([layout.trampolines.start, layout.trampolines.end]);
    }
    edges.extend(layout.code.iter().flat_map(|range| [range.start, range.end]));
    // Some of avr-libc's sizes run on into the next function.
    let ends = layout.sized.iter().map(|function| function.end);
    edges.extend(ends.filter(|&end| layout.sized_around(end).is_none()));

    let content = |address| if layout.is_code(address) { Content::Code } else { Content::Data };
    let mut starts: Starts = edges.into_iter().map(|edge| (edge, content(edge))).collect();
    for (&address, &index) in &layout.best {
        let symbol = &layout.symbols[index];
        let stands_alone =
            symbol.binding != Binding::Local && layout.sized_around(address).is_none();
        match symbol.kind {
            SymbolKind::Function => starts.insert(address, Content::Code),
            SymbolKind::Object => starts.insert(address, Content::Data),
            _ if symbol.size > 0 || stands_alone => starts.insert(address, content(address)),
            _ => None,
        };
    }
    starts
}

/// A function that states its size keeps the subroutines that only it calls.
fn enters_a_function(layout: &Layout<'_>, call: &Edge) -> bool {
    !layout.sized_around(call.to).is_some_and(|function| function.contains(&call.from))
}

/// Some of avr-libc's sizes end in the middle of the code of a second entry. The rest of that
/// code is no function of its own.
fn join_cut_functions(layout: &Layout<'_>, found: &Findings, starts: &mut Starts) {
    let called: FxHashSet<_> = found.calls.iter().map(|call| call.to).collect();
    for function in &layout.sized {
        let has_second_entry = starts.range(function.clone()).nth(1).is_some();
        let runs_on =
            layout.is_code(function.end) && found.breaks.binary_search(&function.end).is_err();
        let is_entry = called.contains(&function.end) || layout.symbol_at(function.end).is_some();
        if has_second_entry && runs_on && !is_entry {
            starts.remove(&function.end);
        }
    }
}

/// Code that nothing calls but another function jumps to, where the range around it has no name.
fn tail_called(layout: &Layout<'_>, found: &Findings, starts: &Starts) -> Vec<u32> {
    let start_of = |address: u32| starts.range(..=address).next_back().map(|(&start, _)| start);
    let entry = |jump: &Edge| {
        let start = start_of(jump.to).filter(|&start| Some(start) != start_of(jump.from))?;
        if !layout.is_code(jump.to) || layout.symbol_at(start).is_some() {
            return None;
        }
        // Shared prologues are entered part of the way in, so go back to where the run begins.
        let earlier = &found.breaks[..found.breaks.partition_point(|&at| at <= jump.to)];
        earlier.last().copied().filter(|&run| run > start)
    };
    found.jumps.iter().filter_map(entry).collect()
}
