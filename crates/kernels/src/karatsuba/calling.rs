//! A level of Karatsuba for operands too long to unroll: its three products are calls.
//!
//! The differences go into the result buffer, and their product M onto the stack. L and H then
//! overwrite the differences, and the final sum pops M as it goes.

use std::ops::Range;

use avrprof_codegen::arithmetic::{Datapath, Sign, Test, fork};
use avrprof_codegen::builder::{Asm, R0, R1, Reg, X, Y, Z, r, regs};

use super::variant::Variant;
use crate::recombination::{Term, magnitude};

/// Holds the sign of M between calls.
const NEGATIVE: Reg = r(2);
const ZERO: Reg = r(3);
/// Where the final sum's three chains keep their carries.
const CARRIES: [Reg; 3] = [r(4), r(5), r(6)];
/// The merged carry, and its sign extension.
const NET_CARRY: [Reg; 2] = [R1, r(7)];
/// The bytes of the final sum that are in flight.
const WINDOW: Range<u8> = 8..26;
/// A pair for arithmetic on SP.
const SCRATCH: Reg = r(24);

struct Level {
    asm: Asm,
    variant: Variant,
    /// The lengths of the halves. The high one has the odd byte.
    low: usize,
    high: usize,
}

/// `call` emits a call of the kernel for so many bytes.
pub fn body(variant: Variant, bytes: usize, call: impl Fn(&mut Asm, usize)) -> Asm {
    let mut level = Level { asm: Asm::new(), variant, low: bytes / 2, high: bytes.div_ceil(2) };
    level.products(call);
    level.final_sum();
    level.asm
}

