//! Room on the stack, by arithmetic on SP.

use avrprof_isa::{DataAddress, Reg};

use super::{Asm, R0};

const fn port(address: DataAddress) -> u8 {
    address.port().expect("SP and SREG are ports")
}

impl Asm {
    /// Copies SP to a pair.
    pub fn read_sp(&mut self, pair: Reg) {
        self.in_(pair, port(DataAddress::SPL));
        self.in_(pair.high(), port(DataAddress::SPH));
    }

    /// Sets SP from a pair in five cycles, with no interrupt between its halves. Overwrites r0.
    pub fn write_sp(&mut self, pair: Reg) {
        self.in_(R0, port(DataAddress::SREG));
        self.cli();
        self.out(port(DataAddress::SPH), pair.high());
        self.out(port(DataAddress::SREG), R0);
        self.note("interrupts wait for one more instruction");
        self.out(port(DataAddress::SPL), pair);
    }

    /// Takes `bytes` of stack, which then lie at `pair + 1` and up. Overwrites r0.
    pub fn reserve(&mut self, pair: Reg, bytes: usize) {
        self.read_sp(pair);
        self.add_to_pair(pair, -(bytes as i32));
        self.write_sp(pair);
    }

    /// Gives back `bytes` of stack, given that `pair` equals SP. Overwrites r0.
    pub fn release(&mut self, pair: Reg, bytes: usize) {
        self.add_to_pair(pair, bytes as i32);
        self.write_sp(pair);
    }
}
