//! When each expression is computed, and when each place is written back.

use crate::expression::{Graph, Id, Node};
use crate::trace::{Exit, Place, Step, Target, Trace};

pub enum Action<'a> {
    Compute(Id),
    /// Writes a place's last value, which every later exit then shares.
    WriteBack(usize, Id),
    Step(&'a Step),
}

pub struct Schedule<'a> {
    pub actions: Vec<Action<'a>>,
    /// For each place, the node of its value on entry, if anything needs that.
    pub inputs: [Option<Id>; Place::COUNT],
    /// For each node, whether it is a sum whose carry the main path needs.
    pub carries: Vec<bool>,
}

fn computed(target: Target) -> Option<Id> {
    match target {
        Target::Computed(id) => Some(id),
        _ => None,
    }
}

fn needed_by_exit(exit: &Exit) -> impl Iterator<Item = Id> {
    exit.places.iter().flatten().copied().chain(computed(exit.target))
}

fn needed_by_step(step: &Step) -> Vec<Id> {
    match *step {
        Step::Store { address, value } => vec![address.base, value],
        Step::Log { to, sp, lowest_sp, .. } => {
            [sp, lowest_sp].into_iter().chain(computed(to)).collect()
        }
        Step::Guards { ref guards, .. } => {
            guards.iter().filter_map(|guard| guard.operand()).collect()
        }
        Step::Branch { condition, .. } => vec![condition],
    }
}

/// For each node, whether one of `roots` needs it.
fn reachable(graph: &Graph, roots: impl Iterator<Item = Id>) -> Vec<bool> {
    let mut needed = vec![false; graph.len()];
    roots.for_each(|id| needed[id.index()] = true);
    for id in graph.ids().rev() {
        if needed[id.index()] {
            graph[id].operands().for_each(|operand| needed[operand.index()] = true);
        }
    }
    needed
}

impl<'a> Schedule<'a> {
    /// Work is done in the AVR's order, which keeps few values alive. What only an exit needs is
    /// left to that exit, and what is cheap or may fold into its user waits for that user.
    pub fn new(trace: &'a Trace) -> Self {
        let graph = &trace.graph;
        let steps = || trace.steps.iter().flat_map(|(_, step)| needed_by_step(step));
        let on_path = reachable(graph, steps().chain(needed_by_exit(&trace.end)));
        let anywhere = reachable(graph, steps().chain(trace.exits().flat_map(needed_by_exit)));

        // Sorted by the number of nodes so far, then by the number of steps so far.
        let mut timed = Vec::new();
        let mut inputs = [None; _];
        let mut carries = vec![false; graph.len()];
        for id in graph.ids().filter(|id| anywhere[id.index()]) {
            match graph[id] {
                Node::Input(place) => inputs[place] = Some(id),
                Node::Carry(sum) => carries[sum.index()] = on_path[id.index()],
                Node::Load(_) => timed.push(((id.index() + 1, 0), Action::Compute(id))),
                Node::Sum(_) | Node::Product(..) | Node::Bitwise(..) if on_path[id.index()] => {
                    timed.push(((id.index() + 1, 0), Action::Compute(id)));
                }
                _ => {}
            }
        }
        let steps = || trace.steps.iter().zip(1..).map(|((nodes, step), n)| ((*nodes, n), step));
        timed.extend(steps().map(|(time, step)| (time, Action::Step(step))));
        for (place, &last) in trace.end.places.iter().enumerate() {
            let Some(value) = last else { continue };
            let differs = |step: &Step| step.exit().is_some_and(|exit| exit.places[place] != last);
            let after_exits = steps().filter(|(_, step)| differs(step)).map(|(time, _)| time).max();
            let known = (value.max(inputs[place].unwrap_or(value)).index() + 1, 0);
            timed.push((known.max(after_exits.unwrap_or(known)), Action::WriteBack(place, value)));
        }
        timed.sort_by_key(|&(time, _)| time);
        Self { actions: timed.into_iter().map(|(_, action)| action).collect(), inputs, carries }
    }
}
