//! Stands in for a peripheral that is not modelled, and warns when the firmware uses it.

use std::ops::RangeInclusive;

use crate::host::WarningKind;
use crate::peripheral::{Awaited, Context, Peripheral, Read, ResetCause};

#[derive(Clone)]
pub struct Unmodelled {
    pub description: &'static str,
    pub registers: &'static [RangeInclusive<usize>],
}

impl Peripheral for Unmodelled {
    fn registers(&self) -> Vec<usize> {
        self.registers.iter().cloned().flatten().collect()
    }

    fn reset(&mut self, _: ResetCause, _: &mut Context) {}

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        io.warn(WarningKind::Unmodelled(self.description));
        Read::Steady(io.data[address], Awaited::Unmodelled(self.description))
    }

    fn write(&mut self, address: usize, value: u8, io: &mut Context) {
        io.warn(WarningKind::Unmodelled(self.description));
        io.data[address] = value;
    }

    fn is_stateless(&self) -> bool {
        true
    }
}
