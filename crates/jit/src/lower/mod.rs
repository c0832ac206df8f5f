//! A trace to a Cranelift function.
//!
//! Traces chain by tail calls through the table of entries, with the machine's state in memory
//! between them. Each takes the arguments of [`signature`].

mod schedule;
pub mod stubs;
mod values;

use std::mem::offset_of;

use avrprof_isa::WordAddress;
use avrprof_sim::State;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Block, Function, InstBuilder, SigRef, Signature, Value};
use cranelift_codegen::isa::CallConv;

use crate::expression::{Address, Graph, Id};
use crate::layout::{Layout, LogEntry};
use crate::trace::{Exit, Guard, Place, Places, Step, Target, Trace};
use schedule::{Action, Schedule};
use values::Computed;

/// The state, the shared block, the cycles that may still pass, the end of the log, and the
/// program counter.
const ARGUMENTS: usize = 5;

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

/// The byte offset of a word of the shared block.
fn word(index: usize) -> i32 {
    8 * index as i32
}

struct Lowering<'a> {
    cursor: FuncCursor<'a>,
    graph: &'a Graph,
    layout: Layout,
    computed: Computed,
    carries: Vec<bool>,
    state: Value,
    shared: Value,
    budget: Value,
    log: Value,
    chain: SigRef,
    /// The trace's own start, which a loop reaches without a call.
    head: (WordAddress, Block),
    /// What the state in memory holds.
    written: Places,
    logged: i32,
    counter: usize,
}

/// Builds `trace` into `function`. Its exits count in the counters from `first_counter` on.
pub fn lower(trace: &Trace, layout: Layout, first_counter: usize, function: &mut Function) {
    let Schedule { actions, inputs, carries } = Schedule::new(trace);
    let (mut cursor, [state, shared, budget, log, _]) = begin(function, CallConv::Tail);
    let head = cursor.func.dfg.make_block();
    cursor.ins().jump(head, &[budget.into(), log.into()]);
    cursor.insert_block(head);
    let [budget, log] = std::array::from_fn(|_| cursor.func.dfg.append_block_param(head, I64));
    let mut lowering = Lowering {
        chain: cursor.func.import_signature(signature(CallConv::Tail)),
        cursor,
        graph: &trace.graph,
        layout,
        computed: Computed::new(trace.graph.len()),
        carries,
        state,
        shared,
        budget,
        log,
        head: (trace.head, head),
        written: [None; _],
        logged: 0,
        counter: first_counter,
    };
    let mut cycles = trace.exits().map(|exit| exit.cycles).max();
    for action in actions {
        match action {
            Action::Compute(id) => _ = lowering.loose(id),
            Action::WriteBack(place, value) => {
                inputs[place].map(|input| lowering.loose(input));
                lowering.write_back(&[(place, value)]);
                lowering.written[place] = Some(value);
            }
            // The first step is always the guards on entry, which the budget's test joins.
            Action::Step(step) => lowering.step(step, cycles.take()),
        }
    }
    lowering.leave(&trace.end);
}

