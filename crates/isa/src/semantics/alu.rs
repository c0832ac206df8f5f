//! Arithmetic and logic, with their flags.

use super::cell::Cell;
use super::cpu::{Cpu, CpuExt};
use crate::register::{Flag, Reg};

/// Whether an addition or subtraction continues one of the bytes below.
#[derive(Clone, Copy, PartialEq)]
pub enum Carry {
    Without,
    With,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Unsigned,
    Signed,
}

#[inline(always)]
fn carry_in<C: Cpu>(cpu: &mut C, carry: Carry) -> C::Value {
    match carry {
        Carry::Without => cpu.constant(0),
        Carry::With => cpu.flag(Flag::C),
    }
}

/// N, V and S from bit 7 of `result` and of `overflow`.
#[inline(always)]
fn set_signs<C: Cpu>(cpu: &mut C, result: C::Value, overflow: C::Value) {
    let sign = cpu.xor(result, overflow);
    cpu.set_flag_from(Flag::N, result, 7);
    cpu.set_flag_from(Flag::V, overflow, 7);
    cpu.set_flag_from(Flag::S, sign, 7);
}

#[inline(always)]
fn set_zero<C: Cpu>(cpu: &mut C, result: C::Value) {
    let zero = cpu.is_zero(result);
    cpu.set_flag(Flag::Z, zero);
}

/// The signs of `result = a + b`, which overflows when both operands differ from it in sign.
/// Returns the carry into each bit.
#[inline(always)]
fn set_signs_of_sum<C: Cpu>(cpu: &mut C, a: C::Value, b: C::Value, result: C::Value) -> C::Value {
    let (a_differs, b_differs) = (cpu.xor(a, result), cpu.xor(b, result));
    let overflow = cpu.and(a_differs, b_differs);
    set_signs(cpu, result, overflow);
    cpu.xor(a_differs, b)
}

/// The signs of `result = a - b`, which overflows when `a` differs in sign from both others.
/// Returns the borrow into each bit.
#[inline(always)]
fn set_signs_of_difference<C: Cpu>(
    cpu: &mut C,
    a: C::Value,
    b: C::Value,
    result: C::Value,
) -> C::Value {
    let (b_differs, result_differs) = (cpu.xor(a, b), cpu.xor(a, result));
    let overflow = cpu.and(b_differs, result_differs);
    set_signs(cpu, result, overflow);
    cpu.xor(b_differs, result)
}

#[inline(always)]
pub fn add<C: Cpu>(cpu: &mut C, a: C::Value, b: C::Value, carry: Carry) -> C::Value {
    let carry = carry_in(cpu, carry);
    let [result, carry] = cpu.add(a, b, carry);
    let carries = set_signs_of_sum(cpu, a, b, result);
    cpu.set_flag_from(Flag::H, carries, 4);
    cpu.set_flag(Flag::C, carry);
    set_zero(cpu, result);
    result
}

#[inline(always)]
pub fn subtract<C: Cpu>(cpu: &mut C, a: C::Value, b: C::Value, carry: Carry) -> C::Value {
    let borrow = carry_in(cpu, carry);
    let [result, borrow] = cpu.subtract(a, b, borrow);
    let borrows = set_signs_of_difference(cpu, a, b, result);
    cpu.set_flag_from(Flag::H, borrows, 4);
    cpu.set_flag(Flag::C, borrow);
    let mut zero = cpu.is_zero(result);
    if carry == Carry::With {
        // A long difference is zero only if the bytes below were too.
        let below = cpu.flag(Flag::Z);
        zero = cpu.and(below, zero);
    }
    cpu.set_flag(Flag::Z, zero);
    result
}

/// `a - a - C`, stated without `a`, so that it is plain that nothing of `a` is left in it.
#[inline(always)]
pub fn subtract_from_itself<C: Cpu>(cpu: &mut C, carry: Carry) -> C::Value {
    let zero = cpu.constant(0);
    subtract(cpu, zero, zero, carry)
}

