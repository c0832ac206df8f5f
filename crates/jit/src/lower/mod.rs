//! Translates a trace to the statements of the backend.
//!
//! `schedule` orders the work, `values` emits expressions, `exits` emits guards and exits, and
//! `write_back` and `log` emit the stores to the machine's state and the call log. `loops` and
//! `fast_loop` handle a trace that ends at its own head.
//!
//! Traces chain by jumps through the dispatch table, and the machine's state is in memory between
//! them. They share a budget of cycles: each checks on entry that its longest path fits, and subtracts
//! what it has used when it leaves or starts again.

mod computed;
mod exits;
mod fast_loop;
mod log;
mod loops;
mod lowering;
mod schedule;
mod values;
mod write_back;

use std::mem::offset_of;

use avrprof_sim::State;
use computed::Computed;
use lowering::Lowering;
use schedule::{Action, Schedule, Version};

use crate::backend::{Binary, Function};
use crate::layout::Layout;
use crate::trace::{Exit, Step, Trace};

/// The runtime gives the numbers of the trace's first counter and call summary.
pub fn lower(
    trace: &Trace,
    layout: Layout,
    first_counter: usize,
    first_summary: usize,
) -> Function {
    let mut function = Function::default();
    let head = function.label();
    function.start_loop(head, &[]);
    let mut lowering = Lowering {
        function,
        trace,
        graph: &trace.graph,
        layout,
        computed: Computed::new(trace.graph.len()),
        carries: vec![false; trace.graph.len()],
        head,
        written: [None; _],
        logged: 0,
        counter: first_counter,
        first_summary,
    };
    if trace.loops() {
        lowering.lower_loop();
    } else {
        lowering.check_entry();
        lowering.follow(Schedule::new(trace, Version::Exact));
        lowering.leave(&trace.end);
    }
    lowering.function
}

impl Lowering<'_> {
    fn check_entry(&mut self) {
        let failed = self.cold_block();
        self.check_budget(0, failed);
        self.check(&self.trace.guards, failed);
        self.fill_cold_block(failed, &Exit::at_entry(self.trace.head));
    }

    /// Emits the main path in the order of `schedule`.
    fn follow(&mut self, schedule: Schedule<'_>) {
        let Schedule { actions, inputs, carries } = schedule;
        (self.carries, self.written, self.logged) = (carries, [None; _], 0);
        for action in actions {
            match action {
                Action::Compute(id) => _ = self.unmasked(id),
                Action::WriteBack(write) => {
                    for place in write.places.clone() {
                        inputs[place].map(|input| self.unmasked(input));
                        self.written[place] = self.trace.end.places[place];
                    }
                    self.write_back(&[write]);
                }
                Action::Step(step) => self.step(step),
                Action::Omit(step) => self.counter += usize::from(step.exit().is_some()),
            }
        }
    }

    fn step(&mut self, step: &Step) {
        match *step {
            Step::Store { address, value } => {
                let value = self.low(value, 8);
                let byte = self.indexed(offset_of!(State, data), address);
                self.function.store(8, byte, value);
            }
            Step::Log(ref transfer) => self.log(transfer, None),
            Step::Guards { ref guards, ref exit } => {
                let failed = self.cold_block();
                self.check(guards, failed);
                self.fill_cold_block(failed, exit);
                self.counter += 1;
            }
            Step::IfConversion { condition, saved_cycles, .. } => {
                let taken = self.masked(condition);
                self.count(self.counter, taken);
                self.counter += 1;
                let saved = self.function.with_constant(Binary::Multiply, taken, saved_cycles);
                self.function.add_to_budget(saved);
            }
            Step::Branch { condition, when, ref exit } => {
                let leaves = self.test(condition).gives(when);
                let cold_block = self.cold_block();
                self.function.branch(leaves, cold_block.label);
                self.fill_cold_block(cold_block, exit);
                self.counter += 1;
            }
        }
    }
}
