//! Modular addition and subtraction, and the final subtraction that the other kernels share.

use avrprof_codegen::builder::*;

use crate::catalogue::Config;
use crate::words::each_byte;

const BYTE: Reg = r(20);
const COUNTER: Reg = r(21);
/// The bit above a number's top byte, and then a mask.
pub(super) const TOP: Reg = r(22);

const MODULUS: Reg = argument(3);
const WORDS: Reg = argument(4);

/// An instruction that takes the carry in and passes it on.
type Chain = fn(&mut Asm, Reg, Reg);

/// `void f(uint8_t *r, const uint8_t *a, const uint8_t *b, const uint8_t *n, uint8_t words)`
pub fn mod_add(_: &Config) -> Asm {
    let mut asm = combine("r = a + b", Asm::adc);
    asm.clr(TOP);
    asm.rol(TOP);
    reduce_once(&mut asm, argument(0), MODULUS, WORDS);
    asm
}

/// `void f(uint8_t *r, const uint8_t *a, const uint8_t *b, const uint8_t *n, uint8_t words)`
pub fn mod_sub(_: &Config) -> Asm {
    let mut asm = combine("r = a - b", Asm::sbc);
    asm.comment("r += n if that borrowed, and zero if not");
    asm.sbc(TOP, TOP);
    apply_masked(&mut asm, argument(0), MODULUS, WORDS, Asm::adc);
    asm
}

fn combine(comment: &str, chain: Chain) -> Asm {
    let mut asm = Asm::new();
    asm.frame(&[(Z, argument(0)), (X, argument(1)), (Y, argument(2))]);
    asm.comment(comment);
    asm.clc();
    each_byte(&mut asm, COUNTER, WORDS, |asm| {
        asm.ld_inc(BYTE, X);
        asm.ld_inc(R0, Y);
        chain(asm, BYTE, R0);
        asm.st_inc(Z, BYTE);
    });
    asm
}

/// Subtracts the modulus from [`TOP`]:value unless that is smaller, in constant time.
/// `value` and `modulus` are pairs that point. Overwrites r0, r20 to r22, X and Z.
pub(super) fn reduce_once(asm: &mut Asm, value: Reg, modulus: Reg, words: Reg) {
    asm.comment("r -= n if r >= n, and zero if not");
    asm.movw(Z, value);
    asm.movw(X, modulus);
    asm.clc();
    each_byte(asm, COUNTER, words, |asm| {
        asm.ld_inc(BYTE, Z);
        asm.ld_inc(R0, X);
        asm.cpc(BYTE, R0);
    });
    asm.sbci(TOP, 0);
    asm.com(TOP);
    apply_masked(asm, value, modulus, words, Asm::sbc);
}

/// Adds or subtracts the modulus, masked by [`TOP`].
fn apply_masked(asm: &mut Asm, value: Reg, modulus: Reg, words: Reg, chain: Chain) {
    asm.movw(Z, value);
    asm.movw(X, modulus);
    asm.clc();
    each_byte(asm, COUNTER, words, |asm| {
        asm.ld(BYTE, Z);
        asm.ld_inc(R0, X);
        asm.and(R0, TOP);
        chain(asm, BYTE, R0);
        asm.st_inc(Z, BYTE);
    });
}
