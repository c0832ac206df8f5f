//! Loops over numbers whose length, in 32-bit words, is known only at run time.

use crate::builder::*;

/// The bytes of a word.
pub(crate) const WORD: usize = 4;

/// Repeats `body` as often as `counter` says, at least once, and keeps the carry between rounds.
pub(crate) fn count_down(asm: &mut Asm, counter: Reg, body: impl FnOnce(&mut Asm)) {
    let again = asm.here("word");
    body(asm);
    asm.dec(counter);
    asm.brne(again);
}

/// Runs `step` on each byte of `words` words. `counter` is overwritten.
pub(crate) fn each_byte(asm: &mut Asm, counter: Reg, words: Reg, step: impl Fn(&mut Asm)) {
    if counter != words {
        asm.mov(counter, words);
    }
    count_down(asm, counter, |asm| (0..WORD).for_each(|_| step(asm)));
}

/// Adds one pair to another.
pub(crate) fn add_pair(asm: &mut Asm, pair: Reg, addend: Reg) {
    asm.add(pair, addend);
    asm.adc(pair.high(), addend.high());
}

/// Subtracts one pair from another.
pub(crate) fn subtract_pair(asm: &mut Asm, pair: Reg, subtrahend: Reg) {
    asm.sub(pair, subtrahend);
    asm.sbc(pair.high(), subtrahend.high());
}

/// r1:r0 = count * factor. `temporary` is r16 or above.
pub(crate) fn scale(asm: &mut Asm, count: Reg, factor: usize, temporary: Reg) {
    asm.ldi(temporary, factor.try_into().expect("the factor is a byte"));
    asm.mul(count, temporary);
}

/// Takes as many bytes of stack as the pair `bytes` says. They lie at `pair + 1` and up.
pub(crate) fn reserve(asm: &mut Asm, pair: Reg, bytes: Reg) {
    asm.read_sp(pair);
    subtract_pair(asm, pair, bytes);
    asm.write_sp(pair);
}

/// Gives back what [`reserve`] took.
pub(crate) fn release(asm: &mut Asm, pair: Reg, bytes: Reg) {
    asm.read_sp(pair);
    add_pair(asm, pair, bytes);
    asm.write_sp(pair);
}
