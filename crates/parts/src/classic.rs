//! The peripherals of the ATmega and the ATtiny, whose registers lie wherever there was room.

use serde::{Deserialize, Serialize};

use crate::bit::Bit;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimerSpec {
    pub layout: TimerLayout,
    /// By clock select less one, the power of two by which the prescaler divides. Any higher
    /// selection is an external clock.
    pub shifts: Vec<u8>,
    pub prescaler_reset: Option<PrescalerReset>,
    /// The bit that clocks the timer from a watch crystal, if it is the asynchronous one.
    pub crystal_select: Option<Bit>,
    /// Of a 16-bit register, the low byte.
    pub count: usize,
    pub compare: [Option<usize>; 3],
    /// Of compare units A, B and C, of overflow and of capture.
    pub interrupts: [Option<TimerInterrupt>; 5],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimerLayout {
    /// 8 bits, with one control register that holds the bits of `mask`.
    Compact { control: usize, mask: u8 },
    /// 8 bits.
    Narrow { control_a: usize, control_b: usize },
    /// 16 bits.
    Wide { control_a: usize, control_b: usize, control_c: Option<usize>, capture: usize },
    /// The ATtiny85's Timer1. It has 8 bits, and counts up to `top` if CTC or either PWM is on.
    HighSpeed { control: usize, top: usize, pwm: [Bit; 2] },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PrescalerReset {
    pub bit: Bit,
    /// In the same register, the masks of every prescaler's reset bit and of TSM, which holds them.
    pub strobes: u8,
    pub hold: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimerInterrupt {
    pub vector: u8,
    pub flag: Bit,
    pub enable: Bit,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EepromSpec {
    /// EECR, which EEDR, EEARL and perhaps EEARH follow.
    pub control: usize,
    pub vector: u8,
    /// Whether it can erase and write apart.
    pub has_modes: bool,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WatchdogSpec {
    pub control: usize,
    /// The older ones can only reset.
    pub vector: Option<u8>,
    /// Whether CCP unlocks it, and not a bit of its own.
    pub needs_ccp: bool,
    /// Whether a change of its period needs that unlocking too.
    pub guards_period: bool,
    /// The flag that tells of a reset by the watchdog.
    pub reset_flag: Bit,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PortSpec {
    pub pin: usize,
    pub port: usize,
}
