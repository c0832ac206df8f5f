//! Montgomery multiplication by finely integrated product scanning, and Montgomery reduction.
//!
//! Both scan the columns of t + q n, choosing each word of q so that its column ends in zero. For a
//! product, t = a b is summed in the same inner loop. That makes four arrays for three pointers, so
//! a is copied to the stack and interleaved with q: X runs up both, Y down n, and Z down b. For a
//! reduction, Z runs up t.
//!
//! For any operands below R = 2^(32 words), or any t below R^2, the result is congruent and below
//! R. It is below n when t is below n R.

use avrprof_codegen::builder::*;

use super::add::{self, reduce_once};
use super::mac;
use crate::catalogue::{Config, Knob};
use crate::rps::block::{self, A, CATCHERS, Place, SPARE, SUM, ZERO, add_chain, repeat_until};
use crate::words::{self, STEP, WORD, count_down, scale};

/// The low byte of Y at which the inner loop ends.
const END: Reg = r(14);
const WORDS: Reg = r(15);
/// The inner loop's rounds in this column.
const ROUNDS: Reg = r(24);
/// Twice the number of the unrolled loop's copy at which this column enters.
const ENTRY: Reg = r(25);

/// `void f(r, a, b, n, uint8_t words, uint32_t n0)`
pub fn montgomery(config: &Config) -> Asm {
    Scan { multiplies: true, unroll: config.get(Knob::Unroll), mac: config.mac }.function()
}

/// `void f(r, t, n, uint8_t words, uint32_t n0)`
pub fn montgomery_reduce(config: &Config) -> Asm {
    Scan { multiplies: false, unroll: config.get(Knob::Unroll), mac: false }.function()
}

struct Scan {
    /// Whether t is a product still to be computed.
    multiplies: bool,
    unroll: usize,
    /// Whether the blocks use the what-if unit. They then have no carry catchers, which adding t needs.
    mac: bool,
}

impl Scan {
    fn function(&self) -> Asm {
        let [column, low, high, done] = ["column", "low", "high", "done"].map(Label::new);
        let mut asm = Asm::new();
        self.open(&mut asm);
        asm.rjmp(low);

        asm.bind(column);
        self.inner_loop(&mut asm);
        asm.brtc(low);
        asm.bind(high);
        self.close_high_column(&mut asm, done);
        repeat_until(&mut asm, column, ROUNDS, ZERO);
        asm.rjmp(high);
        asm.bind(done);
        let finish = Label::new("finish");
        asm.rjmp(finish);

        asm.bind(low);
        self.close_low_column(&mut asm, column);
        self.turn(&mut asm);
        repeat_until(&mut asm, column, ROUNDS, ZERO);
        asm.rjmp(high);
        asm.note("one word");

        asm.bind(finish);
        self.finish(&mut asm);
        asm
    }

