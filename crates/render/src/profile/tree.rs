//! Walks the call tree, without recursion, and writes it as folded stacks.

use std::cmp::Reverse;
use std::io::{self, Write};

use avrprof_report::{CallNode, Report};

use crate::escape;

/// The name of the time asleep, in formats that know only functions.
pub(super) const ASLEEP: &str = "(asleep)";
/// The callees of a chain this long count in their caller, which bounds the output.
const LONGEST_CHAIN_BYTES: usize = 8192;

/// A node, as met on the way down.
pub(super) struct Visit<'a> {
    pub node: &'a CallNode,
    pub depth: usize,
    /// The cycles of all that is drawn to its left.
    pub start: u64,
    /// Whether it is its parent's last child.
    pub last: bool,
}

/// The `limit` nodes with the most cycles, depth first, and the heavier sibling first.
pub(super) fn walk(nodes: &[CallNode], limit: usize) -> Vec<Visit<'_>> {
    let mut heaviest: Vec<usize> = (0..nodes.len()).collect();
    heaviest.sort_by_key(|&index| Reverse(nodes[index].total_cycles));
    let (mut roots, mut children) = (Vec::new(), vec![Vec::new(); nodes.len()]);
    for &index in heaviest.iter().take(limit) {
        match nodes[index].parent.map(|parent| parent as usize).filter(|&parent| parent < index) {
            Some(parent) => children[parent].push(index),
            None => roots.push(index),
        }
    }

    let siblings = |indices: &[usize], depth: usize, mut start: u64| {
        let mut visits = Vec::new();
        for &index in indices {
            let (node, last) = (&nodes[index], indices.last() == Some(&index));
            visits.push((index, Visit { node, depth, start, last }));
            start = start.saturating_add(node.total_cycles);
        }
        visits.into_iter().rev()
    };
    let (mut pending, mut visits) = (Vec::from_iter(siblings(&roots, 0, 0)), Vec::new());
    while let Some((index, visit)) = pending.pop() {
        pending.extend(siblings(&children[index], visit.depth + 1, visit.start));
        visits.push(visit);
    }
    visits
}

/// `main;f;g 120` for each chain of calls, with its self cycles. A report that has a focus keeps
/// the chains through those functions.
pub(super) fn folded(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let is_whole = report.focus.is_empty();
    let mut write = |(chain, cycles): (String, u64)| match cycles {
        0 => Ok(()),
        _ => writeln!(out, "{chain} {cycles}"),
    };
    // The line that is not written yet, as the callees of a chain that is cut off add to it.
    let mut line = (ASLEEP.to_owned(), if is_whole { report.sleep_cycles } else { 0 });
    // The depth of the outermost function of the chain that is in focus.
    let mut focus = None;
    // The chain so far, and its length at each depth.
    let (mut chain, mut lengths) = (String::new(), Vec::new());
    for visit in walk(&report.call_tree.nodes, usize::MAX) {
        lengths.truncate(visit.depth);
        chain.truncate(lengths.last().copied().unwrap_or(0));
        if chain.len() < LONGEST_CHAIN_BYTES {
            chain += if visit.depth > 0 { ";" } else { "" };
            chain += &escape::folded(&escape::shortened(&visit.node.function, 1024));
        }
        lengths.push(chain.len());
        let here =
            || report.focus.iter().any(|name| visit.node.function == *name).then_some(visit.depth);
        focus = focus.filter(|&depth| depth < visit.depth).or_else(here);
        if is_whole || focus.is_some() {
            if line.0 != chain {
                write(std::mem::replace(&mut line, (chain.clone(), 0)))?;
            }
            line.1 = line.1.saturating_add(visit.node.self_cycles);
        }
    }
    write(line)
}
