//! Emits guards, side exits and the end of a trace.

use std::mem::offset_of;

use avrprof_report::engine::Optimization;
use avrprof_sim::{Plain, State};

use super::lowering::Lowering;
use super::values::word;
use super::write_back::writes;
use crate::backend::{Binary, Comparison, Condition, Label, Pointer, Value};
use crate::expression::Address;
use crate::layout::Layout;
use crate::trace::{Exit, Guard, Target};

/// A block off the main path, and how many values had been computed before any branch to it.
#[derive(Clone, Copy)]
pub struct ColdBlock {
    pub label: Label,
    computed: usize,
}

impl Lowering<'_> {
    pub fn cold_block(&mut self) -> ColdBlock {
        ColdBlock { label: self.function.label(), computed: self.computed.count() }
    }

    /// Goes to `failed` unless the budget lasts for so many `cycles` and then the whole trace.
    pub fn check_budget(&mut self, cycles: u32, failed: ColdBlock) {
        let needed = self.function.constant(cycles + self.trace.longest());
        self.function.branch(Comparison(Value::BUDGET, Condition::Below, needed), failed.label);
    }

    /// Goes to `failed` unless all `guards` hold.
    pub fn check(&mut self, guards: &[Guard], failed: ColdBlock) {
        for &guard in guards {
            let holds = self.holds(guard);
            self.function.branch(holds.gives(false), failed.label);
        }
    }

    /// Loads the byte that says how many bytes from `address` on allow a plain `access`.
    pub fn extent(&mut self, address: Address, access: Plain) -> Value {
        let extent = self.indexed(State::offset_of_extents(access), address);
        self.function.load(8, extent)
    }

    fn holds(&mut self, guard: Guard) -> Comparison {
        let above =
            |value, limit| Comparison(value, Condition::NotBelow, Value::Constant(limit + 1));
        match guard {
            Guard::Plain { base, first, last, access } => {
                above(self.extent(Address { base, delta: first }, access), last - first)
            }
            Guard::StackRoom(Address { base, delta }) => {
                let base = self.masked(base);
                let sp = self.plus(base, delta);
                let floor = self.load_state(16, offset_of!(State, stack_floor));
                Comparison(sp, Condition::NotLess, floor)
            }
            Guard::AtMost(value, most) => above(self.masked(value), most.into()).gives(false),
            Guard::Apart { distance, first, last } => {
                let distance = self.low(distance, 16);
                let beyond = self.plus(distance, -first);
                above(self.function.mask(beyond, 16), last - first)
            }
            Guard::NoInterruptWaiting => {
                let waiting = self.load_state(8, offset_of!(State, interrupt_waiting));
                Comparison(waiting, Condition::Equal, Value::ZERO)
            }
        }
    }

    /// Fills `block`, after the last branch to it, with what `fill` emits.
    pub fn in_cold_block(&mut self, block: ColdBlock, fill: impl FnOnce(&mut Self)) {
        let (later, logged) = (self.computed.forget_after(block.computed), self.logged);
        self.function.start_cold_block(block.label);
        fill(self);
        self.computed.restore(block.computed, later);
        self.logged = logged;
    }

    pub fn fill_cold_block(&mut self, block: ColdBlock, exit: &Exit) {
        self.in_cold_block(block, |this| this.leave(exit));
    }

    pub fn address_of(&mut self, target: Target) -> Value {
        match target {
            Target::Known(address) => self.function.constant(address.0),
            Target::Interpreter(address) => {
                self.function.constant(address.0 | Layout::CHECK_FAILED)
            }
            Target::Computed(address) => {
                let mask = self.layout.flash_mask >> 1;
                let fits = self.graph.width(address) <= mask.count_ones();
                let address = self.masked(address);
                if fits { address } else { self.function.with_constant(Binary::And, address, mask) }
            }
        }
    }

    pub fn count(&mut self, counter: usize, times: Value) {
        self.function.add_to_memory(word(Layout::COUNTERS + counter), times);
    }

    /// Takes `cycles` off the budget. Until then it is that at the start of the trace or iteration,
    /// plus the cycles that the shorter arms of if-converted branches have saved since.
    pub fn spend(&mut self, cycles: u32) {
        self.function.add_to_budget(Value::Constant(-(cycles as i32)));
    }

    /// Emits `exit`: it brings the state, the counter, the budget and the log up to date, and goes
    /// to the target.
    pub fn leave(&mut self, exit: &Exit) {
        let computed_pc = exit.target.operand().map(|_| self.address_of(exit.target));
        for transfer in &exit.transfers {
            self.log(transfer, None);
        }
        let pending = exit.changed().filter(|&(place, value)| self.written[place] != Some(value));
        self.write_back(&writes(self.graph, &pending.collect::<Vec<_>>()));
        if exit.progress.instructions > 0 {
            self.count(self.counter, Value::Constant(1));
        }
        self.spend(exit.cycles);
        self.extend_log();
        if exit.target == Target::Known(self.trace.head) {
            return self.function.jump(self.head, &[]);
        }
        let pc = computed_pc.unwrap_or_else(|| self.address_of(exit.target));
        let chains = self.trace.optimizations.has(Optimization::Chaining);
        let entry = match exit.target {
            Target::Known(address) if chains => word(self.layout.dispatch(address)),
            Target::Computed(_) if chains => {
                // The address may lie outside the program.
                let end = self.function.constant(self.layout.program_words);
                let index = self.function.unsigned_min(pc, end);
                let offset = self.function.with_constant(Binary::ShiftLeft, index, 3);
                Pointer::indexed(Value::SHARED, offset, Layout::offset(Layout::DISPATCH))
            }
            _ => word(self.layout.dispatch_end()),
        };
        self.function.leave(entry, pc);
    }
}
