//! Reads a USART's settings, which each of the three layouts keeps in other bits.

use avrprof_parts::io::UsartLayout::{Avrxm, Avrxt, Classic};
use avrprof_parts::io::UsartSpec;

// The status register.
pub const RECEIVED: u8 = 1 << 7;
pub const TRANSMITTED: u8 = 1 << 6;
pub const BUFFER_EMPTY: u8 = 1 << 5;
/// In the order of the vectors.
pub const FLAGS: [u8; 3] = [RECEIVED, BUFFER_EMPTY, TRANSMITTED];

// The format register.
const SYNCHRONOUS: u8 = 1 << 6;
const PARITY: u8 = 1 << 5;
const TWO_STOP_BITS: u8 = 1 << 3;

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub spec: &'a UsartSpec,
    pub data: &'a [u8],
    /// The high byte of the baud rate, which may have no address of its own.
    pub baud_high: u8,
}

impl Settings<'_> {
    /// The format after a reset, which is eight bits.
    pub fn first_format(spec: &UsartSpec) -> u8 {
        if spec.layout == Classic { 0b110 } else { 0b011 }
    }

    /// The bits of the status register that are settings.
    pub fn in_status(spec: &UsartSpec) -> u8 {
        if spec.layout == Classic { 0b11 } else { 0 }
    }

    fn control(self) -> u8 {
        self.data[self.spec.control]
    }

    pub fn receives(self) -> bool {
        self.control() & if self.spec.layout == Avrxt { 0x80 } else { 0x10 } != 0
    }

    pub fn transmits(self) -> bool {
        self.control() & if self.spec.layout == Avrxt { 0x40 } else { 0x08 } != 0
    }

    /// The level of the interrupt for one of [`FLAGS`], which is 0 if that is off.
    pub fn level(self, flag: u8) -> u8 {
        let interrupts = self.data[self.spec.interrupts];
        match (self.spec.layout, flag) {
            (Avrxm, RECEIVED) => interrupts >> 4 & 3,
            (Avrxm, TRANSMITTED) => interrupts >> 2 & 3,
            (Avrxm, _) => interrupts & 3,
            _ => (interrupts & flag != 0).into(),
        }
    }

    /// The flags whose interrupts are enabled.
    pub fn enabled(self) -> u8 {
        FLAGS.into_iter().filter(|&flag| self.level(flag) != 0).sum()
    }

    fn data_bits(self) -> u8 {
        let format = self.data[self.spec.format];
        let size = match self.spec.layout {
            Classic => self.control() & 4 | format >> 1 & 3,
            Avrxm | Avrxt => format & 7,
        };
        (5 + size).min(9)
    }

    pub fn data_mask(self) -> u8 {
        ((1u16 << self.data_bits()) - 1) as u8
    }

    /// A bit need not last a whole number of cycles, and a frame is rounded up to one.
    pub fn frame_cycles(self) -> u64 {
        let Self { spec, data, baud_high } = self;
        let format = data[spec.format];
        let bits =
            2 + u32::from(self.data_bits()) + (format & (PARITY | TWO_STOP_BITS)).count_ones();
        let is_double = match spec.layout {
            Classic => data[spec.status] & 2 != 0,
            Avrxm => self.control() & 4 != 0,
            Avrxt => self.control() & 6 == 2,
        };
        let is_synchronous = format & SYNCHRONOUS != 0;
        let samples = if is_synchronous { 2 } else { 16 >> u8::from(is_double) };
        let baud = u64::from(u16::from_le_bytes([data[spec.baud[0]], baud_high]));
        let (select, scale) = (baud & 0xfff, baud_high as i8 >> 4);
        // The cycles of a sample are this fraction.
        let (numerator, denominator) = match spec.layout {
            Avrxt if is_synchronous => ((baud >> 6).max(1), 1),
            Avrxt => (baud.max(64), 64),
            Avrxm if !is_synchronous && scale < 0 => (select + (1 << -scale), 1 << -scale),
            Avrxm if !is_synchronous => ((select + 1) << scale, 1),
            Avrxm | Classic => (select + 1, 1),
        };
        (u64::from(bits) * samples * numerator).div_ceil(denominator)
    }
}
