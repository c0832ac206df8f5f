//! Guards, and the ways out of a trace.

use std::mem::offset_of;

use avrprof_sim::State;
use avrprof_sim::calls::Entry;
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::write_back::writes;
use super::{Lowering, stubs};
use crate::expression::Address;
use crate::layout::Layout;
use crate::trace::{Exit, Guard, Target};

/// A block off the main path, and how many values had been computed before any branch to it.
#[derive(Clone, Copy)]
pub struct OffPath {
    block: Block,
    computed: usize,
}

impl Lowering<'_> {
    pub fn off_path(&mut self) -> OffPath {
        OffPath { block: self.cursor.func.dfg.make_block(), computed: self.computed.count() }
    }

    /// Goes to `failed` if a guard fails, or if `budget` might not last the trace.
    pub fn check(&mut self, budget: Option<Value>, guards: &[Guard], failed: OffPath) {
        if let Some(budget) = budget {
            let needed = self.trace.exits().map(|exit| i64::from(exit.cycles)).max().unwrap_or(0);
            let short = self.cursor.ins().icmp_imm_u(IntCC::UnsignedLessThan, budget, needed);
            self.branch_off(short, false, failed);
        }
        for &guard in guards {
            let fails = self.fails(guard);
            self.branch_off(fails, false, failed);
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
    pub fn branch_off(&mut self, value: Value, if_zero: bool, target: OffPath) {
        let onward = self.cursor.func.dfg.make_block();
        let (non_zero, zero) =
            if if_zero { (onward, target.block) } else { (target.block, onward) };
        self.cursor.ins().brif(value, non_zero, &[], zero, &[]);
        self.cursor.insert_block(onward);
    }

    /// Fills `target` with `exit`.
    pub fn aside(&mut self, target: OffPath, exit: &Exit) {
        let (position, on_path) = (self.cursor.position(), self.computed.clone());
        self.computed.forget_after(target.computed);
        self.cursor.func.layout.append_block(target.block);
        self.cursor.func.layout.set_cold(target.block);
        self.cursor.goto_bottom(target.block);
        self.leave(exit);
        self.computed = on_path;
        self.cursor.set_position(position);
    }

    pub fn address_of(&mut self, target: Target) -> Value {
        match target {
            Target::Known(address) | Target::Interpreter(address) => self.constant(address.0),
            Target::Computed(address) => {
                let mask = self.layout.flash_mask >> 1;
                let fits = self.graph.width(address) <= mask.count_ones();
                let address = self.exact(address);
                if fits { address } else { self.cursor.ins().band_imm_u(address, i64::from(mask)) }
            }
        }
    }

    pub fn count_exit(&mut self) {
        let once = self.constant(1);
        self.count(once);
    }

    pub fn count(&mut self, times: Value) {
        let counter = self.constant(self.layout.address(Layout::COUNTERS + self.counter));
        let count = self.load(64, counter, 0);
        let count = self.cursor.ins().iadd(count, times);
        self.store(64, count, counter, 0);
    }

    pub fn budget_and_log_after(&mut self, exit: &Exit) -> [Value; 2] {
        let logged = i64::from(exit.transfers) * size_of::<Entry>() as i64;
        [self.plus(self.budget, -i64::from(exit.cycles)), self.plus(self.log, logged)]
    }

    pub fn leave(&mut self, exit: &Exit) {
        let computed_pc = exit.target.operand().map(|_| self.address_of(exit.target));
        let pending = exit.changed().filter(|&(place, value)| self.written[place] != Some(value));
        self.write_back(&writes(self.graph, &pending.collect::<Vec<_>>()));
        if exit.progress.instructions > 0 {
            self.count_exit();
        }
        let [budget, log] = self.budget_and_log_after(exit);
        if exit.target == Target::Known(self.trace.head) {
            return self.jump(self.head, budget, log, &[]);
        }
        let pc = computed_pc.unwrap_or_else(|| self.address_of(exit.target));
        let entry = match exit.target {
            Target::Known(address) => {
                self.constant(self.layout.address(self.layout.entry(address)))
            }
            Target::Interpreter(_) => self.constant(self.layout.address(self.layout.way_out())),
            Target::Computed(_) => stubs::entry(&mut self.cursor, self.layout, pc),
        };
        let code = self.load(64, entry, 0);
        self.cursor.ins().return_call_indirect(self.chain, code, &[self.state, budget, log, pc]);
    }
}
