//! The figures that follow from the machine's call tree.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::successors;
use std::mem::take;

use avrprof_image::{Functions, Image};
use avrprof_isa::{ByteAddress, Flow};
use avrprof_report::{CallNode, CallTree, Edge, Function, Name, Report, StackFrame};
use avrprof_sim::calls::{self, CallProfile};
use avrprof_sim::program::Program;
use avrprof_sim::{Executed, Profile};
use rustc_hash::FxHashMap;

use super::code::times_taken;

/// Stands in the deepest stack for the calls that the tree had no room for.
const OUTER_CALLS: &str = "(outer calls)";

/// The addresses that the run called, other than the subroutines of a function that states its size.
pub(super) fn entries(image: &Image, profile: &CallProfile) -> Vec<ByteAddress> {
    let function = |node: &calls::CallNode| image.functions().at(node.entry.byte());
    let is_subroutine = |node: &calls::CallNode| {
        let symbol = function(node).and_then(|function| function.symbol);
        symbol.is_some_and(|index| image.symbols()[index].size > 0)
            && node.parent.is_none_or(|parent| function(&profile.nodes[parent]) == function(node))
    };
    let called = profile.nodes.iter().filter(|node| !is_subroutine(node));
    called.map(|node| node.entry.byte()).collect()
}

/// The machine's nodes, each with its index in the function table.
struct Nodes<'a> {
    table: &'a Functions,
    names: &'a [Name],
    nodes: &'a [calls::CallNode],
    functions: Vec<usize>,
}

/// `names` and `report.functions` have an entry for each range of `table`, with self cycles counted.
pub(super) fn count(
    report: &mut Report,
    table: &Functions,
    names: &[Name],
    program: &Program,
    profile: &Profile,
) {
    let nodes = &profile.calls.nodes[..];
    let index = |node: &calls::CallNode| table.index_at(node.entry.byte()).unwrap_or_default();
    let nodes = Nodes { table, names, nodes, functions: nodes.iter().map(index).collect() };
    nodes.count_functions(&mut report.functions);
    report.edges = nodes.edges(&Sites::new(table, program, &profile.executed));
    report.call_tree = CallTree { nodes: nodes.tree(), truncated: profile.calls.truncated };
    report.deepest_stack = nodes.deepest_stack(&profile.calls);
}

