//! Emits the statements that compute expressions.

use std::mem::offset_of;

use avrprof_sim::State;

use super::computed::Form;
use super::lowering::Lowering;
use crate::backend::{Binary, Comparison, Condition, Pointer, Value};
use crate::expression::{Address, Bitwise, Id, Node, Sum, mask};
use crate::layout::Layout;
use crate::trace::Place;

/// The word with this index in the shared block.
pub fn word(index: usize) -> Pointer {
    Pointer::at(Value::SHARED, Layout::offset(index))
}

impl Lowering<'_> {
    pub fn plus(&mut self, value: Value, delta: impl Into<i64>) -> Value {
        self.function.with_constant(Binary::Add, value, delta)
    }

    pub fn load_state(&mut self, width: u32, offset: usize) -> Value {
        self.function.load(width, Pointer::at(Value::STATE, offset as i32))
    }

    /// Where `address` indexes the table at `table` in the state.
    pub fn indexed(&mut self, table: usize, address: Address) -> Pointer {
        Pointer::indexed(Value::STATE, self.masked(address.base), table as i32 + address.delta)
    }

    /// A value whose low `width` bits are those of `id`.
    pub fn low(&mut self, id: Id, width: u32) -> Value {
        if width <= self.graph.width(id) { self.unmasked(id) } else { self.masked(id) }
    }

    /// Returns `id` with anything in the bits above its width.
    pub fn unmasked(&mut self, id: Id) -> Value {
        // Constants are made anew for each use, so that none has to be kept in a register.
        if let Some(constant) = self.graph.as_constant(id) {
            return self.function.constant(constant as i64);
        }
        if let Some(value) = self.computed.get(id, Form::Unmasked) {
            return value;
        }
        let (value, is_masked) = self.compute(id);
        if is_masked {
            self.computed.set(id, Form::Masked, value);
        }
        self.computed.set(id, Form::Unmasked, value)
    }

    /// Returns `id` with zeros above its width.
    pub fn masked(&mut self, id: Id) -> Value {
        let unmasked = self.unmasked(id);
        if self.graph.as_constant(id).is_some() {
            return unmasked;
        }
        if let Some(value) = self.computed.get(id, Form::Masked) {
            return value;
        }
        let value = self.function.mask(unmasked, self.graph.width(id));
        self.computed.set(id, Form::Masked, value)
    }

    /// Whether `value`, which stands for `id`, has nothing above its width.
    fn is_masked(&self, id: Id, value: Value) -> bool {
        self.graph.as_constant(id).is_some() || self.computed.get(id, Form::Masked) == Some(value)
    }

    /// Emits `id`, and returns its value and whether that needs no masking.
    fn compute(&mut self, id: Id) -> (Value, bool) {
        let width = self.graph.width(id);
        match self.graph[id] {
            Node::Constant(constant) => (self.function.constant(constant as i64), true),
            Node::Input(place) => {
                let value = self.load_state(width, Place::ALL[place].offset);
                (value, width.is_multiple_of(8))
            }
            Node::Carried(_) => unreachable!("bound at the start of each iteration"),
            Node::Load(address) => {
                let byte = self.indexed(offset_of!(State, data), address);
                (self.function.load(width, byte), width.is_power_of_two())
            }
            Node::Flash(address) => {
                let Layout { program_bytes, flash_mask, .. } = self.layout;
                let (address, end) = (self.masked(address), self.function.constant(program_bytes));
                let wrapped = self.function.with_constant(Binary::And, address, flash_mask);
                let index = self.function.unsigned_min(wrapped, end);
                let byte =
                    Pointer::indexed(Value::SHARED, index, Layout::offset(self.layout.flash()));
                (self.function.load(8, byte), true)
            }
            Node::Field { of, shift: 0, .. } => (self.unmasked(of), false),
            Node::Field { of, shift, .. } => {
                let whole = self.unmasked(of);
                let is_masked = shift + width == self.graph.width(of) && self.is_masked(of, whole);
                (self.function.with_constant(Binary::ShiftRight, whole, shift), is_masked)
            }
            Node::Join { low, width, high } => {
                let (upper, is_masked) = self.shifted(high, width);
                if self.graph.as_constant(low) == Some(0) {
                    return (upper, is_masked);
                }
                let lower = self.masked(low);
                (self.function.binary(Binary::Or, lower, upper), is_masked)
            }
            Node::Sum(sum) if self.carries[id.index()] => (self.wide(id, sum), false),
            Node::Sum(sum) => {
                let value = self.sum(sum, |this, operand| this.low(operand, width));
                let is_clean = |operand| {
                    let unmasked = self.computed.get(operand, Form::Unmasked);
                    self.graph.width(operand) < width
                        || unmasked.is_none_or(|unmasked| self.is_masked(operand, unmasked))
                };
                (value, !self.graph.may_carry(sum) && [sum.a, sum.b].into_iter().all(is_clean))
            }
            Node::Carry(of) => {
                let Node::Sum(sum) = self.graph[of] else { unreachable!("only sums carry") };
                let wide = self.wide(of, sum);
                let shift = if sum.subtract { 63 } else { sum.width };
                (self.function.with_constant(Binary::ShiftRight, wide, shift), true)
            }
            Node::Product(a, b) => {
                let (a, b) = (self.masked(a), self.masked(b));
                (self.function.binary(Binary::Multiply, a, b), true)
            }
            Node::Bitwise(operation, a, b) => {
                let (x, y) = (self.low(a, width), self.low(b, width));
                let is_masked = self.is_masked(a, x) && self.is_masked(b, y);
                let operation = match operation {
                    Bitwise::And => Binary::And,
                    Bitwise::Or => Binary::Or,
                    Bitwise::Xor => Binary::Xor,
                };
                (self.function.binary(operation, x, y), is_masked)
            }
            Node::Offset(word, delta) => {
                let word = self.low(word, 16);
                (self.plus(word, delta), false)
            }
            Node::IsZero(_) => {
                let is_zero = self.test(id);
                (self.function.set(is_zero), true)
            }
            Node::Select(condition, set, clear) => {
                let condition = self.test(condition);
                let (x, y) = (self.low(set, width), self.low(clear, width));
                let is_masked = self.is_masked(set, x) && self.is_masked(clear, y);
                (self.function.select(condition, x, y), is_masked)
            }
            Node::Min(a, b) => {
                let (a, b) = (self.masked(a), self.masked(b));
                (self.function.unsigned_min(a, b), true)
            }
        }
    }

    /// Returns `id << by`, and whether that needs no masking.
    fn shifted(&mut self, id: Id, by: u32) -> (Value, bool) {
        if let Some(constant) = self.graph.as_constant(id) {
            return (self.function.constant((constant << by) as i64), true);
        }
        let value = self.unmasked(id);
        (self.function.with_constant(Binary::ShiftLeft, value, by), self.is_masked(id, value))
    }

    fn wide(&mut self, id: Id, sum: Sum) -> Value {
        self.computed.get(id, Form::Wide).unwrap_or_else(|| {
            let value = self.sum(sum, Self::masked);
            self.computed.set(id, Form::Wide, value)
        })
    }

    fn sum(&mut self, sum: Sum, operand: impl Fn(&mut Self, Id) -> Value) -> Value {
        let operation = if sum.subtract { Binary::Subtract } else { Binary::Add };
        let first = operand(self, sum.a);
        [sum.b, sum.carry].into_iter().fold(first, |total, term| {
            let term = operand(self, term);
            self.function.binary(operation, total, term)
        })
    }

    /// Returns the comparison that holds if the bit `condition` is set.
    pub fn test(&mut self, condition: Id) -> Comparison {
        let (of, bits) = match self.graph[condition] {
            Node::IsZero(value) => {
                return self.any_set(value, mask(self.graph.width(value))).gives(false);
            }
            Node::Carry(of) if let Node::Sum(sum @ Sum { subtract: true, .. }) = self.graph[of] => {
                return Comparison(self.wide(of, sum), Condition::Less, Value::ZERO);
            }
            Node::Field { of, shift, .. } => (of, 1 << shift),
            _ => (condition, 1),
        };
        self.any_set(of, bits)
    }

    fn any_set(&mut self, id: Id, bits: u64) -> Comparison {
        let value = self.unmasked(id);
        if bits == mask(self.graph.width(id)) && self.is_masked(id, value) {
            return Comparison(value, Condition::NotEqual, Value::ZERO);
        }
        Comparison(value, Condition::NotDisjoint, self.function.constant(bits as i64))
    }
}
