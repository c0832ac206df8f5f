//! Emits the Cranelift instructions that compute expressions.

use std::mem::offset_of;

use avrprof_sim::State;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, InstructionData, Value};

use super::computed::Form;
use super::lowering::Lowering;
use super::stubs::in_bounds;
use crate::expression::{Address, Bitwise, Id, Node, Sum, mask};
use crate::layout::Layout;
use crate::trace::Place;

impl Lowering<'_> {
    pub fn constant(&mut self, value: impl Into<i64>) -> Value {
        self.cursor.ins().iconst(I64, value.into())
    }

    pub fn plus(&mut self, value: Value, delta: impl Into<i64>) -> Value {
        match delta.into() {
            0 => value,
            delta => self.cursor.ins().iadd_imm_s(value, delta),
        }
    }

    pub fn load(&mut self, width: u32, pointer: Value, offset: i32) -> Value {
        match width {
            ..=8 => self.cursor.ins().uload8(I64, in_bounds(), pointer, offset),
            9..=16 => self.cursor.ins().uload16(I64, in_bounds(), pointer, offset),
            17..=32 => self.cursor.ins().uload32(in_bounds(), pointer, offset),
            _ => self.cursor.ins().load(I64, in_bounds(), pointer, offset),
        }
    }

    pub fn store(&mut self, width: u32, value: Value, pointer: Value, offset: i32) {
        let narrow = match width {
            ..=8 => I8,
            9..=16 => I16,
            17..=32 => I32,
            _ => I64,
        };
        // A constant of the store's own type becomes a part of the instruction.
        let value = match self.as_constant(value) {
            _ if narrow == I64 => value,
            Some(constant) => {
                self.cursor.ins().iconst(narrow, constant & mask(narrow.bits()) as i64)
            }
            None => self.cursor.ins().ireduce(narrow, value),
        };
        self.cursor.ins().store(in_bounds(), value, pointer, offset);
    }

    fn as_constant(&self, value: Value) -> Option<i64> {
        let dfg = &self.cursor.func.dfg;
        match dfg.insts[dfg.value_def(value).inst()?] {
            InstructionData::UnaryImm { imm, .. } => Some(imm.bits()),
            _ => None,
        }
    }

    /// The word with this index in the shared block.
    pub fn word(&mut self, index: usize) -> Value {
        self.load(64, self.shared, Layout::offset(index))
    }

    pub fn set_word(&mut self, index: usize, value: Value) {
        self.store(64, value, self.shared, Layout::offset(index));
    }

    pub fn add_to_word(&mut self, index: usize, addend: Value) {
        let word = self.word(index);
        let sum = self.cursor.ins().iadd(word, addend);
        self.set_word(index, sum);
    }

    /// Where `address` indexes the table at `table` in the state, as a pointer and an offset.
    pub fn indexed(&mut self, table: usize, address: Address) -> (Value, i32) {
        let offset = table as i32 + address.delta;
        if let Some(base) = self.graph.as_constant(address.base) {
            return (self.state, offset + base as i32);
        }
        let base = self.masked(address.base);
        (self.cursor.ins().iadd(self.state, base), offset)
    }

    /// A value whose low `width` bits are those of `id`.
    pub fn low(&mut self, id: Id, width: u32) -> Value {
        if width <= self.graph.width(id) { self.unmasked(id) } else { self.masked(id) }
    }

    /// Returns `id` with anything in the bits above its width.
    pub fn unmasked(&mut self, id: Id) -> Value {
        // Constants are made anew for each use, so that none has to be kept in a register.
        if let Some(constant) = self.graph.as_constant(id) {
            return self.constant(constant as i64);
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
        let value = match self.graph.width(id) {
            width @ (8 | 16 | 32) => {
                let narrow = [I8, I16, I32][width as usize / 16];
                let narrow = self.cursor.ins().ireduce(narrow, unmasked);
                self.cursor.ins().uextend(I64, narrow)
            }
            width => self.cursor.ins().band_imm_u(unmasked, mask(width) as i64),
        };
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
            Node::Constant(constant) => (self.constant(constant as i64), true),
            Node::Input(place) => {
                let value = self.load(width, self.state, Place::ALL[place].offset as i32);
                (value, width.is_multiple_of(8))
            }
            Node::Carried(_) => unreachable!("bound at the start of each iteration"),
            Node::Load(address) => {
                let (pointer, offset) = self.indexed(offset_of!(State, data), address);
                (self.load(8, pointer, offset), true)
            }
            Node::Flash(address) => {
                let (address, end) =
                    (self.masked(address), self.constant(self.layout.program_bytes));
                let wrapped =
                    self.cursor.ins().band_imm_u(address, i64::from(self.layout.flash_mask));
                let index = self.cursor.ins().umin(wrapped, end);
                let pointer = self.cursor.ins().iadd(self.shared, index);
                (self.load(8, pointer, Layout::offset(self.layout.flash())), true)
            }
            Node::Field { of, shift: 0, .. } => (self.unmasked(of), false),
            Node::Field { of, shift, .. } => {
                let whole = self.unmasked(of);
                let is_masked = shift + width == self.graph.width(of) && self.is_masked(of, whole);
                (self.cursor.ins().ushr_imm_u(whole, i64::from(shift)), is_masked)
            }
            Node::Join { low, width, high } => {
                let (upper, is_masked) = self.shifted(high, width);
                if self.graph.as_constant(low) == Some(0) {
                    return (upper, is_masked);
                }
                let lower = self.masked(low);
                (self.cursor.ins().bor(lower, upper), is_masked)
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
                (self.cursor.ins().ushr_imm_u(wide, i64::from(shift)), true)
            }
            Node::Product(a, b) => {
                let (a, b) = (self.masked(a), self.masked(b));
                (self.cursor.ins().imul(a, b), true)
            }
            Node::Bitwise(operation, a, b) => {
                let (x, y) = (self.low(a, width), self.low(b, width));
                let is_masked = self.is_masked(a, x) && self.is_masked(b, y);
                let value = match operation {
                    Bitwise::And => self.cursor.ins().band(x, y),
                    Bitwise::Or => self.cursor.ins().bor(x, y),
                    Bitwise::Xor => self.cursor.ins().bxor(x, y),
                };
                (value, is_masked)
            }
            Node::Offset(word, delta) => {
                let word = self.low(word, 16);
                (self.plus(word, delta), false)
            }
            Node::IsZero(value) => {
                let value = self.masked(value);
                let zero = self.cursor.ins().icmp_imm_u(IntCC::Equal, value, 0);
                (self.cursor.ins().uextend(I64, zero), true)
            }
            Node::Select(condition, set, clear) => {
                let condition = self.masked(condition);
                let (x, y) = (self.low(set, width), self.low(clear, width));
                let is_masked = self.is_masked(set, x) && self.is_masked(clear, y);
                (self.cursor.ins().select(condition, x, y), is_masked)
            }
            Node::Min(a, b) => {
                let (a, b) = (self.masked(a), self.masked(b));
                (self.cursor.ins().umin(a, b), true)
            }
        }
    }

    /// Returns `id << by`, and whether that needs no masking.
    fn shifted(&mut self, id: Id, by: u32) -> (Value, bool) {
        if let Some(constant) = self.graph.as_constant(id) {
            return (self.constant((constant << by) as i64), true);
        }
        let value = self.unmasked(id);
        (self.cursor.ins().ishl_imm_u(value, i64::from(by)), self.is_masked(id, value))
    }

    fn wide(&mut self, id: Id, sum: Sum) -> Value {
        self.computed.get(id, Form::Wide).unwrap_or_else(|| {
            let value = self.sum(sum, Self::masked);
            self.computed.set(id, Form::Wide, value)
        })
    }

    fn sum(&mut self, sum: Sum, operand: impl Fn(&mut Self, Id) -> Value) -> Value {
        let mut total = operand(self, sum.a);
        for term in [sum.b, sum.carry] {
            if self.graph.as_constant(term) != Some(0) {
                let term = operand(self, term);
                let ins = self.cursor.ins();
                total = if sum.subtract { ins.isub(total, term) } else { ins.iadd(total, term) };
            }
        }
        total
    }

    /// A value to branch on, and whether it is zero when the bit `condition` is set.
    pub fn test(&mut self, condition: Id) -> (Value, bool) {
        match self.graph[condition] {
            Node::IsZero(value) => (self.masked(value), true),
            Node::Carry(of) if let Node::Sum(sum @ Sum { subtract: true, .. }) = self.graph[of] => {
                let wide = self.wide(of, sum);
                (self.cursor.ins().icmp_imm_s(IntCC::SignedLessThan, wide, 0), false)
            }
            Node::Field { of, shift, .. } => {
                let whole = self.unmasked(of);
                (self.cursor.ins().band_imm_u(whole, 1i64 << shift), false)
            }
            _ => (self.masked(condition), false),
        }
    }
}