impl Nodes<'_> {
    fn name(&self, node: usize) -> Name {
        self.names[self.functions[node]].clone()
    }

    /// Whether `node` is a function's call of a subroutine inside itself, which counts as no call.
    fn is_internal(&self, node: usize) -> bool {
        let (function, calls::CallNode { entry, parent, .. }) =
            (self.functions[node], &self.nodes[node]);
        self.table[function].start != entry.byte()
            && parent.is_none_or(|parent| self.functions[parent] == function)
    }

    fn calls(&self) -> impl Iterator<Item = (usize, &calls::CallNode)> {
        self.nodes
            .iter()
            .enumerate()
            .filter(|(index, node)| node.calls > 0 && !self.is_internal(*index))
    }

    fn count_functions(&self, functions: &mut [Function]) {
        let mut fastest = vec![None::<u64>; functions.len()];
        for (index, node) in self.calls() {
            let function = &mut functions[self.functions[index]];
            function.calls += node.calls;
            function.unfinished_calls += u64::from(node.unfinished.is_some());
            function.total_cycles += node.total_cycles;
            function.stack_bytes = function.stack_bytes.max(node.stack_bytes);
            let slowest = node.finished.map(|(_, slowest)| slowest).max(node.unfinished);
            function.max_cycles = function.max_cycles.max(slowest.unwrap_or(0));
            if let Some((cycles, _)) = node.finished {
                let fastest = &mut fastest[self.functions[index]];
                *fastest = Some(fastest.map_or(cycles, |other| other.min(cycles)));
            }
        }
        for (function, fastest) in functions.iter_mut().zip(fastest) {
            // A call that the end of the run cut short is the fastest only if none finished.
            function.min_cycles = fastest.unwrap_or(function.max_cycles);
            // The machine sees no jump into a function that only the run itself revealed.
            function.total_cycles = function.total_cycles.max(function.self_cycles);
        }
    }

    fn edges(&self, sites: &Sites) -> Vec<Edge> {
        let mut edges = BTreeMap::new();
        for (index, node) in self.calls() {
            let Some(parent) = node.parent else { continue };
            let (caller, callee) = (self.functions[parent], self.functions[index]);
            let address = sites.find(caller, callee).unwrap_or(self.table[caller].start).0;
            let edge = edges.entry((address, callee)).or_insert_with(|| Edge {
                caller: self.name(parent),
                callee: self.name(index),
                address,
                ..Edge::default()
            });
            edge.calls += node.calls;
            edge.cycles += node.total_cycles;
        }
        edges.into_values().collect()
    }

    fn tree(&self) -> Vec<CallNode> {
        let mut tree: Vec<CallNode> = Vec::new();
        let mut children = FxHashMap::default();
        // Where each of the machine's nodes went. Stand-ins, and all below them, go nowhere.
        let mut placed: Vec<Option<usize>> = Vec::with_capacity(self.nodes.len());
        for (index, node) in self.nodes.iter().enumerate() {
            let parent = node.parent.and_then(|parent| placed[parent]);
            if node.calls == 0 || node.parent.is_some() && parent.is_none() {
                placed.push(None);
                continue;
            }
            let ancestor = node.folded_into.and_then(|ancestor| placed[ancestor]);
            let merged = ancestor.or(parent.filter(|_| self.is_internal(index)));
            let place = merged.unwrap_or_else(|| {
                *children.entry((parent, self.functions[index])).or_insert_with(|| {
                    let parent = parent.map(|parent| parent as u32);
                    tree.push(CallNode {
                        function: self.name(index),
                        parent,
                        ..CallNode::default()
                    });
                    tree.len() - 1
                })
            });
            let is_cut_off = node.folded_into.is_some() && ancestor.is_none();
            tree[place].self_cycles +=
                if is_cut_off { node.total_cycles } else { node.self_cycles };
            tree[place].calls += if self.is_internal(index) { 0 } else { node.calls };
            placed.push(Some(place));
        }
        for index in (0..tree.len()).rev() {
            tree[index].total_cycles += tree[index].self_cycles;
            if let Some(parent) = tree[index].parent {
                tree[parent as usize].total_cycles += tree[index].total_cycles;
            }
        }
        tree
    }

    fn deepest_stack(&self, profile: &CallProfile) -> Vec<StackFrame> {
        let outside: u32 = profile.interrupted.iter().map(|&(_, bytes)| bytes).sum();
        let room = profile.stack_bytes.saturating_sub(outside);
        let mut frames = Vec::new();
        let mut inside = 0;
        let chain = successors(profile.deepest, |&node| self.nodes[node].parent);
        for node in chain.filter(|&node| !self.is_internal(node)) {
            let used = self.nodes[node].stack_bytes.max(inside).min(room);
            frames.push(StackFrame { function: self.name(node), bytes: used - inside });
            inside = used;
        }
        if inside < room {
            frames
                .push(StackFrame { function: OUTER_CALLS.to_owned().into(), bytes: room - inside });
        }
        // A subroutine's bytes go to the function that it is part of.
        let mut bytes = 0;
        for &(node, own) in profile.interrupted.iter().rev() {
            bytes += own;
            if !self.is_internal(node) || self.nodes[node].parent.is_none() {
                frames.push(StackFrame { function: self.name(node), bytes: take(&mut bytes) });
            }
        }
        frames.reverse();
        frames
    }
}

/// The busiest instruction by which each function reached each other one. A callee of `None`
/// stands for any that the function reached through a pointer, or by running off its own end.
struct Sites(FxHashMap<(usize, Option<usize>), (u64, Reverse<ByteAddress>)>);

impl Sites {
    fn new(table: &Functions, program: &Program, executed: &[Executed]) -> Self {
        let mut sites = FxHashMap::default();
        for site in executed.iter().filter(|site| !site.instruction.reserves_stack()) {
            let (address, flow) = (site.address.byte(), site.instruction.flow());
            let Some(caller) = table.index_at(address).filter(|_| flow != Flow::Next) else {
                continue;
            };
            let target =
                site.instruction.target(site.address).map(|to| program.flash.wrap(to).byte());
            let callee = target.and_then(|target| table.index_at(target));
            if flow == Flow::Call || flow != Flow::Skip && callee != Some(caller) {
                let times = if flow == Flow::Return { 0 } else { times_taken(site) };
                let best = sites.entry((caller, callee)).or_insert((times, Reverse(address)));
                *best = (times, Reverse(address)).max(*best);
            }
        }
        Self(sites)
    }

    fn find(&self, caller: usize, callee: usize) -> Option<ByteAddress> {
        let site = self.0.get(&(caller, Some(callee))).or_else(|| self.0.get(&(caller, None)));
        site.map(|&(_, Reverse(address))| address)
    }
}
