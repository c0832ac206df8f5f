//! How many cycles each instruction takes, as one table for each core.

use crate::table::Op::{self, *};

/// The cycles of each operation, with two-byte return addresses and no branch or skip taken.
#[derive(Debug, PartialEq, Eq)]
pub struct Timing {
    cycles: [u8; Op::ALL.len()],
    /// The cycles from the end of an instruction to the start of an interrupt's vector.
    pub(crate) interrupt: u8,
}

impl Timing {
    /// The core of the ATmega, from Microchip's AVR Instruction Set Manual.
    pub const AVRE: Self = Self::new(
        4,
        &[
            (2, &[Adiw, Sbiw, Mul, Muls, Mulsu, Fmul, Fmuls, Fmulsu]),
            (2, &[LdX, LdXInc, LdXDec, LdY, LdYInc, LdYDec, LdZ, LdZInc, LdZDec, LddY, LddZ, Lds]),
            (2, &[StX, StXInc, StXDec, StY, StYInc, StYDec, StZ, StZInc, StZDec, StdY, StdZ, Sts]),
            (2, &[Push, Pop, Sbi, Cbi, Rjmp, Ijmp, Eijmp]),
            (3, &[Lpm, LpmZ, LpmZInc, Elpm, ElpmZ, ElpmZInc]),
            // Every part with `EICALL` pushes a third byte, which makes the manual's four cycles.
            (3, &[Jmp, Rcall, Icall, Eicall]),
            (4, &[Call, Ret, Reti]),
        ],
    );

    /// Each row gives a number of cycles and the operations that take them. All others take one.
    ///
    /// # Panics
    /// If a row gives no cycles. The engines rely on the clock moving at each instruction.
    pub const fn new(interrupt: u8, mut rows: &[(u8, &[Op])]) -> Self {
        let mut table = [1; _];
        while let [(cycles, ops), later_rows @ ..] = rows {
            assert!(*cycles > 0, "an instruction takes at least a cycle");
            let mut ops = *ops;
            while let [op, later_ops @ ..] = ops {
                table[*op as usize] = *cycles;
                ops = later_ops;
            }
            rows = later_rows;
        }
        Self { cycles: table, interrupt }
    }

    pub(crate) const fn cycles(&self, op: Op) -> u8 {
        self.cycles[op as usize]
    }
}
