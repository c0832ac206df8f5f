//! A port's PIN register. Its PORT and DDR registers only hold what is written to them.

use avrprof_parts::classic::PortSpec;
use avrprof_parts::io::Generation;

use crate::peripheral::{Awaited, Context, Peripheral, Read, ResetCause};

#[derive(Clone)]
pub struct Port {
    pin: usize,
    port: usize,
    /// Whether a one that is written to PIN toggles that bit of PORT.
    toggles: bool,
}

impl Port {
    pub fn new(&PortSpec { pin, port }: &PortSpec, generation: Generation) -> Self {
        Self { pin, port, toggles: generation == Generation::Newer }
    }
}

impl Peripheral for Port {
    fn registers(&self) -> Vec<usize> {
        vec![self.pin]
    }

    fn reset(&mut self, _: ResetCause, _: &mut Context) {}

    /// Nothing is connected, so an output reads as it is driven, and an input as its pull-up.
    fn read(&mut self, _: usize, io: &mut Context) -> Read {
        Read::Steady(io.data[self.port], Awaited::Other("a pin to change"))
    }

    fn write(&mut self, _: usize, value: u8, io: &mut Context) {
        if self.toggles {
            io.data[self.port] ^= value;
        }
    }

    fn acts_on_ones(&self, _: usize) -> bool {
        self.toggles
    }

    fn is_stateless(&self) -> bool {
        true
    }
}
