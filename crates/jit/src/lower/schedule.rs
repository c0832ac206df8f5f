//! Decides when each expression is computed, and when each place is written back to memory.

use super::write_back::{Write, writes};
use crate::expression::{Id, Node};
use crate::trace::{Place, Step, Trace};

pub enum Action<'a> {
    Compute(Id),
    /// Stores the final values of some places, so that no later exit has to.
    WriteBack(Write),
    Step(&'a Step),
    /// A step that a fast iteration leaves out.
    Omit(&'a Step),
}

/// Which version of a trace is being emitted. Only loops have a fast one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    Exact,
    /// An iteration that is known to take no side exit. Unless it `logs`, one entry is logged after
    /// the last iteration.
    Fast {
        logs: bool,
    },
}

impl Version {
    fn takes(self, step: &Step) -> bool {
        match (self, step) {
            (Self::Fast { logs }, Step::Log(_)) => logs,
            _ => self == Self::Exact || step.exit().is_none(),
        }
    }
}

pub struct Schedule<'a> {
    pub actions: Vec<Action<'a>>,
    /// For each place, the node of its value on entry, if anything needs that.
    pub inputs: [Option<Id>; Place::COUNT],
    /// For each node, whether it is a sum whose carry the main path needs.
    pub carries: Vec<bool>,
}

impl<'a> Schedule<'a> {
    /// Orders the work as the AVR does, which keeps few values live. A value that only a side exit
    /// needs is computed there, and a cheap one is computed at its use, into which it may fold.
    pub fn new(trace: &'a Trace, version: Version) -> Self {
        let graph = &trace.graph;
        let anywhere = trace.needed();
        let read = trace.inputs(&anywhere);
        let body = || trace.steps.iter().map(|(_, step)| step);

        // A loop stores a place on its main path only if an iteration or an exit expects it in
        // memory.
        let is_stored = |&(place, _): &(usize, Id)| {
            let is_stale_at = |step: &Step| {
                step.exit().is_some_and(|e| e.places[place].is_none() && e.is_live(place))
            };
            !trace.loops() || read[place].is_some() || body().any(is_stale_at)
        };
        let stored: Vec<_> = trace.end.changed().filter(is_stored).collect();
        let roots = body().filter(|step| version.takes(step)).flat_map(Step::operands);
        let roots = roots.chain(trace.end.target.operand());
        let roots = roots.chain(stored.iter().map(|&(_, value)| value));
        let on_path = graph.needed_by(roots.chain(trace.carried.iter().map(|c| c.next)));
        let needed = if version == Version::Exact { &anywhere } else { &on_path };
        let inputs = trace.inputs(needed);

        // A time is the number of nodes so far, and then the number of steps so far.
        let after = |id: Id| (id.index() + 1, 0);
        let mut timed = Vec::new();
        let mut carries = vec![false; graph.len()];
        for id in graph.ids().filter(|id| needed[id.index()]) {
            match graph[id] {
                Node::Carry(sum) => carries[sum.index()] = on_path[id.index()],
                Node::Load(_) => timed.push((after(id), Action::Compute(id))),
                Node::Sum(_) | Node::Product(..) | Node::Bitwise(..) | Node::Select(..)
                    if on_path[id.index()] =>
                {
                    timed.push((after(id), Action::Compute(id)));
                }
                _ => {}
            }
        }
        let steps = || trace.steps.iter().zip(1..).map(|((nodes, step), n)| ((*nodes, n), step));
        let action =
            |step| if version.takes(step) { Action::Step(step) } else { Action::Omit(step) };
        timed.extend(steps().map(|(time, step)| (time, action(step))));
        for write in writes(graph, &stored) {
            let settled = write.places.clone().flat_map(|place| {
                let last = trace.end.places[place];
                let differs = move |step: &Step| {
                    step.exit().is_some_and(|e| e.places[place] != last && e.is_live(place))
                };
                let exits = steps().filter(move |(_, step)| differs(step)).map(|(time, _)| time);
                exits.chain(last.into_iter().chain(inputs[place]).map(after))
            });
            timed.push((settled.max().unwrap_or_default(), Action::WriteBack(write)));
        }
        timed.sort_by_key(|&(time, _)| time);
        Self { actions: timed.into_iter().map(|(_, action)| action).collect(), inputs, carries }
    }
}
