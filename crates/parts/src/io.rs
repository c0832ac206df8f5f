//! A part's peripherals, and the few registers that the processor itself looks at.
//!
//! Addresses are data addresses. Vectors are numbered as in avr-libc, where reset is 0.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::bit::Bit;
use crate::{classic, modern};

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Io {
    pub generation: Generation,
    /// The register of the configuration change protection.
    pub ccp: Option<usize>,
    pub sleep: SleepSpec,
    pub external_bus: Option<ExternalBusSpec>,
    pub units: Vec<Unit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Generation {
    /// The ATmega128 and its contemporaries. `SBI` and `CBI` write a whole register back, and SP is
    /// 0 after a reset.
    Older,
    /// They touch one bit, a write to PIN toggles PORT, and SP starts at the end of RAM.
    Newer,
}

/// One or more peripherals, and the model that serves them.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit {
    /// As the datasheet names them. Peripherals that are wired together share one model.
    pub names: Vec<String>,
    pub model: Model,
    /// Its bit in the power reduction register.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub power: Option<Bit>,
}

impl Unit {
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>, model: Model) -> Self {
        Self { names: names.into_iter().map(Into::into).collect(), model, power: None }
    }
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Model {
    ResetStatus(ResetSpec),
    Usart(UsartSpec),
    Spi(SpiSpec),

    // The ATmega's and the ATtiny's
    Watchdog(classic::WatchdogSpec),
    Eeprom(classic::EepromSpec),
    Timer(Box<classic::TimerSpec>),
    Port(classic::PortSpec),
    PinInterrupts(classic::PinInterruptsSpec),
    Adc(Box<classic::AdcSpec>),
    Comparator(classic::ComparatorSpec),
    Twi(classic::TwiSpec),
    ClockPrescaler(classic::ClockPrescalerSpec),
    SelfProgramming(classic::SpmSpec),
    /// IVSEL, which moves the vectors to the boot section. IVCE is the bit below it.
    VectorSelect(Bit),

    // Those of AVRxm and AVRxt
    InterruptController(modern::ControllerSpec),
    Clock(modern::ClockSpec),
    WindowWatchdog(modern::WatchdogSpec),
    Nvm(modern::NvmSpec),
    Timers(modern::TimersSpec),
    Ports(modern::PortsSpec),
    AccumulatingAdc(Box<modern::AdcSpec>),
    TwiHost(modern::TwiSpec),
    SignatureRow(RangeInclusive<usize>),

    /// Its registers only hold what is written to them, on a chip too, or the processor reads them.
    Storage,
    /// Firmware gets a warning when it touches one of `registers`. Those that only choose how the
    /// peripheral would work are not among them.
    Unmodelled {
        description: String,
        registers: Vec<RangeInclusive<usize>>,
    },
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SleepSpec {
    pub enable: Bit,
    /// The bits that select a mode, lowest first, and the mode for each of their values.
    pub mode_bits: Vec<Bit>,
    pub modes: Vec<SleepMode>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SleepMode {
    Idle,
    AdcNoiseReduction,
    PowerDown,
    PowerSave,
    Standby,
    ExtendedStandby,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExternalBusSpec {
    pub enable: Bit,
    /// Where the upper sector starts, in units of 8 KiB.
    pub boundary: Vec<Bit>,
    pub lower_waits: Vec<Bit>,
    pub upper_waits: Vec<Bit>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResetSpec {
    /// The register that tells the cause of a reset, and the masks of two of its flags.
    pub status: usize,
    pub external: u8,
    pub watchdog: u8,
    /// On AVRxm and AVRxt the next register resets the chip, and this flag then tells of it.
    pub software: Option<u8>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsartSpec {
    pub layout: UsartLayout,
    pub status: usize,
    /// The register that enables the interrupts.
    pub interrupts: usize,
    /// The register that enables the receiver and the transmitter.
    pub control: usize,
    pub format: usize,
    /// The low byte first. Some older parts give the high byte the address of `format`.
    pub baud: [usize; 2],
    /// The registers that are read and written.
    pub received: usize,
    pub sent: usize,
    /// The vectors for a received byte, an empty buffer and a finished transmission.
    pub vectors: [u8; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UsartLayout {
    Classic,
    Avrxm,
    Avrxt,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpiSpec {
    pub enable: Bit,
    pub is_controller: Bit,
    /// The two bits of the prescaler, and then the one that doubles the speed.
    pub rate: [Bit; 3],
    /// The bits that enable the interrupt, which on an XMEGA give its level.
    pub level: Vec<Bit>,
    pub status: usize,
    pub data: usize,
    pub vector: u8,
    /// On AVRxt, the bit that turns the buffers on.
    pub is_buffered: Option<Bit>,
}

/// What a warning calls self-programming, which has no register of its own on some parts.
pub const SPM: &str = "SPM (self-programming)";
