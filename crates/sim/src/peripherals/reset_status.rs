//! The register that tells the firmware why the chip was reset.

use avrprof_parts::io::ResetSpec;

use crate::peripheral::{Context, Peripheral, Read, ResetCause};
use crate::protection::Key;

/// On an ATmega, the bits that the firmware can clear, but cannot set.
const FLAGS: u8 = 0x1f;

#[derive(Clone)]
pub struct ResetStatus {
    spec: &'static ResetSpec,
    /// The register's value, which outlasts a reset.
    value: u8,
}

impl ResetStatus {
    pub fn new(spec: &'static ResetSpec) -> Self {
        Self { spec, value: 0 }
    }
}

impl Peripheral for ResetStatus {
    fn registers(&self) -> Vec<usize> {
        let trigger = self.spec.software.map(|_| self.spec.status + 1);
        [self.spec.status].into_iter().chain(trigger).collect()
    }

    fn reset(&mut self, cause: ResetCause, io: &mut Context) {
        self.value |= match cause {
            ResetCause::PowerOn => 1,
            ResetCause::External => self.spec.external,
            ResetCause::Watchdog => self.spec.watchdog,
            ResetCause::Software => self.spec.software.unwrap_or(0),
        };
        io.data[self.spec.status] = self.value;
    }

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        io.stored(address)
    }

    fn write(&mut self, address: usize, value: u8, io: &mut Context) {
        if address == self.spec.status {
            // A one clears a flag on the parts that can reset themselves, and a zero on the others.
            let is_modern = self.spec.software.is_some();
            self.value =
                if is_modern { self.value & !value } else { value & (self.value | !FLAGS) };
            io.data[address] = self.value;
        } else if value & 1 != 0 && io.is_unlocked(Key::Io) {
            io.wires.reset = Some(ResetCause::Software);
        }
    }
}
