//! The watchdog.

use avrprof_parts::io::{Bit, Generation, Io};

use crate::clock::{Clocks, NEVER, SleepMode};
use crate::peripheral::{Context, NextEvent, Peripheral, Read, ResetCause, UNLOCK_CYCLES};

const INTERRUPT_FLAG: u8 = 1 << 7;
const INTERRUPTS: u8 = 1 << 6;
const UNLOCK: u8 = 1 << 4;
const RESETS: u8 = 1 << 3;
const PRESCALER_BITS: [u8; 4] = [0, 1, 2, 5];
const LONGEST_PRESCALER: u8 = 9;

#[derive(Clone, Debug)]
pub struct Watchdog {
    part: &'static Io,
    started: u64,
    unlocked_until: u64,
}

impl Watchdog {
    pub fn new(part: &'static Io) -> Self {
        Self { part, started: 0, unlocked_until: 0 }
    }

    pub fn will_reset(&self, data: &[u8]) -> bool {
        data[self.part.watchdog.control] & RESETS != 0
    }

    /// Does what `WDR` does.
    pub fn restart(&mut self, io: &mut Context) {
        self.catch_up(io);
        self.started = io.now;
    }

    fn catch_up(&mut self, io: &mut Context) {
        while let Some(timeout) = self.timeout(io).filter(|&timeout| timeout <= io.now) {
            self.started = timeout;
            let control = &mut io.data[self.part.watchdog.control];
            // With both enabled, the interrupt is a last warning.
            if *control & (INTERRUPTS | INTERRUPT_FLAG) == INTERRUPTS {
                *control |= INTERRUPT_FLAG;
            } else if *control & RESETS != 0 {
                io.wires.reset = Some(ResetCause::Watchdog);
            }
        }
    }

    fn timeout(&self, io: &Context) -> Option<u64> {
        let spec = &self.part.watchdog;
        let prescaler = Bit::gather(&PRESCALER_BITS.map(|bit| Bit(spec.control, bit)), io.data);
        let microseconds = spec.shortest_microseconds << prescaler.min(LONGEST_PRESCALER);
        let runs = io.data[spec.control] & (RESETS | INTERRUPTS) != 0;
        runs.then(|| io.clocks.after(self.started, microseconds))
    }

    fn control(&self, data: &[u8], now: u64) -> u8 {
        data[self.part.watchdog.control] | if now < self.unlocked_until { UNLOCK } else { 0 }
    }

    /// The bits that a reset by the watchdog keeps set until the firmware clears that reset's flag.
    fn forced(&self, data: &[u8]) -> u8 {
        let was_reset = data[self.part.reset_status] & ResetCause::Watchdog as u8 != 0;
        if was_reset && self.part.generation == Generation::Newer { RESETS } else { 0 }
    }
}

impl Peripheral for Watchdog {
    fn registers(&self) -> Vec<usize> {
        vec![self.part.watchdog.control]
    }

    fn reset(&mut self, _: ResetCause, io: &mut Context) {
        *self = Self::new(self.part);
        io.data[self.part.watchdog.control] = self.forced(io.data);
    }

    fn read(&mut self, _: usize, io: &mut Context) -> Read {
        self.catch_up(io);
        Read::Changed(self.control(io.data, io.now))
    }

    fn write(&mut self, control: usize, value: u8, io: &mut Context) {
        self.catch_up(io);
        let before = self.control(io.data, io.now.saturating_sub(1));
        let value = if self.part.generation == Generation::Newer { value } else { value & 0x1f };
        let settings = !(INTERRUPT_FLAG | INTERRUPTS | UNLOCK);
        let unlocks = value & (UNLOCK | RESETS) == UNLOCK | RESETS;
        let settings = match before & UNLOCK {
            0 => before & settings | value & RESETS,
            _ => value & settings,
        };
        self.unlocked_until = if unlocks { io.now + UNLOCK_CYCLES } else { 0 };
        io.data[control] =
            settings | self.forced(io.data) | value & INTERRUPTS | before & !value & INTERRUPT_FLAG;
        if before & (RESETS | INTERRUPTS) == 0 {
            self.started = io.now;
        }
    }

    fn next_event(&mut self, io: &mut Context) -> NextEvent {
        self.catch_up(io);
        let raised = !io.data[self.part.watchdog.control] & (INTERRUPTS | INTERRUPT_FLAG) == 0;
        let pending = self.part.watchdog.vector.map_or(0, |vector| u64::from(raised) << vector);
        NextEvent { pending, due: self.timeout(io).unwrap_or(NEVER) }
    }

    fn acknowledge(&mut self, _: u8, io: &mut Context) {
        self.catch_up(io);
        let cleared = INTERRUPT_FLAG | if self.will_reset(io.data) { INTERRUPTS } else { 0 };
        io.data[self.part.watchdog.control] &= !cleared;
    }

    fn wakes(&self, _: SleepMode, _: &Clocks) -> bool {
        true
    }
}