    /// The pointers that run down an operand.
    fn descending(&self) -> &'static [Reg] {
        if self.multiplies { &[Z, Y] } else { &[Y] }
    }

    /// The bytes of stack for each word.
    fn slot(&self) -> usize {
        WORD * self.descending().len()
    }

    /// Leaves, from SP up: n0, the result pointer, and a slot for each word.
    fn open(&self, asm: &mut Asm) {
        let modulus = if self.multiplies { 3 } else { 2 };
        let (words, n0) = (argument(modulus + 1), argument(modulus + 3).number());
        let (result, temporary) = (argument(0), SPARE[3]);
        asm.frame(&[(Z, argument(1)), (Y, argument(modulus))]);

        asm.comment("The stack holds n0, the result pointer, and the words that X runs up.");
        scale(asm, words, self.slot(), temporary);
        words::reserve(asm, X, R0);
        asm.adiw(X, 1);
        asm.push(result.high());
        asm.push(result);
        (n0..n0 + STEP).rev().for_each(|number| asm.push(r(number)));
        asm.mov(WORDS, words);
        if self.multiplies {
            asm.comment("Copy a, with a gap after each word for that word of q.");
            asm.movw(result, X);
            count_down(asm, words, |asm| {
                for _ in 0..WORD {
                    asm.ld_inc(R0, Z);
                    asm.st_inc(X, R0);
                }
                asm.adiw(X, STEP);
            });
            asm.movw(X, result);
            asm.movw(Z, argument(2));
        }

        asm.comment("T is clear in the low columns, which find q, and set in the high ones.");
        block::name_registers(asm);
        asm.name_each(&[(END, "stop"), (WORDS, "words"), (ROUNDS, "rounds")]);
        block::clear(asm);
        if self.mac {
            mac::clear_accumulator(asm);
        }
        self.descending().iter().for_each(|&pointer| asm.adiw(pointer, STEP));
        asm.mov(END, Y);
        asm.clr(ROUNDS);
        if self.unroll > 1 {
            asm.name(ENTRY, "entry");
            asm.clr(ENTRY);
        }
        asm.clt();
    }

    fn inner_loop(&self, asm: &mut Asm) {
        let copies: Vec<_> = (0..self.unroll).map(|_| Label::new("inner")).collect();
        if self.unroll > 1 {
            enter_by_computed_jump(asm, &copies);
        }
        for &copy in &copies {
            asm.comment(if self.multiplies {
                "z += a[j] b[i - j] + q[j] n[i - j]"
            } else {
                "z += q[j] n[i - j]"
            });
            asm.bind(copy);
            self.descending().iter().for_each(|&pointer| self.load_and_add(asm, pointer));
        }
        repeat_until(asm, copies[0], Y, END);
    }

    fn load_and_add(&self, asm: &mut Asm, down: Reg) {
        A.iter().for_each(|&byte| asm.ld_inc(byte, X));
        self.multiply_add(asm, down, Place::Inner);
    }

    fn multiply_add(&self, asm: &mut Asm, down: Reg, place: Place) {
        if self.mac {
            mac::multiply_add_loaded(asm, down);
        } else {
            block::multiply_add_loaded(asm, down, place);
        }
    }

    fn close_low_column(&self, asm: &mut Asm, column: Label) {
        if self.multiplies {
            asm.comment("z += a[i] b[0]");
            self.load_and_add(asm, Z);
        } else {
            add_word_of_t(asm);
        }
        quotient_word(asm);
        block::store(asm, X, &A);
        asm.comment("z += q[i] n[0], which clears its low word");
        self.multiply_add(asm, Y, if self.multiplies { Place::Last } else { Place::Inner });
        self.fold(asm);
        block::shift(asm);

        let longest = Label::new("turn");
        asm.inc(ROUNDS);
        self.rewind(asm);
        asm.cp(ROUNDS, WORDS);
        asm.breq(longest);
        self.descending().iter().for_each(|&pointer| asm.adiw(pointer, STEP));
        self.enter_earlier(asm);
        asm.rjmp(column);
        asm.bind(longest);
    }

    /// Between the halves. The next column has as many rounds as the last had.
    fn turn(&self, asm: &mut Asm) {
        asm.comment("q is complete, so n0 is no longer needed.");
        (0..WORD).for_each(|_| asm.pop(R0));
        asm.set();
        asm.adiw(X, self.slot() as u8);
        asm.dec(ROUNDS);
    }

    fn close_high_column(&self, asm: &mut Asm, done: Label) {
        if !self.multiplies {
            add_word_of_t(asm);
        }
        asm.comment("Store a word of the result. No later column reads that word of an operand.");
        self.fold(asm);
        asm.movw(R0, X);
        asm.pop(X);
        asm.pop(X.high());
        block::store(asm, X, &SUM[..WORD]);
        asm.push(X.high());
        asm.push(X);
        asm.movw(X, R0);
        block::shift(asm);

        self.rewind(asm);
        asm.add(END, SPARE[0]);
        asm.subi(ROUNDS, 1);
        asm.brcs(done);
        asm.adiw(X, self.slot() as u8);
        self.enter_later(asm);
    }

    fn fold(&self, asm: &mut Asm) {
        if !self.mac {
            block::fold(asm);
        }
    }

    /// Takes each pointer back by [`ROUNDS`] words, and leaves the size of a word in `SPARE[0]`.
    fn rewind(&self, asm: &mut Asm) {
        scale(asm, ROUNDS, WORD, SPARE[0]);
        for &pointer in self.descending() {
            asm.add_pair(pointer, R0);
            asm.subtract_pair(X, R0);
        }
    }

    fn last_entry(&self) -> u8 {
        2 * (self.unroll as u8 - 1)
    }

    /// For a column with one more round.
    fn enter_earlier(&self, asm: &mut Asm) {
        if self.unroll > 1 {
            let within = Label::new("within");
            asm.subi(ENTRY, 2);
            asm.brcc(within);
            asm.ldi(ENTRY, self.last_entry());
            asm.bind(within);
        }
    }

    /// For a column with one round less.
    fn enter_later(&self, asm: &mut Asm) {
        if self.unroll > 1 {
            let within = Label::new("within");
            asm.subi(ENTRY, 2u8.wrapping_neg());
            asm.cpi(ENTRY, self.last_entry() + 1);
            asm.brlo(within);
            asm.clr(ENTRY);
            asm.bind(within);
        }
    }

    /// X is just above the slots, and Y and the result pointer just above their numbers.
    fn finish(&self, asm: &mut Asm) {
        let result = argument(0);
        asm.comment("Release the stack.");
        asm.unname_all();
        asm.pop(result);
        asm.pop(result.high());
        asm.sbiw(X, 1);
        asm.write_sp(X);
        scale(asm, WORDS, WORD, SPARE[0]);
        asm.subtract_pair(result, R0);
        asm.subtract_pair(Y, R0);
        asm.mov(add::TOP, SUM[0]);
        reduce_once(asm, result, Y, WORDS);
    }
}

