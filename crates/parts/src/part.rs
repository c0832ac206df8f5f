//! What the table holds of a part.

use std::ops::RangeInclusive;

use avrprof_isa::{CpuVersion, Features};
use serde::{Deserialize, Serialize};

use crate::classic::BootSpec;
use crate::io::{Io, Model};
use crate::pin::{Analog, Pin, PinSet};

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// As `-mmcu` spells it.
    pub name: String,
    /// As Microchip spells it.
    pub title: String,
    pub core: CpuVersion,
    /// The instructions that it has, apart from those that come with the size of its flash.
    pub features: Features,
    /// Its family in avr-gcc, as ELF files number it: 51 for `avr51`, and 103 for `avrxmega3`.
    pub family: u8,
    pub signature: [u8; 3],
    /// The fuses of an ATmega or an ATtiny as it is sold, the low byte first.
    pub fuses: Vec<u8>,
    pub flash_bytes: u32,
    pub ram_start: u16,
    pub ram_bytes: u32,
    pub eeprom_bytes: u32,
    /// The window through which the data space shows flash.
    pub mapped_flash: Option<RangeInclusive<u16>>,
    pub mapped_eeprom: Option<RangeInclusive<u16>>,
    /// Whether data addresses have a third byte, for an external bus.
    pub has_far_data: bool,
    /// The distance between two interrupt vectors.
    pub vector_words: u32,
    /// The name of each vector, from reset on. A number that is not used has an empty one.
    pub vectors: Vec<String>,
    /// For each port, a bit for each of its pins.
    pub ports: Vec<u8>,
    /// The analog inputs, each with its pin if that is a port's too.
    pub analog: Vec<(Analog, Option<Pin>)>,
    pub io: Io,
}

impl Part {
    /// With no more flash than this, `RJMP` and `RCALL` reach all of it.
    pub const SMALL_FLASH_BYTES: u32 = 8 << 10;

    pub fn return_address_bytes(&self) -> u8 {
        if self.flash_bytes > 128 << 10 { 3 } else { 2 }
    }

    /// What `-mmcu` calls its family.
    pub fn family_name(&self) -> String {
        match self.family {
            100 => "avrtiny".to_owned(),
            family @ 101.. => format!("avrxmega{}", family - 100),
            family => format!("avr{family}"),
        }
    }

    pub fn pins(&self) -> PinSet {
        self.ports.iter().rev().fold(0, |pins, &port| pins << 8 | PinSet::from(port))
    }

    pub fn pin_of(&self, input: Analog) -> Option<Pin> {
        self.analog.iter().find(|it| it.0 == input)?.1
    }

    pub fn vector_name(&self, vector: u8) -> String {
        let name = self.vectors.get(usize::from(vector)).filter(|name| !name.is_empty());
        name.cloned().unwrap_or_else(|| format!("VECTOR{vector}"))
    }

    /// The number of the vector with this name, which may end in `_vect` as in avr-libc.
    pub fn vector_named(&self, name: &str) -> Option<u8> {
        // On some ATtinys, avr-libc shortens TIMER0 to TIM0.
        let plain = |name: &str| name.to_ascii_uppercase().replacen("TIMER", "TIM", 1);
        let name = plain(name.strip_suffix("_vect").unwrap_or(name));
        let mut vectors = (0..).zip(&self.vectors).skip(1);
        Some(vectors.find(|(_, own)| !own.is_empty() && plain(own) == name)?.0)
    }

    /// The most bits in one conversion of its ADC, if that is modelled.
    pub fn adc_bits(&self) -> Option<u8> {
        self.io.units.iter().find_map(|unit| match &unit.model {
            Model::Adc(spec) => Some(spec.result_bits),
            Model::AccumulatingAdc(spec) => spec.result_bits.values.iter().copied().max(),
            _ => None,
        })
    }

    pub fn boot(&self) -> Option<&BootSpec> {
        self.io.units.iter().find_map(|unit| match &unit.model {
            Model::SelfProgramming(spec) => spec.boot.as_ref(),
            _ => None,
        })
    }

    /// The last address of its RAM.
    pub fn ram_end(&self) -> u32 {
        u32::from(self.ram_start) + self.ram_bytes - 1
    }
}
