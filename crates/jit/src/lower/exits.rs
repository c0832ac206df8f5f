//! Emits guards, side exits and the end of a trace.

use std::mem::offset_of;

use avrprof_report::engine::Optimization;
use avrprof_sim::{Plain, State};
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16};
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::lowering::Lowering;
use super::stubs::{self, in_bounds};
use super::write_back::writes;
use crate::expression::{Address, Id};
use crate::layout::Layout;
use crate::trace::{Exit, Guard, Target};

/// A block off the main path, and how many values had been computed before any branch to it.
#[derive(Clone, Copy)]
pub struct ColdBlock {
    pub block: Block,
    computed: usize,
}

impl Lowering<'_> {
    pub fn cold_block(&mut self) -> ColdBlock {
        ColdBlock { block: self.cursor.func.dfg.make_block(), computed: self.computed.count() }
    }

    /// Goes to `failed` unless the budget lasts for the whole trace.
    pub fn check_budget(&mut self, failed: ColdBlock) {
        let (budget, cycles) = (self.budget(), self.trace.longest());
        let short =
            self.cursor.ins().icmp_imm_u(IntCC::UnsignedLessThan, budget, i64::from(cycles));
        self.branch_off(short, false, failed);
    }

    /// Goes to `failed` unless all `guards` hold.
    pub fn check(&mut self, guards: &[Guard], failed: ColdBlock) {
        for &guard in guards {
            let fails = self.fails(guard);
            self.branch_off(fails, false, failed);
        }
    }

    /// Loads the byte that says how many bytes from `address` on allow a plain `access`.
    pub fn extent(&mut self, address: Address, access: Plain) -> Value {
        let (pointer, offset) = self.indexed(State::offset_of_extents(access), address);
        self.cursor.ins().load(I8, in_bounds(), pointer, offset)
    }

    fn fails(&mut self, guard: Guard) -> Value {
        match guard {
            Guard::Plain { base, first, last, access } => {
                let extent = self.extent(Address { base, delta: first }, access);
                let span = i64::from(last - first);
                self.cursor.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, extent, span)
            }
            Guard::StackRoom(Address { base, delta }) => {
                let base = self.masked(base);
                let sp = self.plus(base, delta);
                let floor = self.load(16, self.state, offset_of!(State, stack_floor) as i32);
                self.cursor.ins().icmp(IntCC::SignedLessThan, sp, floor)
            }
            Guard::AtMost(value, most) => {
                let value = self.masked(value);
                self.cursor.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, value, i64::from(most))
            }
            Guard::Apart { distance, first, last } => {
                let distance = self.low(distance, 16);
                let beyond = self.plus(distance, -first);
                let beyond = self.cursor.ins().ireduce(I16, beyond);
                let span = i64::from(last - first);
                self.cursor.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, beyond, span)
            }
            Guard::NoInterruptWaiting => {
                self.load(8, self.state, offset_of!(State, interrupt_waiting) as i32)
            }
        }
    }

    /// Goes to `target` if `value` is not zero, or `if_zero` if it is, and otherwise carries on.
    pub fn branch_off(&mut self, value: Value, if_zero: bool, target: ColdBlock) {
        let onward = self.cursor.func.dfg.make_block();
        let (non_zero, zero) =
            if if_zero { (onward, target.block) } else { (target.block, onward) };
        self.cursor.ins().brif(value, non_zero, &[], zero, &[]);
        self.cursor.insert_block(onward);
    }

    /// Goes to `target` if the bit `condition` equals `when`.
    pub fn branch(
        &mut self,
        condition: Id,
        when: bool,
        target: impl FnOnce(&mut Self) -> ColdBlock,
    ) -> ColdBlock {
        let (value, inverted) = self.test(condition);
        let target = target(self);
        self.branch_off(value, inverted == when, target);
        target
    }

    /// Fills `target` with `exit`.
    pub fn fill_cold_block(&mut self, target: ColdBlock, exit: &Exit) {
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
            Target::Known(address) => self.constant(address.0),
            Target::Interpreter(address) => {
                self.constant(i64::from(address.0) | Layout::CHECK_FAILED)
            }
            Target::Computed(address) => {
                let mask = self.layout.flash_mask >> 1;
                let fits = self.graph.width(address) <= mask.count_ones();
                let address = self.masked(address);
                if fits { address } else { self.cursor.ins().band_imm_u(address, i64::from(mask)) }
            }
        }
    }

    pub fn count(&mut self, counter: usize, times: Value) {
        self.add_to_word(Layout::COUNTERS + counter, times);
    }

    pub fn count_once(&mut self, counter: usize) {
        let once = self.constant(1);
        self.count(counter, once);
    }

    /// Returns the budget at the start of the trace or iteration, plus the cycles that the shorter
    /// arms of if-converted branches have saved since.
    pub fn budget(&mut self) -> Value {
        self.budget.unwrap_or_else(|| self.word(Layout::BUDGET))
    }

    pub fn budget_after(&mut self, cycles: u32) -> Value {
        let budget = self.budget();
        self.plus(budget, -i64::from(cycles))
    }

    /// Emits `exit`: it brings the state, the counter, the budget and the log up to date, and goes
    /// to the target.
    pub fn leave(&mut self, exit: &Exit) {
        let computed_pc = exit.target.operand().map(|_| self.address_of(exit.target));
        let logged = self.logged;
        if let Some(transfer) = &exit.transfer {
            self.log(transfer, None);
        }
        let pending = exit.changed().filter(|&(place, value)| self.written[place] != Some(value));
        self.write_back(&writes(self.graph, &pending.collect::<Vec<_>>()));
        if exit.progress.instructions > 0 {
            self.count_once(self.counter);
        }
        if exit.cycles > 0 || self.budget.is_some() {
            let budget = self.budget_after(exit.cycles);
            self.set_word(Layout::BUDGET, budget);
        }
        self.extend_log();
        self.logged = logged;
        if exit.target == Target::Known(self.trace.head) {
            self.cursor.ins().jump(self.head, &[]);
            return;
        }
        let pc = computed_pc.unwrap_or_else(|| self.address_of(exit.target));
        let chains = self.trace.optimizations.has(Optimization::Chaining);
        let code = match exit.target {
            Target::Known(address) if chains => self.word(self.layout.dispatch(address)),
            Target::Computed(_) if chains => {
                stubs::code(&mut self.cursor, self.layout, self.shared, pc)
            }
            _ => self.word(self.layout.dispatch_end()),
        };
        self.cursor.ins().return_call_indirect(self.chain, code, &[self.state, self.shared, pc]);
    }
}