/// Jumps to the copy that [`ENTRY`] names. `IJMP` needs Z, so it goes by way of a two-word stub that
/// restores Z, and on through a relay where the copy may be out of `RJMP`'s reach.
fn enter_by_computed_jump(asm: &mut Asm, copies: &[Label]) {
    let stubs = Label::new("stubs");
    asm.comment("Skip as many copies as make the rest a whole number of trips.");
    asm.movw(R0, Z);
    asm.load_address(Z, stubs);
    asm.add(Z, ENTRY);
    asm.adc(Z.high(), ZERO);
    asm.ijmp();
    asm.bind(stubs);
    let mut relays = Vec::new();
    for (index, &copy) in copies.iter().enumerate() {
        asm.movw(Z, R0);
        if index < COPIES_IN_REACH {
            asm.rjmp(copy);
        } else {
            let relay = Label::new("relay");
            asm.rjmp(relay);
            relays.push((relay, copy));
        }
    }
    for (relay, copy) in relays {
        asm.bind(relay);
        asm.rjmp(copy);
    }
}

/// A copy is at most 144 words, and `RJMP` spans 2047.
const COPIES_IN_REACH: usize = 13;

fn add_word_of_t(asm: &mut Asm) {
    asm.comment("z += t[i]");
    SPARE.iter().for_each(|&byte| asm.ld_inc(byte, Z));
    add_chain(asm, &[SUM[0], SUM[1], SUM[2], SUM[3], CATCHERS[0]], &SPARE);
}

/// [`A`] = the low word of the sum times n0, which is on top of the stack.
fn quotient_word(asm: &mut Asm) {
    asm.comment("q[i] = z n0 mod 2^32");
    SPARE.iter().for_each(|&byte| asm.pop(byte));
    SPARE.iter().rev().for_each(|&byte| asm.push(byte));
    for j in [0, 2] {
        asm.mul(SUM[0], SPARE[j]);
        asm.movw(A[j], R0);
    }
    for (i, j) in [(0, 1), (1, 0), (1, 1), (2, 0), (0, 3), (1, 2), (2, 1), (3, 0)] {
        asm.mul(SUM[i], SPARE[j]);
        add_chain(asm, &A[i + j..], &[R0, R1]);
    }
}
