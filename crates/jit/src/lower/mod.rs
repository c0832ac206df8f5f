//! Translates a trace to a Cranelift function.
//!
//! `schedule` orders the work, `values` emits expressions, `exits` emits guards and exits, and
//! `write_back` and `log` emit the stores to the machine's state and the call log. `loops` and
//! `fast_loop` handle a trace that ends at its own head.
//!
//! Traces chain by tail calls through the dispatch table, and the machine's state is in memory between
//! them. They share a budget of cycles: each checks on entry that its longest path fits, and subtracts
//! what it has used when it leaves.

mod computed;
mod exits;
mod fast_loop;
mod log;
mod loops;
mod lowering;
mod schedule;
pub mod stubs;
mod values;
mod write_back;

use std::mem::offset_of;

use avrprof_sim::State;
use computed::Computed;
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::{Function, InstBuilder};
use cranelift_codegen::isa::CallConv;
use lowering::Lowering;
use schedule::{Action, Schedule, Version};
use stubs::{begin, signature};

use crate::layout::Layout;
use crate::trace::{Exit, Job, Step};

pub fn lower(job: &Job, layout: Layout, function: &mut Function) {
    let Job { ref trace, first_counter, first_summary } = *job;
    let (cursor, [state, shared, _]) = begin(function, CallConv::Tail);
    let mut lowering = Lowering {
        chain: cursor.func.import_signature(signature(CallConv::Tail)),
        head: cursor.func.dfg.make_block(),
        cursor,
        trace,
        graph: &trace.graph,
        layout,
        computed: Computed::new(trace.graph.len()),
        carries: vec![false; trace.graph.len()],
        state,
        shared,
        budget: None,
        written: [None; _],
        logged: 0,
        counter: first_counter,
        first_summary,
    };
    lowering.cursor.ins().jump(lowering.head, &[]);
    lowering.cursor.insert_block(lowering.head);
    if trace.loops() {
        lowering.lower_loop();
    } else {
        lowering.check_entry();
        lowering.follow(Schedule::new(trace, Version::Exact));
        lowering.leave(&trace.end);
    }
}

impl Lowering<'_> {
    fn check_entry(&mut self) {
        let failed = self.cold_block();
        self.check_budget(failed);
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
                let (pointer, offset) = self.indexed(offset_of!(State, data), address);
                self.store(8, value, pointer, offset);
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
                let saved = match saved_cycles {
                    0 => return,
                    1 => taken,
                    cycles => self.cursor.ins().imul_imm_u(taken, i64::from(cycles)),
                };
                let budget = self.budget();
                self.budget = Some(self.cursor.ins().iadd(budget, saved));
            }
            Step::Branch { condition, when, ref exit } => {
                let cold_block = self.branch(condition, when, Self::cold_block);
                self.fill_cold_block(cold_block, exit);
                self.counter += 1;
            }
        }
    }
}
