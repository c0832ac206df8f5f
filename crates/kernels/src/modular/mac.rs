//! The 32-bit block on the what-if multiply-accumulate unit.

use avrprof_codegen::builder::*;

use crate::quadratic::column_span;
use crate::rps::block::{A, SPARE, SUM, ZERO};
use crate::words::WORD;

/// Shifts out whatever the caller left in the accumulator.
pub(super) fn clear_accumulator(asm: &mut Asm) {
    (0..WORD).for_each(|_| asm.shacr(R0));
}

/// sum += [`A`] times the word below `down`, which retreats. The accumulator sums each column of
/// byte products and ends empty. Neither instruction touches the carry, so one chain does the rest.
pub(super) fn multiply_add_loaded(asm: &mut Asm, down: Reg) {
    SPARE.iter().rev().for_each(|&byte| asm.ld_dec(byte, down));
    for (column, &sum) in SUM[..2 * WORD].iter().enumerate() {
        for i in column_span(column, WORD) {
            asm.umac(A[i], SPARE[column - i]);
        }
        asm.shacr(R0);
        if column == 0 {
            asm.add(sum, R0);
        } else {
            asm.adc(sum, R0);
        }
    }
    asm.adc(SUM[2 * WORD], ZERO);
}
