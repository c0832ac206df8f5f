//! Chains of calls: the flame graph, the call tree and the deepest stack.

use super::tree;
use super::view::{REPEATED_NAME_COLUMNS, View, sum};
use crate::doc::{Cell, Document, Table, Tone};
use crate::plot::{Flame, Frame};
use crate::{Format, escape, number};

const MOST_FRAMES: usize = 1000;
const DEEPEST_FRAME: usize = 64;
/// Deeper nodes are indented no further.
const DEEPEST_INDENT: usize = 16;

pub(super) fn flame(document: &mut Document, view: &View) {
    let nodes = &view.report.call_tree.nodes;
    if !view.format.draws() || nodes.len() < 2 {
        return;
    }
    let mut visits = tree::walk(nodes, MOST_FRAMES);
    visits.retain(|visit| visit.depth < DEEPEST_FRAME);
    let cycles = sum(visits.iter().filter(|v| v.depth == 0).map(|root| root.node.total_cycles));
    let frames = visits.iter().map(|visit| Frame {
        name: escape::shortened(&escape::visible(&visit.node.function), REPEATED_NAME_COLUMNS)
            .into_owned(),
        depth: visit.depth,
        start: visit.start,
        cycles: visit.node.total_cycles,
        calls: visit.node.calls,
        link: view.link(&visit.node.function, None),
    });
    document.section("Flame graph").flame(Flame { frames: frames.collect(), cycles });
}

pub(super) fn tree(document: &mut Document, view: &View) {
    let nodes = &view.report.call_tree.nodes;
    if nodes.len() < 2 {
        return;
    }
    let visits = tree::walk(nodes, view.options.top.saturating_mul(2));
    let mut table = Table::new(["function", "calls", "self", "total", "%", ""]);
    // For each ancestor below a root, whether it was a last child.
    let mut lasts: Vec<bool> = Vec::new();
    for visit in &visits {
        lasts.truncate(visit.depth.saturating_sub(1));
        let trunks = lasts.iter().take(DEEPEST_INDENT).map(|&last| if last { "  " } else { "│ " });
        let mut branch: String = trunks.collect();
        if visit.depth > 0 {
            branch += if visit.last { "└ " } else { "├ " };
            lasts.push(visit.last);
        }
        let node = visit.node;
        let name = Cell::code(view.repeated(&node.function, visits.len()));
        table.row([
            Cell { branch, link: view.link(&node.function, None), ..name },
            node.calls.into(),
            node.self_cycles.into(),
            node.total_cycles.into(),
            Cell::percent(node.total_cycles, view.awake_cycles()),
            Cell::bar(node.total_cycles, view.awake_cycles()),
        ]);
    }
    let section = document.section("Call tree").table(table);
    view.omitted(section, nodes.len() - visits.len(), "chain");
    if view.report.call_tree.truncated {
        section.remark("There were too many chains to keep apart: some count in their callers.");
    }
}

pub(super) fn deepest_stack(document: &mut Document, view: &View) {
    let chain = &view.report.deepest_stack;
    if chain.len() < 2 {
        return;
    }
    let whole = sum(chain.iter().map(|frame| frame.bytes.into()));
    let runs: Vec<_> = chain.chunk_by(|a, b| a.function == b.function).collect();
    let shown = view.options.top.saturating_mul(if view.format == Format::Html { 20 } else { 2 });
    let mut table = Table::new(["function", "", "bytes", "so far", ""]);
    let mut depth: u64 = 0;
    for run in runs.iter().take(shown) {
        let bytes = sum(run.iter().map(|frame| frame.bytes.into()));
        depth = depth.saturating_add(bytes);
        let nested = if run.len() > 1 { "recursive" } else { "" };
        table.row([
            view.function_cell(&run[0].function),
            Cell::from(nested).tone(Tone::Dim),
            bytes.into(),
            depth.into(),
            Cell::bar(depth, whole).tone(Tone::Hue(5)),
        ]);
    }
    let title = format!("Deepest stack, {}", number::bytes(view.report.stack_bytes));
    view.omitted(document.section(&title).table(table), runs.len().saturating_sub(shown), "call");
}
