//! A trace to a Cranelift function.
//!
//! Traces chain by tail calls through the table of entries, with the machine's state in memory
//! between them. Each takes the arguments of [`signature`].

mod exits;
mod schedule;
pub mod stubs;
mod values;
mod write_back;

use std::mem::offset_of;

use avrprof_sim::State;
use avrprof_sim::calls::Entry;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    AbiParam, Block, BlockArg, Function, InstBuilder, SigRef, Signature, Value,
};
use cranelift_codegen::isa::CallConv;

use crate::expression::{Graph, Node};
use crate::layout::Layout;
use crate::trace::{Carried, Exit, Guard, Place, Places, Step, Target, Trace};
use schedule::{Action, Schedule};
use values::Computed;

/// The state, the cycles that may still pass, the end of the log, and the program counter.
const ARGUMENTS: usize = 4;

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
    carries: Vec<bool>,
    state: Value,
    budget: Value,
    log: Value,
    chain: SigRef,
    /// The trace's start, which its own exits reach without a call.
    head: Block,
    /// What the state in memory holds.
    written: Places,
    logged: i32,
    /// That of the next exit or detour.
    counter: usize,
}

/// Builds `trace` into `function`. Its exits count in the counters from `first_counter` on.
pub fn lower(trace: &Trace, layout: Layout, first_counter: usize, function: &mut Function) {
    let Schedule { actions, inputs, carries } = Schedule::new(trace);
    let (cursor, [state, budget, log, _]) = begin(function, CallConv::Tail);
    let mut lowering = Lowering {
        chain: cursor.func.import_signature(signature(CallConv::Tail)),
        head: cursor.func.dfg.make_block(),
        cursor,
        trace,
        graph: &trace.graph,
        layout,
        computed: Computed::new(trace.graph.len()),
        carries,
        state,
        budget,
        log,
        written: [None; _],
        logged: 0,
        counter: first_counter,
    };
    let lap = lowering.enter();
    for action in actions {
        match action {
            Action::Compute(id) => _ = lowering.loose(id),
            Action::WriteBack(write) => {
                for place in write.places.clone() {
                    inputs[place].map(|input| lowering.loose(input));
                    lowering.written[place] = trace.end.places[place];
                }
                lowering.write_back(&[write]);
            }
            Action::Step(step) => lowering.step(step),
        }
    }
    match lap {
        Some(lap) => lowering.go_round(lap),
        None => lowering.leave(&trace.end),
    }
}

