//! Where the two sides of a branch are sure to meet: its immediate post-dominator.

use avrprof_isa::WordAddress;
use avrprof_run::flow::Edges;
use avrprof_sim::Flash;
use petgraph::algo::dominators;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// An instruction, or `None` for leaving the function.
type Node = Option<WordAddress>;

#[derive(Default)]
pub struct Joins(FxHashMap<WordAddress, Node>);

impl Joins {
    /// `None` if the sides of the branch at `pc` do not meet before the function returns.
    pub fn of(&mut self, flash: &Flash, pc: WordAddress) -> Node {
        if !self.0.contains_key(&pc) {
            self.analyse(flash, pc);
        }
        self.0[&pc]
    }

    /// Settles every instruction that can follow `start` without a return.
    fn analyse(&mut self, flash: &Flash, start: WordAddress) {
        // The edges point backwards, so that dominators of this graph are post-dominators.
        let mut graph = DiGraphMap::<Node, (), FxBuildHasher>::default();
        graph.add_node(None);
        let mut pending = vec![start];
        while let Some(pc) = pending.pop() {
            for next in successors(flash, pc) {
                pending.extend(next.filter(|_| !graph.contains_node(next)));
                graph.add_edge(next, Some(pc), ());
            }
        }
        let found = dominators::simple_fast(&graph, None);
        for pc in graph.nodes().flatten() {
            self.0.insert(pc, found.immediate_dominator(Some(pc)).flatten());
        }
    }
}

/// A call is taken to return, and an indirect jump to leave the function.
fn successors(flash: &Flash, pc: WordAddress) -> Vec<Node> {
    let instruction = flash.instruction(pc).filter(|_| pc.byte().index() < flash.filled().len());
    let Some(instruction) = instruction else { return vec![None] };
    match Edges::of(flash, pc, &instruction) {
        Edges { next: None, taken, .. } => vec![taken],
        Edges { next, taken: None, .. } => vec![next],
        Edges { next, taken, .. } => vec![next, taken],
    }
}
