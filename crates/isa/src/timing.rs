//! How many cycles each instruction takes, as one table for each core.

use crate::table::Op::{self, *};

/// The cycles of each operation, with two-byte return addresses, no branch or skip taken, and any
/// access in internal RAM. The figures are those of Microchip's AVR Instruction Set Manual.
#[derive(Debug, PartialEq, Eq)]
pub struct Timing {
    cycles: [u8; Op::ALL.len()],
    /// The cycles from the end of an instruction to the start of an interrupt's vector.
    pub(crate) interrupt: u8,
    /// What waking adds to those. `None` where it doubles them.
    pub(crate) wake: Option<u8>,
    /// What a load saves if it reads an I/O register.
    pub io_load_saves: u8,
    /// What a load adds if it reads flash or EEPROM through the data space.
    pub mapped_load_adds: u8,
}

const ARITHMETIC: &[Op] = &[Adiw, Sbiw, Mul, Muls, Mulsu, Fmul, Fmuls, Fmulsu];
const LOADS: &[Op] = &[LdX, LdY, LdZ];
const INCREMENTING_LOADS: &[Op] = &[LdXInc, LdYInc, LdZInc];
const DECREMENTING_LOADS: &[Op] = &[LdXDec, LdYDec, LdZDec];
const DECREMENTING_STORES: &[Op] = &[StXDec, StYDec, StZDec];
const FLASH_LOADS: &[Op] = &[Lpm, LpmZ, LpmZInc, Elpm, ElpmZ, ElpmZInc];
const SHORT_JUMPS: &[Op] = &[Rjmp, Ijmp, Eijmp];
/// Every part with `EICALL` pushes a third byte, which makes up the manual's figure for it.
const SHORT_CALLS: &[Op] = &[Rcall, Icall, Eicall];

impl Timing {
    /// Where the I/O registers end on the one core that loads them faster.
    pub const IO_END: u16 = 0x1000;

    /// It serves the cores AVR, AVRe and AVRe+.
    pub const AVRE: Self = Self::new(
        4,
        &[
            (2, ARITHMETIC),
            (2, LOADS),
            (2, INCREMENTING_LOADS),
            (2, DECREMENTING_LOADS),
            (2, DECREMENTING_STORES),
            (2, &[StX, StXInc, StY, StYInc, StZ, StZInc, StdY, StdZ, Sts, LddY, LddZ, Lds]),
            (2, &[Push, Pop, Sbi, Cbi]),
            (2, SHORT_JUMPS),
            (3, FLASH_LOADS),
            (3, SHORT_CALLS),
            (3, &[Jmp]),
            (4, &[Call, Ret, Reti]),
        ],
    );

    /// A `DES` that does not follow another takes one cycle more than the table's one.
    pub const AVRXM: Self = Self {
        wake: Some(5),
        io_load_saves: 1,
        ..Self::new(
            2,
            &[
                (2, ARITHMETIC),
                (2, LOADS),
                (2, INCREMENTING_LOADS),
                (2, DECREMENTING_STORES),
                (2, &[StdY, StdZ, Sts, Pop, Xch, Las, Lac, Lat, Sbic, Sbis]),
                (2, SHORT_JUMPS),
                (2, SHORT_CALLS),
                (3, DECREMENTING_LOADS),
                (3, FLASH_LOADS),
                (3, &[LddY, LddZ, Lds, Jmp, Call]),
                (4, &[Ret, Reti]),
            ],
        )
    };

    pub const AVRXT: Self = Self {
        wake: Some(5),
        mapped_load_adds: 1,
        ..Self::new(
            2,
            &[
                (2, ARITHMETIC),
                (2, LOADS),
                (2, INCREMENTING_LOADS),
                (2, DECREMENTING_LOADS),
                (2, &[LddY, LddZ, Sts, Pop]),
                (2, SHORT_JUMPS),
                (2, SHORT_CALLS),
                (3, FLASH_LOADS),
                (3, &[Lds, Jmp, Call]),
                (4, &[Ret, Reti]),
            ],
        )
    };

    pub const AVRRC: Self = Self {
        mapped_load_adds: 1,
        ..Self::new(
            4,
            &[
                (2, INCREMENTING_LOADS),
                (2, DECREMENTING_LOADS),
                (2, DECREMENTING_STORES),
                (2, &[LdsShort]),
                (2, SHORT_JUMPS),
                (3, SHORT_CALLS),
                (3, &[Pop]),
                (6, &[Ret, Reti]),
            ],
        )
    };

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
        Self { cycles: table, interrupt, wake: None, io_load_saves: 0, mapped_load_adds: 0 }
    }

    pub const fn cycles(&self, op: Op) -> u8 {
        self.cycles[op as usize]
    }
}