/// Sets the flags of AND, OR and their kin.
#[inline(always)]
pub fn logical<C: Cpu>(cpu: &mut C, result: C::Value) -> C::Value {
    let no_overflow = cpu.constant(0);
    set_signs(cpu, result, no_overflow);
    set_zero(cpu, result);
    result
}

#[inline(always)]
pub fn complement<C: Cpu>(cpu: &mut C, a: C::Value) -> C::Value {
    let (ones, one) = (cpu.constant(0xff), cpu.constant(1));
    let result = cpu.xor(a, ones);
    cpu.set_flag(Flag::C, one);
    logical(cpu, result)
}

/// INC, and DEC as the addition of 0xff. C and H stay.
#[inline(always)]
pub fn count<C: Cpu>(cpu: &mut C, a: C::Value, step: u8) -> C::Value {
    let (step, zero) = (cpu.constant(step.into()), cpu.constant(0));
    let [result, _] = cpu.add(a, step, zero);
    set_signs_of_sum(cpu, a, step, result);
    set_zero(cpu, result);
    result
}

/// Shifts `top` in from the left, and bit 0 out into C.
#[inline(always)]
pub fn shift_right<C: Cpu>(cpu: &mut C, a: C::Value, top: C::Value) -> C::Value {
    let (carry, rest) = (cpu.bit(a, 0), cpu.field(a, 1, 7));
    let result = cpu.join(rest, 7, top);
    let overflow = cpu.xor(top, carry);
    cpu.set_flag(Flag::C, carry);
    cpu.set_flag(Flag::N, top);
    cpu.set_flag(Flag::V, overflow);
    cpu.set_flag(Flag::S, carry);
    set_zero(cpu, result);
    result
}

/// ADIW, and SBIW with a negative `delta`. So small a step wraps only by changing bit 15.
#[inline(always)]
pub fn step_word<C: Cpu>(cpu: &mut C, pair: Reg, delta: i32) {
    let before = cpu.pair(pair);
    let after = cpu.offset(before, delta);
    cpu.set_pair(pair, after);
    let (old_high, new_high) = (cpu.byte(before, 1), cpu.byte(after, 1));
    let changed = cpu.xor(old_high, new_high);
    let (rose, fell) = (cpu.and(changed, new_high), cpu.and(changed, old_high));
    let (overflow, carry) = if delta < 0 { (fell, rose) } else { (rose, fell) };
    set_signs(cpu, new_high, overflow);
    cpu.set_flag_from(Flag::C, carry, 7);
    set_zero(cpu, after);
}

#[inline(always)]
fn extend<C: Cpu>(cpu: &mut C, (register, sign): (Reg, Sign)) -> C::Value {
    let byte = cpu.register(register);
    if sign == Sign::Unsigned {
        return byte;
    }
    let bias = cpu.constant(0x80);
    let biased = cpu.xor(byte, bias);
    cpu.offset(biased, -0x80)
}

/// r1:r0 = a * b << shift. C is the product's top bit before the shift.
#[inline(always)]
pub fn multiply<C: Cpu>(cpu: &mut C, a: (Reg, Sign), b: (Reg, Sign), shift: u32) {
    let (a, b) = (extend(cpu, a), extend(cpu, b));
    let product = cpu.multiply(a, b);
    let (zero, kept) = (cpu.constant(0), cpu.field(product, 0, 16 - shift));
    let result = cpu.join(zero, shift, kept);
    cpu.set_pair(Reg::R0, result);
    cpu.set_flag_from(Flag::C, product, 15);
    set_zero(cpu, result);
}

/// accumulator += a * b, modulo 2^32. No flag changes.
#[inline(always)]
pub fn multiply_accumulate<C: Cpu>(cpu: &mut C, a: C::Value, b: C::Value) {
    let (product, before) = (cpu.multiply(a, b), cpu.get(Cell::Accumulator));
    let (mut after, mut carry) = (cpu.constant(0), cpu.constant(0));
    for index in 0..4 {
        let (old, addend) = (cpu.byte(before, index), cpu.byte(product, index));
        let sum;
        [sum, carry] = cpu.add(old, addend, carry);
        after = cpu.join(after, 8 * index, sum);
    }
    cpu.set(Cell::Accumulator, after);
}
