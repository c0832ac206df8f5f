//! The peripherals of the ATmega and the ATtiny, whose registers lie wherever there was room.

use serde::{Deserialize, Serialize};

use crate::bit::{Bit, Selector};
use crate::pin::{Analog, Pin};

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
    pub interrupts: [Option<InterruptSpec>; 5],
    /// These three are `None` too where the device file names no pin.
    pub outputs: [Option<CompareOutput>; 3],
    pub clock_pin: Option<Pin>,
    pub capture_pin: Option<Pin>,
    /// The bit with which the comparator takes the place of the capture pin.
    pub comparator_select: Option<Bit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompareOutput {
    pub pin: Pin,
    /// The lower of the two COM bits.
    pub mode: Bit,
    pub force: Option<Bit>,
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
pub struct InterruptSpec {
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
    /// 0 for PORTA.
    pub number: u8,
    pub pin: usize,
    pub direction: usize,
    pub port: usize,
    /// The register that enables the pull-ups. On most parts it is PORT.
    pub pull_ups: usize,
    pub pull_ups_off: Option<Bit>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PinInterruptsSpec {
    pub external: Vec<ExternalInterrupt>,
    pub changes: Vec<PinChangeInterrupt>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExternalInterrupt {
    pub pin: Pin,
    /// The ISC bits. Where there is only one, it chooses between the two edges.
    pub sense: Vec<Bit>,
    pub interrupt: InterruptSpec,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PinChangeInterrupt {
    /// PCMSK, and the pin for each of its bits.
    pub mask: usize,
    pub pins: [Option<Pin>; 8],
    pub interrupt: InterruptSpec,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AdcSpec {
    /// ADCSRA.
    pub control: usize,
    /// ADCL. The smallest parts convert to 8 bits, and have no ADCH.
    pub result: usize,
    pub result_bits: u8,
    pub vector: u8,
    pub left_adjust: Option<Bit>,
    pub input: Selector<Analog>,
    pub reference: Selector<Analog>,
    /// The vector whose flag starts a conversion. The ADC's own lets it run freely.
    pub trigger: Selector<Option<u8>>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ComparatorSpec {
    /// ACSR.
    pub control: usize,
    pub vector: u8,
    pub bandgap: Analog,
    /// The bit that takes the negative input from the ADC's multiplexer.
    pub multiplexed: Option<Bit>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TwiSpec {
    pub control: usize,
    /// TWBR, which TWSR, TWAR and TWDR follow.
    pub rate: usize,
    pub vector: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ClockPrescalerSpec {
    /// A power of two, which a bit of its own unlocks.
    Clkpr(usize),
    /// A power of two, which CCP unlocks.
    Clkpsr(usize),
    /// Any divisor up to 129.
    Xdiv(usize),
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpmSpec {
    pub control: usize,
    pub vector: Option<u8>,
    pub page_bytes: u32,
    /// How many pages one erase clears.
    pub erased_pages: u32,
    pub boot: Option<BootSpec>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BootSpec {
    /// By BOOTSZ, the byte address at which the boot section starts. Flash below the first of them
    /// can be written while the processor runs.
    pub starts: Selector<u32>,
    /// BOOTRST. Like those of BOOTSZ, this is a bit of the fuses, and not of a register.
    pub starts_at_zero: Bit,
}
