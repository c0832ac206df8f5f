//! The 32-bit multiply-accumulate block, and the nine-byte column sum that it adds to.
//!
//! The block leaves r14, r15, r24, r25 and the pointers to the loops around it.

use avrprof_codegen::builder::*;

use crate::words::WORD;

/// The column sum. Its value includes the carry catchers until it is [folded](fold).
pub(crate) const SUM: [Reg; 9] = [r(2), r(3), r(4), r(5), r(6), r(7), r(8), r(9), r(10)];
/// Pairs with the top byte of the sum, so that one `MOVW` moves that byte and clears its neighbour.
pub(crate) const ZERO: Reg = r(11);
/// Count the carries into bytes 4 and 6 of the sum.
pub(crate) const CATCHERS: [Reg; 2] = [r(12), r(13)];
/// The word from the operand that is read upwards.
pub(crate) const A: [Reg; WORD] = [r(16), r(17), r(18), r(19)];
/// Half of the word from the operand that is read downwards.
const B: [Reg; 2] = [r(20), r(21)];
/// A product that takes in the carries of two others.
const HELD: [Reg; 2] = [r(22), r(23)];
/// `B` and `HELD`, which are free between blocks.
pub(crate) const SPARE: [Reg; WORD] = [B[0], B[1], HELD[0], HELD[1]];

/// Where in its column a block stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    /// First, after [`shift_for_first`]: bytes 4 to 7 of the sum are written, not added to.
    First,
    Inner,
    /// Last of up to 128, whose 256 carries would overflow the upper catcher.
    Last,
}

pub(crate) fn name_registers(asm: &mut Asm) {
    asm.name_numbered(&SUM, "z");
    asm.name(ZERO, "zero");
    asm.name_numbered(&CATCHERS, "catch");
    asm.name_numbered(&A, "a");
    asm.name_numbered(&B, "b");
    asm.name_numbered(&HELD, "held");
}

/// sum += the word at `up`, which advances, times the word below `down`, which retreats.
pub(crate) fn multiply_add(asm: &mut Asm, up: Reg, down: Reg, place: Place) {
    A.iter().for_each(|&byte| asm.ld_inc(byte, up));
    multiply_add_loaded(asm, down, place);
}

/// The same, with the first factor already in [`A`].
pub(crate) fn multiply_add_loaded(asm: &mut Asm, down: Reg, place: Place) {
    let (low, high) = ([A[0], A[1]], [A[2], A[3]]);
    let load_half = |asm: &mut Asm| B.iter().rev().for_each(|&byte| asm.ld_dec(byte, down));

    load_half(asm);
    if place == Place::First {
        asm.mul(high[0], B[0]);
        asm.movw(SUM[4], R0);
        cross_products(asm, high, SUM[5], [SUM[6], SUM[7]]);
    } else {
        group(asm, high, 4, &SUM[8..]);
    }
    group(asm, low, 2, &CATCHERS[1..]);
    load_half(asm);
    group(asm, high, 2, if place == Place::Last { &SUM[6..] } else { &CATCHERS[1..] });
    group(asm, low, 0, &CATCHERS[..1]);
}

/// sum[at..at + 4] += a * B, from the most significant byte product down.
fn group(asm: &mut Asm, a: [Reg; 2], at: usize, carry_into: &[Reg]) {
    cross_products(asm, a, SUM[at + 1], HELD);
    asm.mul(a[0], B[0]);
    add_chain(asm, &SUM[at..at + 4], &[R0, R1, HELD[0], HELD[1]]);
    carry_into.iter().for_each(|&byte| asm.adc(byte, ZERO));
}

/// top:below = 256 a1 b1 + a0 b1 + a1 b0 + below, which always fits in these three bytes.
fn cross_products(asm: &mut Asm, a: [Reg; 2], below: Reg, top: [Reg; 2]) {
    asm.mul(a[1], B[1]);
    asm.movw(top[0], R0);
    for (a, b) in [(a[0], B[1]), (a[1], B[0])] {
        asm.mul(a, b);
        add_chain(asm, &[below, top[0], top[1]], &[R0, R1]);
    }
}

/// sum += addend, which is extended with zeros.
pub(crate) fn add_chain(asm: &mut Asm, sum: &[Reg], addend: &[Reg]) {
    asm.add(sum[0], addend[0]);
    for (index, &byte) in sum.iter().enumerate().skip(1) {
        asm.adc(byte, addend.get(index).copied().unwrap_or(ZERO));
    }
}

/// Clears the sum, its catchers and `ZERO`.
pub(crate) fn clear(asm: &mut Asm) {
    asm.clr(ZERO);
    clear_pairs(asm, &[SUM[0], SUM[2], SUM[4], SUM[6], CATCHERS[0]]);
}

/// Clears the top byte of the sum, and with its help these pairs.
fn clear_pairs(asm: &mut Asm, pairs: &[Reg]) {
    asm.clr(SUM[8]);
    pairs.iter().for_each(|&pair| asm.movw(pair, SUM[8]));
}

/// Adds the catchers to the sum. A shift must follow, to clear them.
pub(crate) fn fold(asm: &mut Asm) {
    add_chain(asm, &SUM[4..], &[CATCHERS[0], ZERO, CATCHERS[1]]);
}

/// Drops the low word of the folded sum.
pub(crate) fn shift(asm: &mut Asm) {
    shift_into(asm, SUM[4], &[SUM[6], CATCHERS[0]]);
}

/// The same in two cycles less, where a [`Place::First`] block follows.
pub(crate) fn shift_for_first(asm: &mut Asm) {
    shift_into(asm, CATCHERS[0], &[]);
}

fn shift_into(asm: &mut Asm, top: Reg, cleared: &[Reg]) {
    asm.movw(SUM[0], SUM[4]);
    asm.movw(SUM[2], SUM[6]);
    asm.movw(top, SUM[8]);
    clear_pairs(asm, cleared);
}

pub(crate) fn store(asm: &mut Asm, pointer: Reg, bytes: &[Reg]) {
    bytes.iter().for_each(|&byte| asm.st_inc(pointer, byte));
}

/// Jumps unless the registers are equal, in three cycles. A block is too long for a branch.
pub(crate) fn repeat_until(asm: &mut Asm, label: Label, register: Reg, end: Reg) {
    asm.cpse(register, end);
    asm.rjmp(label);
}
