//! The parts that avrprof simulates, each a short table of memories, registers and vectors.
//!
//! [`io`] has the terms in which a table is written, and `atmega128` and `newer` have the tables.
//! This crate holds data alone, and knows nothing of how a peripheral behaves. It is internal to
//! avrprof: its interface may change in any release.

mod atmega128;
pub mod io;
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
    pub io: io::Io,
}

pub const PARTS: &[&Part] = &[&ATMEGA128, &ATMEGA328P, &ATMEGA1284P, &ATMEGA2560];

impl Part {
    /// The part called `name`, in any letter case.
    pub fn named(name: &str) -> Option<&'static Part> {
        PARTS.iter().copied().find(|part| part.name.eq_ignore_ascii_case(name))
    }
}
