//! The registers, the table and the arithmetic that all subroutines of an exponentiation share.

use avrprof_codegen::builder::*;

use crate::words::{WORD, each_byte, scale};

// These are call-saved, so they outlive the calls of kernels. So does Y, which equals the entry
// point's SP. `N0` and `WORDS` are where `montgomery` expects them.
pub const RESULT: Reg = r(2);
pub const EXPONENT: Reg = r(4);
pub const MODULUS: Reg = r(6);
/// An operand's bytes, as a pair.
pub const LENGTH: Reg = r(8);
/// The exponent's unread bits, as a pair. Until the scan starts, it points to the base.
pub const UNREAD: Reg = r(10);
pub const N0: [Reg; WORD] = [r(12), r(13), r(14), r(15)];
pub const WORDS: Reg = r(16);
pub const COUNTER: Reg = r(17);

/// What the `digit` subroutine takes and gives.
pub const DIGIT_BITS: Reg = r(18);
pub const DIGIT: Reg = r(19);

/// Montgomery arithmetic. Its subroutines keep the ABI, and may write over their operands.
pub struct Arithmetic {
    /// The bytes that it owns from Y + 1 up.
    pub scratch: usize,
    /// Runs once `N0` is known.
    pub prepare: Asm,
    /// `(result, a, b)`
    pub multiply: Asm,
    /// `(result, a)`
    pub square: Asm,
    /// Reduces a result that is at most n.
    pub finish: Asm,
}

/// An empty function that knows the shared registers by name.
pub fn function() -> Asm {
    let mut asm = Asm::new();
    asm.name_each(&[
        (RESULT, "result"),
        (EXPONENT, "exponent"),
        (MODULUS, "modulus"),
        (LENGTH, "length"),
        (UNREAD, "unread"),
        (WORDS, "words"),
        (COUNTER, "counter"),
    ]);
    asm
}

#[derive(Clone, Copy)]
pub struct Table {
    /// From Y.
    pub offset: usize,
    pub window: usize,
}

impl Table {
    pub fn entries(self) -> usize {
        1 << self.window
    }

    /// pair = the bytes of the table and the scratch below it.
    pub fn frame_bytes(self, asm: &mut Asm, pair: Reg) {
        scale(asm, WORDS, WORD * self.entries(), pair);
        asm.movw(pair, R0);
        asm.clr(R1);
        asm.add_to_pair(pair, self.offset as i32 - 1);
    }

    /// Points to entry 0 or 1.
    pub fn point(self, asm: &mut Asm, pair: Reg, entry: usize) {
        asm.point(pair, Y, self.offset as i32);
        (0..entry).for_each(|_| asm.add_pair(pair, LENGTH));
    }

    /// Points to the entry whose number is in `entry`, which is overwritten. An AVR has no cache, so
    /// the number may be secret.
    pub fn select(self, asm: &mut Asm, pair: Reg, entry: Reg) {
        asm.lsl(entry);
        asm.lsl(entry);
        asm.mul(entry, WORDS);
        self.point(asm, pair, 0);
        asm.add_pair(pair, R0);
        asm.clr(R1);
    }
}

/// Copies a number from X to Z. Overwrites r0 and r18.
pub fn copy(asm: &mut Asm) {
    each_byte(asm, r(18), WORDS, |asm| {
        asm.ld_inc(R0, X);
        asm.st_inc(Z, R0);
    });
}