impl Level {
    fn inputs(&self) -> &'static [Reg] {
        if self.variant == Variant::Square { &[Y] } else { &[Y, X] }
    }

    /// Leaves L and H in the result, M on the stack, and Z as it was.
    fn products(&mut self, call: impl Fn(&mut Asm, usize)) {
        let (low, high) = (self.low as i32, self.high as i32);
        let saved: Vec<_> = [&[Z], self.inputs()].concat();
        let saved: Vec<_> = saved.iter().flat_map(|&pair| [pair, pair.high()]).collect();
        let is_product = self.variant != Variant::Square;

        self.asm.comment("Make room for M, and save the pointers.");
        self.asm.reserve(SCRATCH, 2 * self.high);
        saved.iter().for_each(|&register| self.asm.push(register));
        self.difference();
        if is_product {
            self.asm.bst(Y, 0);
            self.peek(Y, 1);
            self.difference();
            // M is (Al - Ah)(Bh - Bl), so it is negative when these two signs agree.
            self.asm.bld(NEGATIVE, 0);
            self.asm.eor(NEGATIVE, Y);
            self.asm.com(NEGATIVE);
            self.asm.push(NEGATIVE);
        }

        self.asm.comment("M: the product of the differences.");
        self.asm.point(Y, Z, -high);
        if is_product {
            self.asm.point(X, Y, -high);
        }
        let above_sp = saved.len() + usize::from(is_product);
        self.asm.read_sp(Z);
        self.asm.add_to_pair(Z, above_sp as i32 + 1);
        call(&mut self.asm, self.high);

        self.asm.comment("H: the product of the high halves.");
        self.asm.add_to_pair(Z, -(saved.len() as i32));
        let pairs = saved.iter().step_by(2).rev();
        for (index, &pair) in pairs.enumerate() {
            let into = if pair == Z { SCRATCH } else { pair };
            self.asm.ldd(into.high(), Z, 2 * index);
            self.asm.ldd(into, Z, 2 * index + 1);
            self.asm.add_to_pair(into, if pair == Z { 2 * low } else { low });
        }
        self.asm.movw(Z, SCRATCH);
        call(&mut self.asm, self.high);

        self.asm.comment("L: the product of the low halves.");
        if is_product {
            self.asm.pop(NEGATIVE);
        }
        saved.iter().rev().for_each(|&register| self.asm.pop(register));
        if is_product {
            self.asm.push(NEGATIVE);
        }
        call(&mut self.asm, self.low);
        if is_product {
            self.asm.pop(NEGATIVE);
        }
    }

    /// Loads `pair` from `offset` bytes above SP, where it was pushed low byte first.
    fn peek(&mut self, pair: Reg, offset: usize) {
        self.asm.read_sp(pair);
        self.asm.ldd(R0, pair, offset);
        self.asm.ldd(pair, pair, offset + 1);
        self.asm.mov(pair.high(), R0);
    }

    /// Stores |low half - high half| of the operand at Y through Z+, and leaves its sign in YL.
    fn difference(&mut self) {
        let (low, high, asm) = (self.low, self.high, &mut self.asm);
        asm.comment(
            "The difference of an operand's halves. What does not fit waits in the result.",
        );
        let held = regs(1..28);
        let waiting = high.saturating_sub(held.len());
        let register = |place: usize| held[place.saturating_sub(waiting)];
        for place in 0..high {
            if place < low {
                asm.ld_inc(register(place), Y);
                asm.ldd(R0, Y, low - 1);
            } else {
                asm.clr(register(place));
                asm.ldd(R0, Y, low);
            }
            asm.sum(Sign::Minus, place > 0, register(place), R0);
            if place < waiting {
                asm.std(Z, place, register(place));
            }
        }
        asm.sbc(Y, Y);
        for place in 0..high {
            let byte = if place < waiting { R0 } else { register(place) };
            if place < waiting {
                asm.ld(byte, Z);
            }
            magnitude(asm, place > 0, byte, Y);
            asm.st_inc(Z, byte);
        }
    }

    /// Forms T = L + W H a window at a time, and adds T and M to W T.
    ///
    /// Z is on the byte of the result that is due, X one half below it, and Y one half above.
    fn final_sum(&mut self) {
        let (low, length) = (self.low, 2 * self.high);
        self.asm.comment("Add up L, H and M.");
        self.asm.movw(X, Z);
        self.asm.add_to_pair(Z, low as i32);
        self.asm.point(Y, Z, low as i32);
        self.asm.clr(ZERO);
        if self.variant == Variant::BranchFree {
            self.asm.lsr(NEGATIVE);
            self.asm.sbc(NEGATIVE, NEGATIVE);
        }
        // T is stored only as far as this sum reads it again. The top takes its carry instead.
        let stored = length - low;
        let windows = |places: Range<usize>| {
            let count = places.len().div_ceil(WINDOW.len());
            let bound = move |index| places.start + places.len() * index / count;
            (0..count).map(move |index| bound(index)..bound(index + 1))
        };
        for places in windows(0..stored).chain(windows(stored..length)) {
            self.window(places, stored);
        }
        for place in 0..low {
            self.asm.ld(R0, Z);
            self.asm.adc(R0, NET_CARRY[usize::from(place > 0)]);
            self.asm.st_inc(Z, R0);
        }
        self.asm.add_to_pair(Z, -2 * (low + self.high) as i32);
    }

    /// The final sum's three chains over `places`: they form T, add M, and add what lies under T.
    /// T is written back below `stored`.
    fn window(&mut self, places: Range<usize>, stored: usize) {
        let (low, variant, asm) = (self.low, self.variant, &mut self.asm);
        let (is_first, is_last) = (places.start == 0, places.end == 2 * self.high);
        let bytes: Vec<_> = places.clone().zip(regs(WINDOW)).collect();
        let resume = |asm: &mut Asm, carry| {
            if !is_first {
                asm.lsr(carry);
            }
        };

        resume(asm, CARRIES[0]);
        for &(place, byte) in &bytes {
            if place < stored {
                asm.ld(byte, Y)
            } else {
                asm.ld_inc(byte, Y)
            }
            if place < low {
                asm.ldd(R0, Z, place - places.start);
            }
            asm.sum(Sign::Plus, place > 0, byte, if place < low { R0 } else { ZERO });
            if place < stored {
                asm.st_inc(Y, byte);
            }
        }
        if !is_last {
            asm.sbc(CARRIES[0], CARRIES[0]);
        }
        if places.end == stored {
            asm.mov(NET_CARRY[0], ZERO);
            asm.adc(NET_CARRY[0], ZERO);
        }

        let middle = |asm: &mut Asm, term: Term<Reg>| {
            for &(place, byte) in &bytes {
                asm.pop(R0);
                term.add(asm, place > 0 || variant == Variant::BranchFree, byte, R0);
            }
            if is_last {
                term.finish(asm, NET_CARRY[0], ZERO);
            }
        };
        resume(asm, CARRIES[1]);
        match variant {
            Variant::Square => middle(asm, Term::Signed(Sign::Minus)),
            Variant::Branched => {
                fork(asm, Test { register: Some(NEGATIVE), minus_if_set: true }, |asm, sign| {
                    middle(asm, Term::Signed(sign))
                });
            }
            Variant::BranchFree => {
                if is_first {
                    asm.asr(NEGATIVE);
                }
                middle(asm, Term::NegatedIf(NEGATIVE));
            }
        }
        if is_last {
            asm.mov(NET_CARRY[1], NET_CARRY[0]);
            asm.lsl(NET_CARRY[1]);
            asm.sbc(NET_CARRY[1], NET_CARRY[1]);
        } else {
            asm.sbc(CARRIES[1], CARRIES[1]);
        }

        resume(asm, CARRIES[2]);
        for &(place, byte) in &bytes {
            if place < low {
                asm.ld_inc(R0, X)
            } else {
                asm.ld(R0, Z)
            }
            asm.sum(Sign::Plus, place > 0, byte, R0);
            asm.st_inc(Z, byte);
        }
        if !is_last {
            asm.sbc(CARRIES[2], CARRIES[2]);
        }
    }
}
