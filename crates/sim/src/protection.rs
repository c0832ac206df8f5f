//! The few instructions after a write to CCP or SPL, during which no interrupt is taken.

use avrprof_isa::semantics::{Effects, SideEffects};

const LENGTH: u8 = 4;

/// What a key in CCP, the register of the configuration change protection, unlocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Io,
    SelfProgramming,
}

#[derive(Clone, Copy)]
pub struct Window {
    /// `None` after a write to SPL, which only holds interrupts back.
    pub key: Option<Key>,
    left: u8,
}

impl Window {
    pub const AFTER_SPL: Self = Self { key: None, left: LENGTH };

    /// The window that a write of `value` to CCP opens.
    pub fn after_ccp(value: u8) -> Option<Self> {
        let key = match value {
            0xd8 => Key::Io,
            0x9d => Key::SelfProgramming,
            _ => return None,
        };
        Some(Self { key: Some(key), left: LENGTH })
    }

    /// What remains after an instruction on AVRxm or AVRxt, where a write may close it early.
    pub fn after_instruction(self, effects: &Effects, wrote_io: bool) -> Option<Self> {
        let uses_key = effects.has(SideEffects::STORES | SideEffects::LOADS_FLASH);
        self.shortened(1).filter(|_| !(wrote_io || self.key.is_some() && uses_key))
    }

    /// What remains after `steps` instructions, or on the other cores after as many cycles.
    pub fn shortened(self, steps: u8) -> Option<Self> {
        (self.left > steps).then(|| Self { left: self.left - steps, ..self })
    }
}
