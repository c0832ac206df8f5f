//! A running sum in registers.

use avrprof_codegen::builder::{Asm, R0, R1, Reg};

/// The sum's greatest possible value is tracked, so a carry goes only as far as one can reach, and
/// a register is cleared only when the sum first grows into it. Shifting renames the registers.
#[derive(Clone)]
pub struct Accumulator {
    /// From the low byte up.
    registers: Vec<Reg>,
    zero: Reg,
    bound: u128,
}

/// The greatest value of this many bytes.
pub fn all_ones(bytes: usize) -> u128 {
    (1 << (8 * bytes)) - 1
}

fn bytes_of(value: u128) -> usize {
    (u128::BITS - value.leading_zeros()).div_ceil(8) as usize
}

fn is_pair(registers: &[Reg]) -> bool {
    matches!(registers, [low, high] if low != high && low.high() == *high)
}

impl Accumulator {
    pub fn new(registers: &[Reg], zero: Reg) -> Self {
        Self { registers: registers.to_vec(), zero, bound: 0 }
    }

    /// Adds a number of at most `greatest`, shifted left by `offset` bytes.
    pub fn add(&mut self, asm: &mut Asm, offset: usize, addend: &[Reg], greatest: u128) {
        if self.bound == 0 && offset == 0 {
            self.bound = greatest;
            return copy(asm, &self.registers, addend);
        }
        self.widen(asm, self.bound + (greatest << (8 * offset)));
        for (index, &sum) in self.registers[offset..bytes_of(self.bound)].iter().enumerate() {
            match index {
                0 => asm.add(sum, addend[0]),
                _ => asm.adc(sum, *addend.get(index).unwrap_or(&self.zero)),
            }
        }
    }

    pub fn add_product(&mut self, asm: &mut Asm, a: Reg, b: Reg) {
        asm.mul(a, b);
        self.add(asm, 0, &[R0, R1], 0xff * 0xff);
    }

    /// Allows for a sum of up to `bound`.
    pub fn widen(&mut self, asm: &mut Asm, bound: u128) {
        for &fresh in &self.registers[bytes_of(self.bound)..bytes_of(bound)] {
            asm.clr(fresh);
        }
        self.bound = bound;
    }

    /// Shifts right by a byte, and returns the register in which that byte remains for now.
    pub fn shift_out(&mut self) -> Reg {
        let low = if self.bound == 0 { self.zero } else { self.registers[0] };
        self.registers.rotate_left(1);
        self.bound >>= 8;
        low
    }

    /// Moves a sum of up to two bytes to where `earlier` had it, so that a loop can close.
    pub fn return_to(&self, asm: &mut Asm, earlier: &Self) {
        assert!(self.bound <= earlier.bound && earlier.bound <= all_ones(2));
        let mut moves: Vec<_> =
            earlier.registers.iter().zip(&self.registers).take(bytes_of(earlier.bound)).collect();
        if earlier.registers[0] == self.registers[1] {
            moves.reverse();
        }
        for (&to, &from) in moves.into_iter().filter(|(to, from)| to != from) {
            asm.mov(to, from);
        }
    }
}

fn copy(asm: &mut Asm, to: &[Reg], from: &[Reg]) {
    for (to, from) in to.chunks(2).zip(from.chunks(2)) {
        if is_pair(to) && is_pair(from) {
            asm.movw(to[0], from[0]);
        } else {
            to.iter().zip(from).for_each(|(&to, &from)| asm.mov(to, from));
        }
    }
}