impl Lowering<'_> {
    fn step(&mut self, step: &Step, cycles_needed: Option<u32>) {
        match *step {
            Step::Store { address, value } => {
                let value = self.low(value, 8);
                let (pointer, offset) = self.indexed(offset_of!(State, data), address);
                self.store(8, value, pointer, offset);
            }
            Step::Log { site, to, sp, lowest_sp } => {
                let mut fields = vec![
                    (offset_of!(LogEntry, budget), 32, self.budget),
                    (offset_of!(LogEntry, sp), 16, self.low(sp, 16)),
                    (offset_of!(LogEntry, lowest_sp), 16, self.low(lowest_sp, 16)),
                ];
                if let Target::Known(to) = to {
                    let both = self.constant(i64::from(to.0) << 32 | i64::from(site));
                    fields.push((offset_of!(LogEntry, site), 64, both));
                } else {
                    fields.push((offset_of!(LogEntry, site), 32, self.constant(site)));
                    fields.push((offset_of!(LogEntry, to), 32, self.address_of(to)));
                }
                for (offset, width, value) in fields {
                    self.store(width, value, self.log, self.logged + offset as i32);
                }
                self.logged += size_of::<LogEntry>() as i32;
            }
            Step::Guards { ref guards, ref exit } => {
                let before = self.computed.count();
                let failed = self.cursor.func.dfg.make_block();
                if let Some(cycles) = cycles_needed {
                    let needed = i64::from(cycles);
                    let short =
                        self.cursor.ins().icmp_imm_u(IntCC::UnsignedLessThan, self.budget, needed);
                    self.branch_off(short, false, failed);
                }
                for &guard in guards {
                    let fails = self.fails(guard);
                    self.branch_off(fails, false, failed);
                }
                // What a later guard computed is not there when an earlier one fails.
                let mut on_failure = self.computed.clone();
                on_failure.forget_after(before);
                let on_success = std::mem::replace(&mut self.computed, on_failure);
                self.aside(failed, exit);
                self.computed = on_success;
                self.counter += usize::from(step.exit().is_some());
            }
            Step::Branch { condition, when, ref exit } => {
                let (value, inverted) = self.test(condition);
                let off_path = self.cursor.func.dfg.make_block();
                self.branch_off(value, inverted == when, off_path);
                self.aside(off_path, exit);
                self.counter += 1;
            }
        }
    }

    fn fails(&mut self, guard: Guard) -> Value {
        match guard {
            Guard::Plain { base, first, last, access } => {
                let address = Address { base, delta: first };
                let (pointer, offset) = self.indexed(State::offset_of_extents(access), address);
                let extent = self.load(8, pointer, offset);
                let span = i64::from(last - first);
                self.cursor.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, extent, span)
            }
            Guard::StackRoom(Address { base, delta }) => {
                let base = self.exact(base);
                let sp = self.plus(base, delta);
                let floor = self.load(16, self.state, offset_of!(State, stack_floor) as i32);
                self.cursor.ins().icmp(IntCC::SignedLessThan, sp, floor)
            }
            Guard::AtMost(value, most) => {
                let value = self.exact(value);
                self.cursor.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, value, i64::from(most))
            }
            Guard::NoInterruptWaiting => {
                self.load(8, self.state, offset_of!(State, interrupt_waiting) as i32)
            }
        }
    }

    /// Goes to `target` if `value` is not zero, or `if_zero` if it is, and otherwise carries on.
    fn branch_off(&mut self, value: Value, if_zero: bool, target: Block) {
        let onward = self.cursor.func.dfg.make_block();
        let (non_zero, zero) = if if_zero { (onward, target) } else { (target, onward) };
        self.cursor.ins().brif(value, non_zero, &[], zero, &[]);
        self.cursor.insert_block(onward);
    }

    /// Fills `block`, which lies off the main path, with `exit`.
    fn aside(&mut self, block: Block, exit: &Exit) {
        let (main_path, computed) = (self.cursor.position(), self.computed.count());
        self.cursor.func.layout.append_block(block);
        self.cursor.func.layout.set_cold(block);
        self.cursor.goto_bottom(block);
        self.leave(exit);
        self.computed.forget_after(computed);
        self.cursor.set_position(main_path);
    }

    fn write_back(&mut self, places: &[(usize, Id)]) {
        // One place's new value may need another's old one, so nothing is stored until all are known.
        let values: Vec<_> =
            places.iter().map(|&(p, id)| self.low(id, Place::ALL[p].width)).collect();
        for (&(place, _), value) in places.iter().zip(values) {
            let Place { offset, width } = Place::ALL[place];
            self.store(width, value, self.state, offset as i32);
        }
    }

    fn address_of(&mut self, target: Target) -> Value {
        match target {
            Target::Known(address) | Target::Interpreter(address) => self.constant(address.0),
            Target::Computed(address) => {
                let mask = self.layout.flash_mask >> 1;
                let address_fits = self.graph.width(address) <= mask.count_ones();
                let address = self.exact(address);
                if address_fits {
                    address
                } else {
                    self.cursor.ins().band_imm_u(address, i64::from(mask))
                }
            }
        }
    }

    fn leave(&mut self, exit: &Exit) {
        let pc = self.address_of(exit.target);
        let pending = (0..Place::COUNT).filter(|&place| exit.places[place] != self.written[place]);
        let pending: Vec<_> =
            pending.filter_map(|place| Some((place, exit.places[place]?))).collect();
        self.write_back(&pending);
        if exit.progress.instructions > 0 {
            let counter = word(Layout::COUNTERS + self.counter);
            let count = self.load(64, self.shared, counter);
            let count = self.plus(count, 1);
            self.store(64, count, self.shared, counter);
        }
        let budget = self.plus(self.budget, -i64::from(exit.cycles));
        let log = self.plus(self.log, i64::from(exit.transfers) * size_of::<LogEntry>() as i64);
        let code = match exit.target {
            Target::Known(address) if address == self.head.0 => {
                self.cursor.ins().jump(self.head.1, &[budget.into(), log.into()]);
                return;
            }
            Target::Known(address) if address.0 < self.layout.program_words => {
                self.load(64, self.shared, word(Layout::ENTRIES + address.index()))
            }
            Target::Known(_) | Target::Interpreter(_) => {
                self.load(64, self.shared, word(self.layout.way_out()))
            }
            Target::Computed(_) => stubs::entry(&mut self.cursor, self.layout, self.shared, pc),
        };
        let arguments = [self.state, self.shared, budget, log, pc];
        self.cursor.ins().return_call_indirect(self.chain, code, &arguments);
    }
}
