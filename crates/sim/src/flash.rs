//! The bytes of flash, and the instructions that they spell.

use avrprof_isa::semantics::Effects;
use avrprof_isa::{Core, Instruction, WordAddress, decode_with};

use crate::config::Config;

pub(crate) const ERASED: u16 = 0xffff;

pub struct Flash {
    bytes: Vec<u8>,
    /// The bits of a byte address that are decoded.
    mask: u32,
    /// The core that executes them.
    pub core: Core,
}

impl Flash {
    pub(crate) fn new(config: &Config, bytes: &[u8]) -> Self {
        Self { bytes: bytes.into(), mask: config.flash_mask(), core: config.core() }
    }

    /// What the program fills. The rest is erased.
    pub fn filled(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn write(&mut self, start: usize, bytes: &[u8]) {
        self.bytes.resize(self.bytes.len().max(start + bytes.len()), ERASED as u8);
        self.bytes[start..][..bytes.len()].copy_from_slice(bytes);
    }

    /// The first address past those that are decoded.
    pub(crate) fn end(&self) -> WordAddress {
        WordAddress(self.mask / 2 + 1)
    }

    #[inline]
    pub fn byte(&self, address: u32) -> u8 {
        self.bytes.get((address & self.mask) as usize).copied().unwrap_or(ERASED as u8)
    }

    /// The C string at the byte address `start`.
    pub(crate) fn text(&self, start: u16) -> &[u8] {
        let start = (u32::from(start) & self.mask) as usize;
        let reach = self.bytes.get(start..self.bytes.len().min(1 << 16)).unwrap_or_default();
        reach.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub fn word(&self, address: WordAddress) -> u16 {
        let low = address.byte().0;
        u16::from_le_bytes([self.byte(low), self.byte(low + 1)])
    }

    /// The program counter wraps at the end of flash.
    #[inline(always)]
    pub fn wrap(&self, address: WordAddress) -> WordAddress {
        WordAddress(address.0 & self.mask >> 1)
    }

    /// What is at `address`, on whichever AVR has it.
    pub fn instruction(&self, address: WordAddress) -> Option<Instruction> {
        decode_with(
            self.word(address),
            self.word(address.offset(1)),
            self.core.features.recognized(),
        )
    }

    /// The instructions from `start` on, in the order in which they lie in flash.
    pub(crate) fn code_from(
        &self,
        start: WordAddress,
    ) -> impl Iterator<Item = (WordAddress, Instruction)> {
        let at = |address| Some((address, self.instruction(address)?));
        std::iter::successors(at(start), move |&(address, last)| {
            at(address.offset(last.words() as i32))
        })
    }

    pub fn effects(&self, instruction: &Instruction) -> Effects {
        Effects::of(&self.core, instruction)
    }
}
