//! Reads what the compiler recorded about the source: the line of each instruction, the functions
//! that were inlined, and the size of each function's result.
//!
//! `info` holds the answers, `dwarf` and `stabs` fill it from the two formats, and the other
//! modules serve those two. Whatever is damaged in a file is left out, and the rest is still read.

mod addresses;
mod dwarf;
mod dwarf_entries;
mod info;
mod stabs;
mod stabs_types;

pub(crate) use info::DebugInfo;
pub use info::{Encoding, Line, Parameter, ResultType, SourcePath};

use crate::Symbol;

pub(crate) fn read(elf: &[u8], symbols: &[Symbol], flash_bytes: u32) -> DebugInfo {
    let mut info = DebugInfo::default();
    stabs::read(elf, &mut info);
    dwarf::read(elf, &addresses::Addresses::new(symbols, flash_bytes), &mut info);
    info.sort();
    info
}
