//! Adds the guards that keep a trace from faulting, or from touching a device or a watched byte.
//!
//! A guard is hoisted to the earliest point at which its operand is known, and merges there with
//! others on the same pointer. Most traces therefore check everything once, on entry.

use avrprof_isa::semantics::{Cell, Cpu};
use avrprof_isa::{DataAddress, port};
use avrprof_report::engine::Optimization;
use avrprof_sim::Plain;
use avrprof_sim::stack_write::StackWrite;

use super::recorder::Recorder;
use crate::expression::{Address, Id, Sum};
use crate::trace::{Guard, Step};

/// Addresses share a base within a window of this size, which one extent can cover.
const WINDOW: i32 = 240;
/// Two values of SP up to this one that are within [`StackWrite::NEAR`] have no wrap between them.
const HIGHEST_FRAME: u16 = u16::MAX - 2 * StackWrite::NEAR;

impl Guard {
    /// Returns one guard that implies both, if there is one.
    fn merged(self, other: Self) -> Option<Self> {
        match (self, other) {
            (
                Self::Plain { base, first, last, access },
                Self::Plain { base: b, first: f, last: l, access: a },
            ) if (base, access) == (b, a) => {
                Some(Self::Plain { base, first: first.min(f), last: last.max(l), access })
            }
            (
                Self::Apart { distance, first, last },
                Self::Apart { distance: d, first: f, last: l },
            ) if distance == d => {
                Some(Self::Apart { distance, first: first.min(f), last: last.max(l) })
            }
            (Self::StackRoom(a), Self::StackRoom(b)) if a.base == b.base => {
                Some(if a.delta < b.delta { self } else { other })
            }
            _ => (self == other).then_some(self),
        }
    }
}

impl Recorder<'_> {
    fn address(&mut self, pointer: Id) -> Address {
        let (base, delta) = match self.graph.as_constant(pointer) {
            Some(constant) => (Id::ZERO, constant as i32),
            None => {
                let (base, delta) = self.graph.as_offset(pointer);
                (base, delta.into())
            }
        };
        let window = (delta + WINDOW / 2).div_euclid(WINDOW) * WINDOW;
        Address { base: self.graph.offset(base, window as i16), delta: delta - window }
    }

    /// Chooses between RAM and mapped flash for a load: by its address if that is known, and
    /// otherwise by where the instruction has mostly read.
    pub fn guard_load(&mut self, pointer: Id) -> Address {
        let is_flash = match self.graph.as_constant(pointer) {
            Some(known) => {
                self.config.mapped_flash().is_some_and(|it| it.contains(&DataAddress(known as u16)))
            }
            None => self.program.slot(self.pc).is_some_and(|slot| 2 * slot.taken > slot.count),
        };
        self.has_read_flash |= is_flash;
        self.guard_access(pointer, if is_flash { Plain::ReadFlash } else { Plain::ReadRam })
    }

    pub fn guard_access(&mut self, pointer: Id, access: Plain) -> Address {
        let address @ Address { base, delta } = self.address(pointer);
        let known = self.graph.as_constant(pointer).map(|known| DataAddress(known as u16));
        if access != Plain::ReadFlash && known.is_some_and(|it| !self.config.ram().contains(&it)) {
            self.unsupported = true;
        } else {
            self.guard(Guard::Plain { base, first: delta, last: delta, access });
        }
        address
    }

    /// Guards against a store to `address` hitting what inlined calls have pushed, so that their
    /// pops and return addresses stay known. Returns the lowest and the highest of those bytes.
    pub fn guard_pushed(&mut self, address: Address) -> Option<[Address; 2]> {
        let sp = self.get(Cell::StackPointer);
        let [lowest, highest] =
            [self.graph.offset(sp, 1), self.sp_before_calls?].map(|sp| self.address(sp));
        if address.base == highest.base
            || lowest.base != highest.base
            || lowest.delta > highest.delta
        {
            return None;
        }
        let distance = self.difference(address.base, highest.base);
        let [first, last] = [lowest, highest].map(|pushed| pushed.delta - address.delta);
        self.guard(Guard::Apart { distance, first, last });
        Some([lowest, highest])
    }

    /// Returns `a - b`, modulo 2^16.
    fn difference(&mut self, a: Id, b: Id) -> Id {
        self.graph.sum(Sum { a, b, carry: Id::ZERO, subtract: true, width: 16 })[0]
    }

    pub fn guard_stack(&mut self, sp: Id) {
        let address = self.address(sp);
        self.guard(Guard::StackRoom(address));
        self.note_lowest_sp(sp);
    }

    /// Guards a write to SP that reserves a frame. A switch of stacks is left to the interpreter.
    pub fn guard_stack_write(&mut self, to: Id, half: u8) {
        let write = StackWrite::at(&self.program.flash, self.pc, self.is_between_halves_of_sp());
        let from = self.settled_sp.take().unwrap_or_else(|| self.get(Cell::StackPointer));
        match write {
            StackWrite::FirstHalf => self.settled_sp = Some(from),
            // A write to SPL that no write to SPH follows holds interrupts back beyond the trace.
            _ if half == port::SPL && self.core().version.has_interrupt_levels() => {
                self.unsupported = true
            }
            StackWrite::Loaded => self.unsupported = true,
            StackWrite::Frame | StackWrite::Unknown => {
                let highest = self.config.ram().end().0.min(HIGHEST_FRAME);
                self.guard(Guard::AtMost(from, highest));
                self.guard(Guard::AtMost(to, highest));
                // Unlike a push's, this address has no guard against having wrapped.
                self.guard(Guard::StackRoom(Address { base: to, delta: 0 }));
                self.note_lowest_sp(to);
            }
        }
        if write == StackWrite::Unknown {
            let step = self.difference(to, from);
            let biased = self.graph.offset(step, StackWrite::NEAR as i16);
            self.guard(Guard::AtMost(biased, 2 * StackWrite::NEAR));
        }
    }

    pub fn guard(&mut self, guard: Guard) {
        self.place_guard(guard, self.uses(Optimization::GuardHoisting));
    }

    /// Adds `guard` to the earliest check that can take it if it is to be `hoisted`, and otherwise
    /// puts it just before the instruction in progress.
    pub fn place_guard(&mut self, guard: Guard, hoisted: bool) {
        let is_ready = |nodes| guard.operand().is_none_or(|id| self.graph.is_ready_at(id, nodes));
        let later = self.steps.iter_mut().filter_map(|(nodes, step)| match step {
            Step::Guards { guards, .. } => Some((*nodes, guards)),
            _ => None,
        });
        let mut points = std::iter::once((0, &mut self.guards)).chain(later);
        if let Some((_, guards)) = points.find(|&(nodes, _)| hoisted && is_ready(nodes)) {
            match guards.iter_mut().find_map(|earlier| Some((earlier.merged(guard)?, earlier))) {
                Some((merged, earlier)) => *earlier = merged,
                None => guards.push(guard),
            }
        } else if is_ready(self.checkpoint.nodes) {
            let step = Step::Guards { guards: vec![guard], exit: self.checkpoint.exit.clone() };
            self.steps.insert(self.checkpoint.steps, (self.checkpoint.nodes, step));
            self.checkpoint.steps += 1;
        } else {
            self.unsupported = true;
        }
    }
}
