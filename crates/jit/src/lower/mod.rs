//! A trace to a Cranelift function.
//!
//! Traces chain by tail calls through the table of entries, with the machine's state in memory
//! between them. Each takes the arguments of [`signature`].

mod exits;
mod laps;
mod log;
mod lookahead;
mod schedule;
pub mod stubs;
mod values;
mod write_back;

use std::mem::offset_of;

use avrprof_sim::State;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Block, Function, InstBuilder, SigRef, Signature, Value};
use cranelift_codegen::isa::CallConv;

use crate::compiler::Job;
use crate::expression::Graph;
use crate::layout::Layout;
use crate::trace::{Exit, Places, Step, Trace};
use schedule::{Action, Pace, Schedule};
use values::Computed;

/// The state, the shared block, and the program counter.
const ARGUMENTS: usize = 3;

fn signature(convention: CallConv) -> Signature {
    Signature { params: vec![AbiParam::new(I64); ARGUMENTS], ..Signature::new(convention) }
}

/// Starts `function` with a block that receives its arguments.
fn begin(function: &mut Function, convention: CallConv) -> (FuncCursor<'_>, [Value; ARGUMENTS]) {
    function.signature = signature(convention);
    let entry = function.dfg.make_block();
    let arguments = std::array::from_fn(|_| function.dfg.append_block_param(entry, I64));
    let mut cursor = FuncCursor::new(function);
    cursor.insert_block(entry);
    (cursor, arguments)
}

struct Lowering<'a> {
    cursor: FuncCursor<'a>,
    trace: &'a Trace,
    graph: &'a Graph,
    layout: Layout,
    computed: Computed,
    /// That of the [`Schedule`] being followed.
    carries: Vec<bool>,
    state: Value,
    shared: Value,
    /// `None` while it is in the shared block, which leaves a host register free.
    budget: Option<Value>,
    chain: SigRef,
    /// The trace's start, which its own exits reach without a call.
    head: Block,
    /// What the state in memory holds.
    written: Places,
    /// How many bytes have been written past the end of the log.
    logged: i32,
    /// The counter of the next exit or detour.
    counter: usize,
    first_script: usize,
}

pub fn lower(job: &Job, layout: Layout, function: &mut Function) {
    let Job { ref trace, first_counter, first_script } = *job;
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
        first_script,
    };
    lowering.cursor.ins().jump(lowering.head, &[]);
    lowering.cursor.insert_block(lowering.head);
    if trace.loops() {
        lowering.laps();
    } else {
        lowering.check_entry();
        lowering.follow(Schedule::new(trace, Pace::Exact));
        lowering.leave(&trace.end);
    }
}

impl Lowering<'_> {
    fn check_entry(&mut self) {
        let failed = self.off_path();
        self.check_budget(failed);
        self.check(&self.trace.guards, failed);
        self.aside(failed, &Exit::at_entry(self.trace.head));
    }

    /// Goes along the path, up to its end.
    fn follow(&mut self, schedule: Schedule<'_>) {
        let Schedule { actions, inputs, carries } = schedule;
        (self.carries, self.written, self.logged) = (carries, [None; _], 0);
        for action in actions {
            match action {
                Action::Compute(id) => _ = self.loose(id),
                Action::WriteBack(write) => {
                    for place in write.places.clone() {
                        inputs[place].map(|input| self.loose(input));
                        self.written[place] = self.trace.end.places[place];
                    }
                    self.write_back(&[write]);
                }
                Action::Step(step) => self.step(step),
                Action::Pass(step) => self.counter += usize::from(step.exit().is_some()),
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
                let failed = self.off_path();
                self.check(guards, failed);
                self.aside(failed, exit);
                self.counter += 1;
            }
            Step::Detour { condition, saved_cycles, .. } => {
                let taken = self.exact(condition);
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
                let off_path = self.branch(condition, when, Self::off_path);
                self.aside(off_path, exit);
                self.counter += 1;
            }
        }
    }
}
