//! The terms in which a part's table gives its peripherals. Addresses are data addresses.

use std::ops::RangeInclusive;

/// One bit of an I/O register: the register's address, and the bit's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bit(pub usize, pub u8);

impl Bit {
    pub fn is_set(self, data: &[u8]) -> bool {
        data[self.0] >> self.1 & 1 != 0
    }

    /// The number that `bits` spell, lowest first.
    pub fn gather(bits: &[Self], data: &[u8]) -> u8 {
        bits.iter().rev().fold(0, |number, bit| number << 1 | u8::from(bit.is_set(data)))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Io {
    pub generation: Generation,
    pub timers: &'static [TimerSpec],
    /// The bits that reset the shared prescaler and the asynchronous timer's own.
    pub prescaler_resets: [Bit; 2],
    /// The bit that clocks the asynchronous timer from a watch crystal.
    pub crystal_select: Bit,
    pub usarts: &'static [UsartSpec],
    pub eeprom: EepromSpec,
    pub watchdog: WatchdogSpec,
    /// The register that tells the cause of a reset.
    pub reset_status: usize,
    pub sleep_enable: Bit,
    pub sleep_mode: [Bit; 3],
    /// Each port's PIN and PORT registers.
    pub ports: &'static [(usize, usize)],
    pub external_bus: Option<ExternalBusSpec>,
    pub unmodelled: &'static [(&'static str, RangeInclusive<usize>)],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// `SBI` and `CBI` write a whole register back, and the watchdog can only reset.
    Older,
    /// They touch one bit, a write to PIN toggles PORT, and the watchdog can interrupt.
    Newer,
}

#[derive(Debug, PartialEq, Eq)]
pub struct TimerSpec {
    pub layout: TimerLayout,
    /// Whether this is the timer with a prescaler of its own, which can run from a watch crystal.
    pub asynchronous: bool,
    /// Of a 16-bit register, the low byte.
    pub count: usize,
    pub compare: [Option<usize>; 3],
    /// Of compare units A, B and C, of overflow and of capture.
    pub interrupts: [Option<TimerInterrupt>; 5],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimerLayout {
    /// 8 bits, with one control register.
    Compact { control: usize },
    /// 8 bits.
    Narrow { control_a: usize, control_b: usize },
    /// 16 bits.
    Wide { control_a: usize, control_b: usize, control_c: usize, capture: usize },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimerInterrupt {
    pub vector: u8,
    pub flag: Bit,
    pub enable: Bit,
}

/// An interrupt with the same `bit` in its flag and mask registers, as every timer's has.
pub const fn interrupt(vector: u8, [flags, mask]: [usize; 2], bit: u8) -> Option<TimerInterrupt> {
    Some(TimerInterrupt { vector, flag: Bit(flags, bit), enable: Bit(mask, bit) })
}

#[derive(Debug, PartialEq, Eq)]
pub struct UsartSpec {
    pub status: usize,
    pub control: usize,
    pub format: usize,
    pub baud: [usize; 2],
    pub data: usize,
    /// The vector for a received byte. The next two are for an empty buffer and a finished transmission.
    pub first_vector: u8,
}

#[derive(Debug, PartialEq, Eq)]
pub struct EepromSpec {
    /// EECR, which EEDR, EEARL and EEARH follow.
    pub control: usize,
    pub vector: u8,
    pub write_microseconds: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub struct WatchdogSpec {
    pub control: usize,
    pub vector: Option<u8>,
    pub shortest_microseconds: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub struct ExternalBusSpec {
    pub enable: Bit,
    /// Where the upper sector starts, in units of 8 KiB.
    pub boundary: [Bit; 3],
    pub lower_waits: [Bit; 2],
    pub upper_waits: [Bit; 2],
}

pub const ADC: &str = "the ADC";
pub const CLOCK_PRESCALER: &str = "the clock prescaler";
pub const COMPARATOR: &str = "the analog comparator";
pub const PIN_INTERRUPTS: &str = "the pin interrupt unit";
pub const SPI: &str = "SPI";
pub const SPM: &str = "SPM (self-programming)";
pub const TWI: &str = "TWI";
