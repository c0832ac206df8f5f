//! The I/O ports of the processor itself, which have the same numbers on every core.

pub const RAMPD: u8 = 0x38;
pub const RAMPX: u8 = 0x39;
pub const RAMPY: u8 = 0x3a;
pub const RAMPZ: u8 = 0x3b;
pub const EIND: u8 = 0x3c;
pub const SPL: u8 = 0x3d;
pub const SPH: u8 = 0x3e;
pub const SREG: u8 = 0x3f;
