//! The Montgomery constants, and from them the table's first two entries, in constant time.

use avrprof_codegen::builder::*;

use super::context::{COUNTER, LENGTH, MODULUS, N0, Table, UNREAD, WORDS, copy, function};
use crate::catalogue::Config;
use crate::modular::mod_add;
use crate::words::{WORD, count_down, each_byte};

/// R^2 comes from 2^(2 words) R, by this many squarings. One more would cost more than the
/// doublings that it saves.
const SQUARINGS: u8 = 4;

const BYTE: Reg = r(18);
const MASK: Reg = r(19);
const BYTES: Reg = r(20);
const DISTANCE: Reg = r(21);

/// Sets `N0`, runs `prepare`, and leaves 1 and the base in the table, in Montgomery form.
pub(super) fn constants(config: &Config, table: Table, prepare: Asm) -> Asm {
    let mut asm = function();
    invert_low_word(&mut asm);
    asm.append(prepare);

    asm.comment("table[0] = m, the multiple of n by a power of two that has the top bit set");
    asm.movw(X, MODULUS);
    table.point(&mut asm, Z, 0);
    copy(&mut asm);
    shift_out_zero_bytes(&mut asm, table);
    shift_out_zero_bits(&mut asm, table);

    asm.comment("table[1] = R - m, doubled modulo m, and squared into R^2");
    table.point(&mut asm, X, 0);
    table.point(&mut asm, Z, 1);
    negate(&mut asm);
    asm.subroutine("add", || mod_add(config));
    asm.mov(COUNTER, WORDS);
    asm.lsl(COUNTER);
    count_down(&mut asm, COUNTER, |asm| {
        table.point(asm, argument(0), 1);
        asm.movw(argument(1), argument(0));
        asm.movw(argument(2), argument(0));
        table.point(asm, argument(3), 0);
        asm.call("add");
    });
    asm.ldi(COUNTER, SQUARINGS);
    count_down(&mut asm, COUNTER, |asm| {
        table.point(asm, argument(0), 1);
        asm.movw(argument(1), argument(0));
        asm.call("square");
    });

    asm.comment("table[1] = base R, and table[0] = R - n");
    table.point(&mut asm, argument(0), 1);
    asm.movw(argument(1), UNREAD);
    asm.movw(argument(2), argument(0));
    asm.call("multiply");
    asm.movw(X, MODULUS);
    table.point(&mut asm, Z, 0);
    negate(&mut asm);
    asm
}

fn invert_low_word(asm: &mut Asm) {
    let rest = regs(20..24);
    asm.comment("n0 = -1/n mod 2^32: its bits say when to add n, to keep halving 1.");
    asm.movw(Z, MODULUS);
    (1..).zip(&rest).for_each(|(place, &byte)| asm.ldi(byte, u8::from(place == 1)));
    asm.ldi(COUNTER, 8 * WORD as u8);
    count_down(asm, COUNTER, |asm| {
        asm.mov(MASK, rest[0]);
        asm.lsr(MASK);
        asm.sbc(MASK, MASK);
        N0.iter().rev().for_each(|&byte| asm.ror(byte));
        asm.clc();
        for (index, &byte) in rest.iter().enumerate() {
            asm.ldd(BYTE, Z, index);
            asm.and(BYTE, MASK);
            asm.adc(byte, BYTE);
        }
        rest.iter().rev().for_each(|&byte| asm.ror(byte));
    });
}

/// Writes minus the number at X to Z.
fn negate(asm: &mut Asm) {
    asm.clc();
    each_byte(asm, BYTES, WORDS, |asm| {
        asm.ld_inc(R0, X);
        asm.clr(BYTE);
        asm.sbc(BYTE, R0);
        asm.st_inc(Z, BYTE);
    });
}

fn shift_out_zero_bytes(asm: &mut Asm, table: Table) {
    let (distance, next) = (Label::new("distance"), Label::new("next"));
    asm.comment("Move it up by 128, 64, ... and 1 bytes, whenever that many at its top are zero.");
    asm.ldi(DISTANCE, 128);
    asm.bind(distance);
    asm.cp(DISTANCE, LENGTH);
    asm.cpc(R1, LENGTH.high());
    asm.brsh(next);
    table.point(asm, Z, 1);
    asm.movw(X, Z);
    asm.clr(MASK);
    asm.mov(BYTES, DISTANCE);
    count_down(asm, BYTES, |asm| {
        asm.ld_dec(R0, X);
        asm.or(MASK, R0);
    });
    asm.subi(MASK, 1);
    asm.sbc(MASK, MASK);

    // Each byte becomes r0 under the mask, and stays as it is without.
    let replace = |asm: &mut Asm| {
        asm.ld_dec(BYTE, Z);
        asm.eor(R0, BYTE);
        asm.and(R0, MASK);
        asm.eor(BYTE, R0);
        asm.st(Z, BYTE);
    };
    asm.mov(BYTES, LENGTH);
    asm.sub(BYTES, DISTANCE);
    count_down(asm, BYTES, |asm| {
        asm.ld_dec(R0, X);
        replace(asm);
    });
    asm.mov(BYTES, DISTANCE);
    count_down(asm, BYTES, |asm| {
        asm.clr(R0);
        replace(asm);
    });
    asm.bind(next);
    asm.lsr(DISTANCE);
    asm.brne(distance);
}

fn shift_out_zero_bits(asm: &mut Asm, table: Table) {
    asm.comment("Seven times, add it to itself if its top bit is clear.");
    asm.ldi(COUNTER, 7);
    count_down(asm, COUNTER, |asm| {
        table.point(asm, Z, 1);
        asm.ld_dec(MASK, Z);
        asm.cpi(MASK, 0x80);
        asm.sbc(MASK, MASK);
        table.point(asm, Z, 0);
        asm.clc();
        each_byte(asm, BYTES, WORDS, |asm| {
            asm.ld(BYTE, Z);
            asm.mov(R0, BYTE);
            asm.and(R0, MASK);
            asm.adc(BYTE, R0);
            asm.st_inc(Z, BYTE);
        });
    });
}
