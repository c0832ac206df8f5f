//! The address spaces that the AVR toolchains lay end to end, and what a file loads into each.

use std::ops::Range;

use crate::{Cause, limits};

pub(crate) const FLASH: Range<u32> = 0..limits::FLASH_BYTES as u32;
/// The data space among an ELF file's addresses.
pub const RAM: Range<u32> = 0x80_0000..0x81_0000;
/// The EEPROM among an ELF file's addresses.
pub const EEPROM: Range<u32> = 0x81_0000..0x82_0000;
const FUSES: Range<u32> = 0x82_0000..0x83_0000;

/// What flash and EEPROM hold where nothing was written.
pub(crate) const ERASED: u8 = 0xff;

/// Bytes that a file places at an address.
pub(crate) struct Chunk<'a> {
    pub address: u32,
    pub bytes: &'a [u8],
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Memory {
    /// From address 0 to the last byte loaded.
    pub bytes: Vec<u8>,
    /// The parts that the file gave, sorted and merged.
    pub loaded: Vec<Range<u32>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Memories {
    pub flash: Memory,
    pub eeprom: Memory,
    pub fuses: Memory,
}

impl Memories {
    /// Chunks outside the three memories (lock bits, the signature) are of no use and left out.
    pub fn load(mut chunks: Vec<Chunk<'_>>) -> Result<Self, Cause> {
        chunks.retain(|chunk| !chunk.bytes.is_empty());
        chunks.sort_by_key(|chunk| chunk.address);
        let memories = Self {
            flash: Memory::load("flash", FLASH, &chunks)?,
            eeprom: Memory::load("EEPROM", EEPROM, &chunks)?,
            fuses: Memory::load("fuse", FUSES, &chunks)?,
        };
        if memories.flash.bytes.is_empty() { Err(Cause::NoCode) } else { Ok(memories) }
    }
}

impl Memory {
    fn load(name: &'static str, space: Range<u32>, chunks: &[Chunk<'_>]) -> Result<Self, Cause> {
        let mut memory = Self::default();
        for chunk in chunks.iter().filter(|chunk| space.contains(&chunk.address)) {
            let start = chunk.address - space.start;
            if chunk.bytes.len() > (space.end - chunk.address) as usize {
                return Err(Cause::MemoryTooLarge { memory: name, limit: space.end - space.start });
            }
            if (start as usize) < memory.bytes.len() {
                return Err(Cause::Overlap(chunk.address));
            }
            memory.bytes.resize(start as usize, ERASED);
            memory.bytes.extend_from_slice(chunk.bytes);
            memory.loaded.push(start..memory.bytes.len() as u32);
        }
        memory.loaded = merge(memory.loaded, 0);
        // Flash is read in words.
        if space == FLASH && memory.bytes.len() % 2 == 1 {
            memory.bytes.push(ERASED);
        }
        Ok(memory)
    }
}

/// Sorts `ranges`, and joins those that lie no more than `slack` apart.
pub(crate) fn merge(mut ranges: Vec<Range<u32>>, slack: u32) -> Vec<Range<u32>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let joins = next.start <= kept.end.saturating_add(slack);
        if joins {
            kept.end = kept.end.max(next.end);
        }
        joins
    });
    ranges
}
