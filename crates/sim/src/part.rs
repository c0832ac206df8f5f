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

pub const ATMEGA328P: Part = Part {
    name: "atmega328p",
    flash_bytes: 32 << 10,
    ram_start: DataAddress(0x100),
    ram_bytes: 2 << 10,
    reset_sp: 0x8ff,
    return_address_bytes: 2,
    usart: UsartRegisters { status: DataAddress(0xc0), data: DataAddress(0xc6) },
};

pub const ATMEGA1284P: Part = Part {
    name: "atmega1284p",
    flash_bytes: 128 << 10,
    ram_bytes: 16 << 10,
    reset_sp: 0x40ff,
    ..ATMEGA328P
};

pub const ATMEGA2560: Part = Part {
    name: "atmega2560",
    flash_bytes: 256 << 10,
    ram_start: DataAddress(0x200),
    ram_bytes: 8 << 10,
    reset_sp: 0x21ff,
    return_address_bytes: 3,
    ..ATMEGA328P
};

pub const PARTS: &[&Part] = &[&ATMEGA128, &ATMEGA328P, &ATMEGA1284P, &ATMEGA2560];

impl Part {
    /// The part called `name`, in any letter case.
    pub fn named(name: &str) -> Option<&'static Part> {
        PARTS.iter().copied().find(|part| part.name.eq_ignore_ascii_case(name))
    }
}
