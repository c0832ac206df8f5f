//! Names registers for code that keeps them for long, such as a loop.

use super::{Asm, Reg, regs};

/// Hands out r2 to r25, first those that need no saving. Those also take immediates.
pub struct Pool(Vec<Reg>);

impl Default for Pool {
    fn default() -> Self {
        Self(regs((18..26).chain(2..18)))
    }
}

impl Pool {
    /// Registers named `stem0` and up. They start a pair if an even number was taken before.
    pub fn take(&mut self, asm: &mut Asm, count: usize, stem: &str) -> Vec<Reg> {
        let registers: Vec<_> = self.0.drain(..count).collect();
        asm.name_numbered(&registers, stem);
        registers
    }

    pub fn take_one(&mut self, asm: &mut Asm, name: &str) -> Reg {
        let register = self.0.remove(0);
        asm.name(register, name);
        register
    }

    pub fn take_zero(&mut self, asm: &mut Asm) -> Reg {
        let zero = self.take_one(asm, "zero");
        asm.clr(zero);
        zero
    }
}
