//! The watchdog, which may also reset the chip for a `WDR` that comes too early.

use avrprof_parts::modern::WatchdogSpec;

use crate::clock::NEVER;
use crate::peripheral::{Context, NextEvent, Peripheral, Read, ResetCause};
use crate::protection::Key;

/// Eight cycles of an oscillator of 1 kHz on the XMEGA, and of 1,024 Hz on AVRxt.
const XMEGA_SHORTEST_MICROSECONDS: u64 = 8000;
const SHORTEST_MICROSECONDS: u64 = 7813;
const LONGEST_SHIFT: u8 = 10;
// Each of the XMEGA's two control registers.
const CHANGE_ENABLE: u8 = 1;
const ENABLE: u8 = 2;
/// In the status register of AVRxt.
const LOCK: u8 = 0x80;

#[derive(Clone)]
pub struct Watchdog {
    spec: &'static WatchdogSpec,
    started: u64,
    /// The closed window applies only from the first `WDR` on.
    was_restarted: bool,
}

impl Watchdog {
    pub fn new(spec: &'static WatchdogSpec) -> Self {
        Self { spec, started: 0, was_restarted: false }
    }

    /// The microseconds of the open window and of the closed one, each if it is enabled.
    fn windows(&self, data: &[u8]) -> [Option<u64>; 2] {
        let [first, second] = [data[self.spec.base], data[self.spec.base + 1]];
        let (shortest, shifts) = if self.spec.is_xmega {
            let shift = |control: u8| (control & ENABLE != 0).then_some(control >> 2 & 15);
            (XMEGA_SHORTEST_MICROSECONDS, [first, second].map(shift))
        } else {
            (SHORTEST_MICROSECONDS, [first & 15, first >> 4].map(|field| field.checked_sub(1)))
        };
        shifts.map(|shift| Some(shortest << shift?.min(LONGEST_SHIFT)))
    }
}

impl Peripheral for Watchdog {
    fn registers(&self) -> Vec<usize> {
        vec![self.spec.base, self.spec.base + 1]
    }

    fn reset(&mut self, _: ResetCause, _: &mut Context) {
        *self = Self::new(self.spec);
    }

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        io.stored(address)
    }

    fn write(&mut self, address: usize, value: u8, io: &mut Context) {
        let value = match self.spec.is_xmega {
            true if value & CHANGE_ENABLE != 0 => value & !CHANGE_ENABLE,
            false if io.data[self.spec.base + 1] & LOCK == 0 => {
                if address == self.spec.base {
                    value
                } else {
                    value & LOCK
                }
            }
            _ => return,
        };
        if value != io.data[address] && io.is_unlocked(Key::Io) {
            if !self.will_reset(io.data) {
                (self.started, self.was_restarted) = (io.now, false);
            }
            io.data[address] = value;
        }
    }

    fn next_event(&mut self, io: &mut Context) -> NextEvent {
        let [Some(open), closed] = self.windows(io.data) else { return NextEvent::NONE };
        let timeout = io.clocks.after(self.started, open + closed.unwrap_or(0));
        if timeout <= io.now {
            io.wires.reset = Some(ResetCause::Watchdog);
        }
        NextEvent::new(0, if timeout > io.now { timeout } else { NEVER })
    }

    fn restart(&mut self, io: &mut Context) {
        if let [Some(_), Some(closed)] = self.windows(io.data)
            && self.was_restarted
            && io.now < io.clocks.after(self.started, closed)
        {
            io.wires.reset = Some(ResetCause::Watchdog);
        }
        (self.started, self.was_restarted) = (io.now, true);
    }

    fn will_reset(&self, data: &[u8]) -> bool {
        self.windows(data)[0].is_some()
    }
}
