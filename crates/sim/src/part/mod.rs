//! The parts, each a short table.

mod atmega128;
pub(crate) mod io;
mod newer;

use avrprof_isa::DataAddress;

pub use atmega128::ATMEGA128;
pub use newer::{ATMEGA328P, ATMEGA1284P, ATMEGA2560};

#[derive(Debug, PartialEq, Eq)]
pub struct Part {
    /// As `-mmcu` spells it.
    pub name: &'static str,
    pub flash_bytes: u32,
    pub ram_start: DataAddress,
    pub ram_bytes: u32,
    pub eeprom_bytes: u32,
    pub reset_sp: u16,
    pub return_address_bytes: u8,
    pub(crate) io: io::Io,
}

pub const PARTS: &[&Part] = &[&ATMEGA128, &ATMEGA328P, &ATMEGA1284P, &ATMEGA2560];

impl Part {
    /// The part called `name`, in any letter case.
    pub fn named(name: &str) -> Option<&'static Part> {
        PARTS.iter().copied().find(|part| part.name.eq_ignore_ascii_case(name))
    }
}
