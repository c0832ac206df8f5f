//! The parts, each a short table.

use avrprof_isa::DataAddress;

#[derive(Debug, PartialEq, Eq)]
pub struct Part {
    /// As `-mmcu` spells it.
    pub name: &'static str,
    pub flash_bytes: u32,
    pub ram_start: DataAddress,
    pub ram_bytes: u32,
    pub reset_sp: u16,
    pub return_address_bytes: u8,
    pub usart: UsartRegisters,
}

#[derive(Debug, PartialEq, Eq)]
pub struct UsartRegisters {
    pub status: DataAddress,
    pub data: DataAddress,
}

pub const ATMEGA128: Part = Part {
    name: "atmega128",
    flash_bytes: 128 << 10,
    ram_start: DataAddress(0x100),
    ram_bytes: 4 << 10,
    reset_sp: 0,
    return_address_bytes: 2,
    usart: UsartRegisters { status: DataAddress(0x2b), data: DataAddress(0x2c) },
};

pub const PARTS: &[&Part] = &[&ATMEGA128];

impl Part {
    /// The part called `name`, in any letter case.
    pub fn named(name: &str) -> Option<&'static Part> {
        PARTS.iter().copied().find(|part| part.name.eq_ignore_ascii_case(name))
    }
}
