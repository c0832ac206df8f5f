//! Loops over numbers whose length, in 32-bit words, is known only at run time.

use avrprof_codegen::builder::*;

/// The bytes of a word.
pub(crate) const WORD: usize = 4;
/// The same, as an immediate.
pub(crate) const STEP: u8 = WORD as u8;

/// Repeats `body` as often as `counter` says, at least once, and keeps the carry between rounds.
pub(crate) fn count_down(asm: &mut Asm, counter: Reg, body: impl FnOnce(&mut Asm)) {
    let again = asm.here("word");
    body(asm);
    asm.dec(counter);
    asm.brne(again);
}

/// Runs `step` on each byte of `words` words. `counter` is overwritten.
pub(crate) fn each_byte(asm: &mut Asm, counter: Reg, words: Reg, step: impl Fn(&mut Asm)) {
    asm.mov(counter, words);
    count_down(asm, counter, |asm| (0..WORD).for_each(|_| step(asm)));
}

/// r1:r0 = count * factor. `temporary` is r16 or above.
pub(crate) fn scale(asm: &mut Asm, count: Reg, factor: usize, temporary: Reg) {
    asm.ldi(temporary, factor.try_into().expect("the factor is a byte"));
    asm.mul(count, temporary);
}

/// Takes as many bytes of stack as the pair `bytes` says. They lie at `pair + 1` and up.
pub(crate) fn reserve(asm: &mut Asm, pair: Reg, bytes: Reg) {
    asm.read_sp(pair);
    asm.subtract_pair(pair, bytes);
    asm.write_sp(pair);
}

/// Gives back what [`reserve`] took.
pub(crate) fn release(asm: &mut Asm, pair: Reg, bytes: Reg) {
    asm.read_sp(pair);
    asm.add_pair(pair, bytes);
    asm.write_sp(pair);
}
