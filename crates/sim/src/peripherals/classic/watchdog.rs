//! The watchdog.

use avrprof_parts::Bit;
use avrprof_parts::classic::WatchdogSpec;
use avrprof_parts::io::{Generation, SleepMode};

use crate::clock::{Clocks, NEVER};
use crate::peripheral::{Context, NextEvent, Peripheral, Read, ResetCause, UNLOCK_CYCLES};
use crate::protection::Key;

const INTERRUPT_FLAG: u8 = 1 << 7;
const INTERRUPTS: u8 = 1 << 6;
const UNLOCK: u8 = 1 << 4;
const RESETS: u8 = 1 << 3;
const PRESCALER_BITS: [u8; 4] = [0, 1, 2, 5];
const LONGEST_PRESCALER: u8 = 9;
/// The shortest periods: 2K cycles at 128 kHz, and without an interrupt 16K cycles at 1 MHz.
const SHORTEST_MICROSECONDS: u64 = 16_000;
const OLDER_SHORTEST_MICROSECONDS: u64 = 16_384;

#[derive(Clone, Debug)]
pub struct Watchdog {
    spec: &'static WatchdogSpec,
    generation: Generation,
    /// In cycles of the oscillator.
    started: u64,
    unlocked_until: u64,
}

impl Watchdog {
    pub fn new(spec: &'static WatchdogSpec, generation: Generation) -> Self {
        Self { spec, generation, started: 0, unlocked_until: 0 }
    }

    fn catch_up(&mut self, io: &mut Context) {
        while let Some(timeout) = self.timeout(io).filter(|&timeout| timeout <= io.elapsed()) {
            self.started = timeout;
            let control = &mut io.data[self.spec.control];
            // With both enabled, the interrupt is a last warning.
            if *control & (INTERRUPTS | INTERRUPT_FLAG) == INTERRUPTS {
                *control |= INTERRUPT_FLAG;
            } else if *control & RESETS != 0 {
                io.wires.reset = Some(ResetCause::Watchdog);
            } else {
                self.spec.vector.into_iter().for_each(|vector| io.miss(vector, 1));
            }
        }
    }

    fn timeout(&self, io: &Context) -> Option<u64> {
        let spec = self.spec;
        let prescaler = Bit::gather(&PRESCALER_BITS.map(|bit| Bit(spec.control, bit)), io.data);
        let shortest = spec.vector.map_or(OLDER_SHORTEST_MICROSECONDS, |_| SHORTEST_MICROSECONDS);
        let microseconds = shortest << prescaler.min(LONGEST_PRESCALER);
        let runs = io.data[spec.control] & (RESETS | INTERRUPTS) != 0;
        runs.then(|| self.started.saturating_add(io.clocks.cycles_in(microseconds)))
    }

    fn control(&self, data: &[u8], now: u64) -> u8 {
        data[self.spec.control] | if now < self.unlocked_until { UNLOCK } else { 0 }
    }

    /// The bits that a reset by the watchdog keeps set until the firmware clears that reset's flag.
    fn forced(&self, data: &[u8]) -> u8 {
        let is_forced = self.spec.vector.is_some() && self.generation == Generation::Newer;
        if is_forced && self.spec.reset_flag.is_set(data) { RESETS } else { 0 }
    }
}

impl Peripheral for Watchdog {
    fn registers(&self) -> Vec<usize> {
        vec![self.spec.control]
    }

    fn reset(&mut self, _: ResetCause, io: &mut Context) {
        *self = Self::new(self.spec, self.generation);
        (io.data[self.spec.control], self.started) = (self.forced(io.data), io.elapsed());
    }

    fn read(&mut self, _: usize, io: &mut Context) -> Read {
        self.catch_up(io);
        Read::Changed(self.control(io.data, io.now))
    }

    fn write(&mut self, control: usize, value: u8, io: &mut Context) {
        self.catch_up(io);
        let before = self.control(io.data, io.now.saturating_sub(1));
        let value = if self.spec.vector.is_some() { value } else { value & 0x1f };
        let settings = !(INTERRUPT_FLAG | INTERRUPTS | UNLOCK);
        let unlocks = value & (UNLOCK | RESETS) == UNLOCK | RESETS && !self.spec.needs_ccp;
        let settings = match before & UNLOCK != 0 || io.key == Some(Key::Io) {
            true => value & settings,
            false if self.spec.guards_period => before & settings | value & RESETS,
            false => value & settings | before & RESETS,
        };
        self.unlocked_until = if unlocks { io.now + UNLOCK_CYCLES } else { 0 };
        io.data[control] =
            settings | self.forced(io.data) | value & INTERRUPTS | before & !value & INTERRUPT_FLAG;
        if before & (RESETS | INTERRUPTS) == 0 {
            self.started = io.elapsed();
        }
    }

    fn next_event(&mut self, io: &mut Context) -> NextEvent {
        self.catch_up(io);
        let raised = !io.data[self.spec.control] & (INTERRUPTS | INTERRUPT_FLAG) == 0;
        let pending = self.spec.vector.map_or(0, |vector| u128::from(raised) << vector);
        NextEvent::new(pending, io.clocks.time_of(self.timeout(io).unwrap_or(NEVER)))
    }

    fn acknowledge(&mut self, _: u8, io: &mut Context) {
        self.catch_up(io);
        let cleared = INTERRUPT_FLAG | if self.will_reset(io.data) { INTERRUPTS } else { 0 };
        io.data[self.spec.control] &= !cleared;
    }

    fn restart(&mut self, io: &mut Context) {
        self.catch_up(io);
        self.started = io.elapsed();
    }

    fn will_reset(&self, data: &[u8]) -> bool {
        data[self.spec.control] & RESETS != 0
    }

    fn wakes(&self, _: SleepMode, _: &Clocks) -> bool {
        true
    }
}
