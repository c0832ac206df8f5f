//! The signature row of AVRxt. Its serial number and its calibration read as zero.

use std::ops::RangeInclusive;

use crate::peripheral::{Context, Peripheral, Read, ResetCause};

#[derive(Clone)]
pub struct SignatureRow {
    pub row: &'static RangeInclusive<usize>,
    pub signature: [u8; 3],
}

impl Peripheral for SignatureRow {
    fn registers(&self) -> Vec<usize> {
        self.row.clone().collect()
    }

    fn reset(&mut self, _: ResetCause, io: &mut Context) {
        io.data[*self.row.start()..][..self.signature.len()].copy_from_slice(&self.signature);
    }

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        io.stored(address)
    }

    fn write(&mut self, _: usize, _: u8, _: &mut Context) {}

    fn is_stateless(&self) -> bool {
        true
    }
}
