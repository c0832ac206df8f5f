//! What the table holds of a part.

use std::ops::RangeInclusive;

use avrprof_isa::{CpuVersion, Features};
use serde::{Deserialize, Serialize};

use crate::io::Io;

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

    /// The last address of its RAM.
    pub fn ram_end(&self) -> u32 {
        u32::from(self.ram_start) + self.ram_bytes - 1
    }
}
