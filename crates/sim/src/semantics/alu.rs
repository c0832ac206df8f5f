//! Arithmetic and logic, with their flags.

use avrprof_isa::{Flag, Reg};

use super::{Cell, Core, CoreExt};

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
fn carry_in<C: Core>(core: &mut C, carry: Carry) -> C::Value {
    match carry {
        Carry::Without => core.constant(0),
        Carry::With => core.flag(Flag::C),
    }
}

/// N, V and S from bit 7 of `result` and of `overflow`.
#[inline(always)]
fn set_signs<C: Core>(core: &mut C, result: C::Value, overflow: C::Value) {
    let sign = core.xor(result, overflow);
    core.set_flag_from(Flag::N, result, 7);
    core.set_flag_from(Flag::V, overflow, 7);
    core.set_flag_from(Flag::S, sign, 7);
}

#[inline(always)]
fn set_zero<C: Core>(core: &mut C, result: C::Value) {
    let zero = core.is_zero(result);
    core.set_flag(Flag::Z, zero);
}

/// The signs of `result = a + b`, which overflows when both operands differ from it in sign.
/// Returns the carry into each bit.
#[inline(always)]
fn set_signs_of_sum<C: Core>(core: &mut C, a: C::Value, b: C::Value, result: C::Value) -> C::Value {
    let (a_differs, b_differs) = (core.xor(a, result), core.xor(b, result));
    let overflow = core.and(a_differs, b_differs);
    set_signs(core, result, overflow);
    core.xor(a_differs, b)
}

/// The signs of `result = a - b`, which overflows when `a` differs in sign from both others.
/// Returns the borrow into each bit.
#[inline(always)]
fn set_signs_of_difference<C: Core>(
    core: &mut C,
    a: C::Value,
    b: C::Value,
    result: C::Value,
) -> C::Value {
    let (b_differs, result_differs) = (core.xor(a, b), core.xor(a, result));
    let overflow = core.and(b_differs, result_differs);
    set_signs(core, result, overflow);
    core.xor(b_differs, result)
}

#[inline(always)]
pub fn add<C: Core>(core: &mut C, a: C::Value, b: C::Value, carry: Carry) -> C::Value {
    let carry = carry_in(core, carry);
    let [result, carry] = core.add(a, b, carry);
    let carries = set_signs_of_sum(core, a, b, result);
    core.set_flag_from(Flag::H, carries, 4);
    core.set_flag(Flag::C, carry);
    set_zero(core, result);
    result
}

#[inline(always)]
pub fn subtract<C: Core>(core: &mut C, a: C::Value, b: C::Value, carry: Carry) -> C::Value {
    let borrow = carry_in(core, carry);
    let [result, borrow] = core.subtract(a, b, borrow);
    let borrows = set_signs_of_difference(core, a, b, result);
    core.set_flag_from(Flag::H, borrows, 4);
    core.set_flag(Flag::C, borrow);
    let mut zero = core.is_zero(result);
    if carry == Carry::With {
        // A long difference is zero only if the bytes below were too.
        let below = core.flag(Flag::Z);
        zero = core.and(below, zero);
    }
    core.set_flag(Flag::Z, zero);
    result
}

/// `a - a - C`, stated without `a`, so that it is plain that nothing of `a` is left in it.
#[inline(always)]
pub fn subtract_from_itself<C: Core>(core: &mut C, carry: Carry) -> C::Value {
    let zero = core.constant(0);
    subtract(core, zero, zero, carry)
}

/// Sets the flags of AND, OR and their kin.
#[inline(always)]
pub fn logical<C: Core>(core: &mut C, result: C::Value) -> C::Value {
    let no_overflow = core.constant(0);
    set_signs(core, result, no_overflow);
    set_zero(core, result);
    result
}

#[inline(always)]
pub fn complement<C: Core>(core: &mut C, a: C::Value) -> C::Value {
    let (ones, one) = (core.constant(0xff), core.constant(1));
    let result = core.xor(a, ones);
    core.set_flag(Flag::C, one);
    logical(core, result)
}

/// INC, and DEC as the addition of 0xff. C and H stay.
#[inline(always)]
pub fn count<C: Core>(core: &mut C, a: C::Value, step: u8) -> C::Value {
    let (step, zero) = (core.constant(step.into()), core.constant(0));
    let [result, _] = core.add(a, step, zero);
    set_signs_of_sum(core, a, step, result);
    set_zero(core, result);
    result
}

/// Shifts `top` in from the left, and bit 0 out into C.
#[inline(always)]
pub fn shift_right<C: Core>(core: &mut C, a: C::Value, top: C::Value) -> C::Value {
    let (carry, rest) = (core.bit(a, 0), core.field(a, 1, 7));
    let result = core.join(rest, 7, top);
    let overflow = core.xor(top, carry);
    core.set_flag(Flag::C, carry);
    core.set_flag(Flag::N, top);
    core.set_flag(Flag::V, overflow);
    core.set_flag(Flag::S, carry);
    set_zero(core, result);
    result
}

/// ADIW, and SBIW with a negative `delta`. So small a step wraps only by changing bit 15.
#[inline(always)]
pub fn step_word<C: Core>(core: &mut C, pair: Reg, delta: i32) {
    let before = core.pair(pair);
    let after = core.offset(before, delta);
    core.set_pair(pair, after);
    let (old_high, new_high) = (core.byte(before, 1), core.byte(after, 1));
    let changed = core.xor(old_high, new_high);
    let (rose, fell) = (core.and(changed, new_high), core.and(changed, old_high));
    let (overflow, carry) = if delta < 0 { (fell, rose) } else { (rose, fell) };
    set_signs(core, new_high, overflow);
    core.set_flag_from(Flag::C, carry, 7);
    set_zero(core, after);
}

#[inline(always)]
fn extend<C: Core>(core: &mut C, (register, sign): (Reg, Sign)) -> C::Value {
    let byte = core.register(register);
    if sign == Sign::Unsigned {
        return byte;
    }
    let bias = core.constant(0x80);
    let biased = core.xor(byte, bias);
    core.offset(biased, -0x80)
}

/// r1:r0 = a * b << shift. C is the product's top bit before the shift.
#[inline(always)]
pub fn multiply<C: Core>(core: &mut C, a: (Reg, Sign), b: (Reg, Sign), shift: u32) {
    let (a, b) = (extend(core, a), extend(core, b));
    let product = core.multiply(a, b);
    let (zero, kept) = (core.constant(0), core.field(product, 0, 16 - shift));
    let result = core.join(zero, shift, kept);
    core.set_pair(Reg::R0, result);
    core.set_flag_from(Flag::C, product, 15);
    set_zero(core, result);
}

/// accumulator += a * b, modulo 2^32. No flag changes.
#[inline(always)]
pub fn multiply_accumulate<C: Core>(core: &mut C, a: C::Value, b: C::Value) {
    let (product, before) = (core.multiply(a, b), core.get(Cell::Accumulator));
    let (mut after, mut carry) = (core.constant(0), core.constant(0));
    for index in 0..4 {
        let (old, addend) = (core.byte(before, index), core.byte(product, index));
        let sum;
        [sum, carry] = core.add(old, addend, carry);
        after = core.join(after, 8 * index, sum);
    }
    core.set(Cell::Accumulator, after);
}
