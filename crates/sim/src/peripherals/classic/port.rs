//! A port. Its PORT and DDR registers only hold what is written to them, and drive the pins.

use avrprof_parts::PinSet;
use avrprof_parts::classic::PortSpec;
use avrprof_parts::io::Generation;

use crate::peripheral::{Context, Peripheral, Read, ResetCause};
use crate::pins::{Pins, PortDrivers};

#[derive(Clone)]
pub struct Port {
    spec: &'static PortSpec,
    /// Whether a one that is written to PIN toggles that bit of PORT.
    toggles: bool,
}

impl Port {
    pub fn new(spec: &'static PortSpec, generation: Generation) -> Self {
        Self { spec, toggles: generation == Generation::Newer }
    }
}

impl Peripheral for Port {
    fn registers(&self) -> Vec<usize> {
        vec![self.spec.pin]
    }

    fn settings(&self) -> Vec<usize> {
        let PortSpec { direction, port, pull_ups, pull_ups_off, .. } = *self.spec;
        [direction, port, pull_ups].into_iter().chain(pull_ups_off.map(|bit| bit.0)).collect()
    }

    fn configure(&mut self, _: bool, io: &mut Context) {
        let (spec, data) = (self.spec, &io.data);
        let pulls = spec.pull_ups_off.is_none_or(|bit| !bit.is_set(data));
        let port = PortDrivers {
            outputs: data[spec.direction],
            high: data[spec.port],
            pulled_up: if pulls { data[spec.pull_ups] } else { 0 },
            inverted: 0,
        };
        io.drive(|pins| pins.set_port(spec.number, port));
    }

    fn reset(&mut self, _: ResetCause, _: &mut Context) {}

    fn read(&mut self, _: usize, io: &mut Context) -> Read {
        io.following(
            Pins::of_port(self.spec.number),
            io.pins.synchronized(self.spec.number, io.now),
        )
    }

    fn write(&mut self, _: usize, value: u8, io: &mut Context) {
        if self.toggles {
            io.data[self.spec.port] ^= value;
            self.configure(true, io);
        }
    }

    fn pins_shown(&self, _: usize, _: &[u8]) -> PinSet {
        Pins::of_port(self.spec.number)
    }

    fn acts_on_ones(&self, _: usize) -> u8 {
        if self.toggles { u8::MAX } else { 0 }
    }

    fn is_stateless(&self) -> bool {
        true
    }
}