impl Lowering<'_> {
    /// Checks the budget and the guards on entry. In a loop, returns the block that starts a lap.
    fn enter(&mut self) -> Option<Block> {
        self.continue_in(self.head, &[]);
        let carried = &self.trace.carried;
        let first: Vec<_> = carried.iter().map(|carried| self.first_value(carried)).collect();
        self.bind_carried(&first);
        let failed = self.off_path();
        self.check(Some(self.budget), &self.trace.guards, failed);
        self.aside(failed, &Exit::at_entry(self.trace.head));
        self.trace.loops().then(|| {
            let lap = self.cursor.func.dfg.make_block();
            let values = self.continue_in(lap, &first);
            self.bind_carried(&values);
            lap
        })
    }

    /// Jumps to `block`, which takes the budget, the log and `values`, and goes on there.
    fn continue_in(&mut self, block: Block, values: &[Value]) -> Vec<Value> {
        self.jump(block, self.budget, self.log, values);
        self.cursor.insert_block(block);
        let mut parameter = || self.cursor.func.dfg.append_block_param(block, I64);
        (self.budget, self.log) = (parameter(), parameter());
        values.iter().map(|_| parameter()).collect()
    }

    fn jump(&mut self, block: Block, budget: Value, log: Value, values: &[Value]) {
        let all = [budget, log].into_iter().chain(values.iter().copied());
        self.cursor.ins().jump(block, &all.map(BlockArg::from).collect::<Vec<_>>());
    }

    fn first_value(&mut self, carried: &Carried) -> Value {
        let bytes = carried.places.clone().zip(0i64..).map(|(place, index)| {
            let Place { offset, width } = Place::ALL[place];
            let part = self.load(width, self.state, offset as i32);
            match index {
                0 if width < 8 => self.cursor.ins().band_imm_u(part, (1i64 << width) - 1),
                0 => part,
                _ => self.cursor.ins().ishl_imm_u(part, 8 * index),
            }
        });
        let parts: Vec<_> = bytes.collect();
        parts[1..].iter().fold(parts[0], |low, &high| self.cursor.ins().bor(low, high))
    }

    /// Forgets all values but these of what the loop carries.
    fn bind_carried(&mut self, values: &[Value]) {
        self.computed = Computed::new(self.graph.len());
        for (carried, &value) in self.trace.carried.iter().zip(values) {
            self.computed.bind(carried.value, value);
        }
    }

    /// Ends a lap. The next one's guards are checked here, where all places are still known.
    fn go_round(&mut self, lap: Block) {
        let Trace { head, guards, end, carried, .. } = self.trace;
        let next: Vec<_> = carried.iter().map(|carried| self.exact(carried.next)).collect();
        let [budget, log] = self.budget_and_log_after(end);
        let varying: Vec<_> = guards.iter().copied().filter(|&guard| self.varies(guard)).collect();
        let (failed, this_lap) = (self.off_path(), self.computed.clone());
        self.bind_carried(&next);
        self.check(Some(budget), &varying, failed);
        self.count_exit();
        self.jump(lap, budget, log, &next);
        self.computed = this_lap;
        self.aside(failed, &Exit { target: Target::Interpreter(*head), ..end.clone() });
    }

    fn varies(&self, guard: Guard) -> bool {
        let needed = self.graph.needed_by(guard.operand());
        self.graph.ids().filter(|id| needed[id.index()]).any(|id| match self.graph[id] {
            Node::Input(place) => self.trace.end.places[place].is_some(),
            node => matches!(node, Node::Carried(_)),
        })
    }

    fn step(&mut self, step: &Step) {
        match *step {
            Step::Store { address, value } => {
                let value = self.low(value, 8);
                let (pointer, offset) = self.indexed(offset_of!(State, data), address);
                self.store(8, value, pointer, offset);
            }
            Step::Log { site, to, sp, lowest_sp } => {
                let mut fields = vec![
                    (offset_of!(Entry, budget), 32, self.budget),
                    (offset_of!(Entry, sp), 16, self.low(sp, 16)),
                    (offset_of!(Entry, lowest_sp), 16, self.low(lowest_sp, 16)),
                ];
                if let Target::Known(to) = to {
                    let both = self.constant(i64::from(to.0) << 32 | i64::from(site));
                    fields.push((offset_of!(Entry, site), 64, both));
                } else {
                    fields.push((offset_of!(Entry, site), 32, self.constant(site)));
                    fields.push((offset_of!(Entry, to), 32, self.address_of(to)));
                }
                for (offset, width, value) in fields {
                    self.store(width, value, self.log, self.logged + offset as i32);
                }
                self.logged += size_of::<Entry>() as i32;
            }
            Step::Guards { ref guards, ref exit } => {
                let failed = self.off_path();
                self.check(None, guards, failed);
                self.aside(failed, exit);
                self.counter += 1;
            }
            Step::Detour { condition, saved_cycles, .. } => {
                let taken = self.exact(condition);
                self.count(taken);
                self.counter += 1;
                let saved = self.cursor.ins().imul_imm_u(taken, i64::from(saved_cycles));
                self.budget = self.cursor.ins().iadd(self.budget, saved);
            }
            Step::Branch { condition, when, ref exit } => {
                let (value, inverted) = self.test(condition);
                let off_path = self.off_path();
                self.branch_off(value, inverted == when, off_path);
                self.aside(off_path, exit);
                self.counter += 1;
            }
        }
    }
}
