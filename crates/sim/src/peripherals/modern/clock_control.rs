//! The choice of the system clock, as far as start-up code needs it.
//!
//! Every oscillator is ready at once. The timers and the USARTs share the processor's clock, so the
//! choice changes no count of cycles.

use avrprof_parts::modern::{ClockSpec, OscillatorsReady};

use crate::peripheral::{Awaited, Context, Peripheral, Read, ResetCause};
use crate::protection::Key;

#[derive(Clone)]
pub struct ClockControl(pub &'static ClockSpec);

impl Peripheral for ClockControl {
    fn registers(&self) -> Vec<usize> {
        self.0.protected.iter().map(|&(address, _)| address).chain([self.0.status]).collect()
    }

    fn reset(&mut self, _: ResetCause, io: &mut Context) {
        for &(address, value) in &self.0.protected {
            io.data[address] = value;
        }
        if let OscillatorsReady::AsEnabled(enables) = self.0.ready {
            // The XMEGA starts on the first of them.
            io.data[enables] = 1;
        }
    }

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        let status = match self.0.ready {
            _ if address != self.0.status => return io.stored(address),
            OscillatorsReady::AsEnabled(enables) => io.data[enables],
            OscillatorsReady::Always(status) => status,
        };
        Read::Steady(status, Awaited::Other("an oscillator that is off"))
    }

    fn write(&mut self, address: usize, value: u8, io: &mut Context) {
        if address != self.0.status && value != io.data[address] && io.is_unlocked(Key::Io) {
            io.data[address] = value;
        }
    }

    fn is_stateless(&self) -> bool {
        true
    }
}
