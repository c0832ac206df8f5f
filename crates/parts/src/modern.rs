//! The peripherals of AVRxm and AVRxt, whose registers lie at fixed offsets from a `base`.

use serde::{Deserialize, Serialize};

use crate::bit::{Bit, Selector};
use crate::pin::{Analog, Pin};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ControllerSpec {
    /// The XMEGA's, with three levels that each source chooses from.
    Pmic { base: usize },
    /// That of AVRxt, where one vector may be above all the others.
    Cpuint { base: usize },
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockSpec {
    /// The registers that only a write under CCP changes, and their values after a reset.
    pub protected: Vec<(usize, u8)>,
    /// The register that tells which oscillators are ready.
    pub status: usize,
    pub ready: OscillatorsReady,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OscillatorsReady {
    /// The status has the bits of the register at this address, which turns them on.
    AsEnabled(usize),
    /// The status always has this value.
    Always(u8),
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WatchdogSpec {
    pub base: usize,
    pub is_xmega: bool,
}

/// The controller of the non-volatile memories, as far as it serves the EEPROM.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NvmSpec {
    pub layout: NvmLayout,
    pub base: usize,
    pub status: usize,
    /// The register that enables the interrupt. On AVRxt the next one has its flag.
    pub interrupts: usize,
    pub vector: u8,
    pub page_bytes: usize,
    /// The mask of the status bits that tell of a write to the EEPROM.
    pub busy: u8,
    /// The register whose FLMAP chooses the 32 KiB of flash that the data space shows.
    pub flash_map: Option<usize>,
    /// The bit without which the data space does not show the EEPROM.
    pub map_enable: Option<Bit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum NvmLayout {
    Xmega,
    /// A command writes the bytes that stores have gathered, as on the ATmega4809.
    Buffered,
    /// A command says what the stores that follow it do, as on the AVR Dx.
    Direct,
}

/// The timers and the event system, which clock and trigger one another.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimersSpec {
    pub timers: Vec<TimerSpec>,
    /// For each event channel, the register that selects its generator.
    pub channels: Vec<usize>,
    /// The registers through which firmware fires the channels, eight to each.
    pub strobes: Vec<usize>,
    /// On AVRxt, for each event channel, the numbers of the two ports whose pins it can carry.
    pub channel_ports: Vec<[u8; 2]>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimerSpec {
    pub kind: TimerKind,
    pub base: usize,
    pub first_vector: u8,
    /// The code of its first event generator.
    pub first_event: u8,
    /// On AVRxt, the registers of the event system that choose the channels which it counts and
    /// which it captures on.
    pub count_user: Option<usize>,
    pub capture_user: Option<usize>,
    /// On AVRxt, the pin to which PORTMUX routes each waveform output.
    pub outputs: Vec<Selector<Option<Pin>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimerKind {
    /// The XMEGA's TC0 or TC1, with four or two compare channels.
    Tc {
        channels: u8,
    },
    Tca,
    /// The later ones have an overflow flag, can count events, and can be cascaded.
    Tcb {
        has_overflow: bool,
    },
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PortsSpec {
    /// Each port's base, and its number: 0 for PORTA.
    pub ports: Vec<(usize, u8)>,
    /// Each virtual port's base, and the number of the port that it stands for on AVRxt.
    pub virtual_ports: Vec<(usize, u8)>,
    /// On the XMEGA, the first of two registers that give those numbers, four bits to each.
    pub virtual_map: Option<usize>,
    /// On AVRxt, the vector of each of `ports`.
    pub vectors: Vec<u8>,
    pub is_xmega: bool,
}

/// The ADC of AVRxt. Its first register has the enable bit.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AdcSpec {
    pub base: usize,
    /// The register whose lowest bit starts a conversion.
    pub command: usize,
    /// The register that enables the interrupt. The next one has the flag.
    pub interrupts: usize,
    /// The register with the cycles by which sampling is drawn out.
    pub sampling: usize,
    pub status: Option<usize>,
    pub result: usize,
    pub result_bytes: usize,
    pub vector: u8,
    pub runs_freely: Bit,
    pub left_adjust: Option<Bit>,
    /// The power of two of the samples that a result adds up.
    pub samples: Vec<Bit>,
    pub result_bits: Selector<u8>,
    pub divisor: Selector<u16>,
    pub input: Selector<Analog>,
    pub reference: Selector<Analog>,
    /// The bits that turn on what is not modelled, such as the window comparator.
    pub unmodelled: Vec<Bit>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TwiSpec {
    pub base: usize,
    pub vector: u8,
}
