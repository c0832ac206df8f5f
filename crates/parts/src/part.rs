//! What a part's table holds.

use avrprof_isa::{DataAddress, Timing};

use crate::io::Io;

#[derive(Debug, PartialEq, Eq)]
pub struct Part {
    /// As `-mmcu` spells it.
    pub name: &'static str,
    pub timing: &'static Timing,
    pub flash_bytes: u32,
    pub ram_start: DataAddress,
    pub ram_bytes: u32,
    pub eeprom_bytes: u32,
    pub reset_sp: u16,
    pub return_address_bytes: u8,
    pub io: Io,
}
