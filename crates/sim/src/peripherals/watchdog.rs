//! The watchdog.

use super::clock::Clocks;
use super::{NEVER, Outlook, UNLOCK_CYCLES};
use crate::part::io::{Bit, Generation, Io};

const INTERRUPT_FLAG: u8 = 1 << 7;
const INTERRUPTS: u8 = 1 << 6;
const UNLOCK: u8 = 1 << 4;
const RESETS: u8 = 1 << 3;
const PRESCALER_BITS: [u8; 4] = [0, 1, 2, 5];
const LONGEST_PRESCALER: u8 = 9;

/// The watchdog's bit in the register that tells the cause of a reset.
pub const RESET_FLAG: u8 = 1 << 3;

#[derive(Clone, Debug)]
pub struct Watchdog {
    io: &'static Io,
    started: u64,
    unlocked_until: u64,
    /// It has timed out, and the chip has yet to be reset.
    pub has_bitten: bool,
}

impl Watchdog {
    pub fn new(io: &'static Io) -> Self {
        Self { io, started: 0, unlocked_until: 0, has_bitten: false }
    }

    /// The bits that the last reset keeps set for as long as its flag is.
    pub fn forced(&self, data: &[u8]) -> u8 {
        let was_reset = data[self.io.reset_status] & RESET_FLAG != 0;
        if was_reset && self.io.generation == Generation::Newer { RESETS } else { 0 }
    }

    pub fn will_reset(&self, data: &[u8]) -> bool {
        data[self.io.watchdog.control] & RESETS != 0
    }

    /// The cycles since it was last restarted.
    pub fn age(&self, now: u64) -> u64 {
        now.wrapping_sub(self.started)
    }

    pub fn restart(&mut self, now: u64) {
        self.started = now;
    }

    pub fn catch_up(&mut self, data: &mut [u8], clocks: &Clocks, now: u64) {
        while let Some(timeout) = self.timeout(data, clocks).filter(|&timeout| timeout <= now) {
            self.started = timeout;
            let control = &mut data[self.io.watchdog.control];
            // With both enabled, the interrupt is a last warning.
            let warns = *control & (INTERRUPTS | INTERRUPT_FLAG) == INTERRUPTS;
            self.has_bitten |= *control & RESETS != 0 && !warns;
            *control |= if warns { INTERRUPT_FLAG } else { 0 };
        }
    }

    pub fn control(&self, data: &[u8], now: u64) -> u8 {
        data[self.io.watchdog.control] | if now < self.unlocked_until { UNLOCK } else { 0 }
    }

    pub fn write_control(&mut self, data: &mut [u8], value: u8, now: u64) {
        let before = self.control(data, now.saturating_sub(1));
        let value = if self.io.generation == Generation::Newer { value } else { value & 0x1f };
        let settings = !(INTERRUPT_FLAG | INTERRUPTS | UNLOCK);
        let unlocks = value & (UNLOCK | RESETS) == UNLOCK | RESETS;
        let settings = match before & UNLOCK {
            0 => before & settings | value & RESETS,
            _ => value & settings,
        };
        self.unlocked_until = if unlocks { now + UNLOCK_CYCLES } else { 0 };
        data[self.io.watchdog.control] =
            settings | self.forced(data) | value & INTERRUPTS | before & !value & INTERRUPT_FLAG;
        if before & (RESETS | INTERRUPTS) == 0 {
            self.started = now;
        }
    }

    pub fn acknowledge(&mut self, data: &mut [u8]) {
        let cleared = INTERRUPT_FLAG | if self.will_reset(data) { INTERRUPTS } else { 0 };
        data[self.io.watchdog.control] &= !cleared;
    }

    pub fn outlook(&self, data: &[u8], clocks: &Clocks) -> Outlook {
        let raised = !data[self.io.watchdog.control] & (INTERRUPTS | INTERRUPT_FLAG) == 0;
        let pending = self.io.watchdog.vector.map_or(0, |vector| u64::from(raised) << vector);
        let due = if self.has_bitten { 0 } else { self.timeout(data, clocks).unwrap_or(NEVER) };
        Outlook { pending, due }
    }

    fn timeout(&self, data: &[u8], clocks: &Clocks) -> Option<u64> {
        let spec = &self.io.watchdog;
        let prescaler = Bit::gather(&PRESCALER_BITS.map(|bit| Bit(spec.control, bit)), data);
        let microseconds = spec.shortest_microseconds << prescaler.min(LONGEST_PRESCALER);
        let runs = data[spec.control] & (RESETS | INTERRUPTS) != 0;
        runs.then(|| clocks.after(self.started, microseconds))
    }
}
