//! The register that tells the firmware why the chip was reset.

use crate::peripheral::{Context, Peripheral, Read, ResetCause};

/// The bits that the firmware can clear, but cannot set.
const FLAGS: u8 = 0x1f;

#[derive(Clone)]
pub struct ResetStatus {
    address: usize,
    /// The register's value, which outlasts a reset.
    value: u8,
}

impl ResetStatus {
    pub fn new(address: usize) -> Self {
        Self { address, value: 0 }
    }
}

impl Peripheral for ResetStatus {
    fn registers(&self) -> Vec<usize> {
        vec![self.address]
    }

    fn reset(&mut self, cause: ResetCause, io: &mut Context) {
        self.value |= cause as u8;
        io.data[self.address] = self.value;
    }

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        io.stored(address)
    }

    fn write(&mut self, address: usize, value: u8, io: &mut Context) {
        self.value = value & (self.value | !FLAGS);
        io.data[address] = self.value;
    }
}
