//! What is known at one point of a function, over all the paths that lead there.

use std::collections::BTreeMap;
use std::rc::Rc;

use avrprof_isa::semantics::Cell;

use crate::path::Cycles;
use crate::value::{Interrupts, Link, Name, Value};

pub type Cells = [Value; Cell::COUNT];

/// A byte of the stack.
#[derive(Clone, Copy, PartialEq)]
pub struct Slot {
    pub value: Value,
    /// A pushed byte is a saved register or an argument, which no stray pointer changes.
    pub is_pushed: bool,
}

#[derive(Clone)]
pub struct State {
    pub cells: Cells,
    /// By their offset from SP at the entry. The others are unknown.
    pub slots: Rc<BTreeMap<i32, Slot>>,
    /// The offset of SP from its value at the entry.
    pub sp: i32,
    /// Whether SP is higher than `sp` on some paths.
    pub sp_varies: bool,
    /// The port and the byte of a write to one half of SP, until the other half follows.
    pub half_of_sp: Option<(u8, Value)>,
    pub interrupts: Interrupts,
    /// Whether a pointer into the frame may be anywhere but in Y.
    pub frame_escaped: bool,
    /// A bit for each register that may still be as it was at the entry.
    pub untouched: u32,
    pub cycles: Cycles,
}

impl State {
    /// At an entry, where the registers are in these ranges.
    pub fn new(ranges: &[[u8; 2]; 32], eind: u32) -> Self {
        let cells = std::array::from_fn(|index| match Cell::at(index) {
            Cell::Register(_) => Value::between(ranges[index][0].into(), ranges[index][1].into())
                .linked(Link::Byte(Name::new(index as u32))),
            // The start-up code sets it, and compilers never change it.
            Cell::Eind => Value::of(eind),
            cell => Value::unknown(cell.bits()),
        });
        Self {
            cells,
            slots: Rc::default(),
            sp: 0,
            sp_varies: false,
            half_of_sp: None,
            interrupts: Interrupts::AsAtEntry,
            frame_escaped: false,
            untouched: u32::MAX,
            cycles: Cycles::default(),
        }
    }

    /// Takes in the paths of `other`.
    pub fn join(&mut self, other: &Self) {
        self.combine(other, |own, other, _| own.either(other));
        self.sp = self.sp.min(other.sp);
        self.cycles = self.cycles.either(other.cycles);
    }

    /// Takes in the values of `other`, and gives up each range that grows, so that a loop's state
    /// soon settles. Says whether anything has changed.
    pub fn widen(&mut self, other: &Self) -> bool {
        let old = self.clone();
        self.combine(other, |own, other, bits| match own.either(other) {
            both if (both.low, both.high) == (own.low, own.high) => both,
            both => Value { low: 0, high: Value::unknown(bits).high, ..both },
        });
        let rest = |it: &Self| (it.sp_varies, it.interrupts, it.frame_escaped, it.untouched);
        old.cells != self.cells || old.slots != self.slots || rest(&old) != rest(self)
    }

    fn combine(&mut self, other: &Self, merge: impl Fn(Value, Value, u32) -> Value) {
        for (index, (own, other)) in self.cells.iter_mut().zip(other.cells).enumerate() {
            if *own != other {
                self.frame_escaped |=
                    own.link != other.link && (own.is_from_sp() || other.is_from_sp());
                *own = merge(*own, other, Cell::at(index).bits());
            }
        }
        if !Rc::ptr_eq(&self.slots, &other.slots) {
            Rc::make_mut(&mut self.slots).retain(|offset, own| {
                let Some(other) = other.slots.get(offset) else { return false };
                own.value = merge(own.value, other.value, 8);
                own.is_pushed &= other.is_pushed;
                true
            });
        }
        if self.half_of_sp != other.half_of_sp {
            let half = self.half_of_sp.or(other.half_of_sp);
            self.half_of_sp = half.map(|(port, _)| (port, Value::unknown(8)));
        }
        self.sp_varies |= other.sp_varies || self.sp != other.sp;
        self.interrupts = self.interrupts.max(other.interrupts);
        self.frame_escaped |= other.frame_escaped;
        self.untouched |= other.untouched;
    }

    pub fn forget_slots(&mut self, is_lost: impl Fn(i32, &Slot) -> bool) {
        if self.slots.iter().any(|(&offset, slot)| is_lost(offset, slot)) {
            Rc::make_mut(&mut self.slots).retain(|&offset, slot| !is_lost(offset, slot));
        }
    }

    /// The byte at `offset`, which a pop or a return takes if `is_popped`.
    pub fn load(&self, offset: i32, is_popped: bool) -> Value {
        // A callee or a handler may change any variable of a frame that has escaped, and compilers
        // also push r0 or r1 to make room for one.
        let is_saved_register = |slot: &Slot| {
            let is_saved = |number| slot.value.link == Link::Byte(Name::new(number));
            slot.is_pushed && (2..32).any(is_saved)
        };
        let is_sure = |slot: &&Slot| match is_popped {
            true => !self.sp_varies && (slot.is_pushed || !self.frame_escaped),
            false => !self.frame_escaped || is_saved_register(slot),
        };
        self.slots.get(&offset).filter(is_sure).map_or(Value::unknown(8), |slot| slot.value)
    }

    /// Gives a register the range of `value`, and narrows all that is linked to it likewise.
    pub fn narrow(&mut self, register: usize, value: Value) {
        self.cells[register] = value;
        for cell in &mut self.cells[..32] {
            *cell = cell.given(value);
        }
        if self.slots.values().any(|slot| slot.value.given(value) != slot.value) {
            for slot in Rc::make_mut(&mut self.slots).values_mut() {
                slot.value = slot.value.given(value);
            }
        }
    }
}
