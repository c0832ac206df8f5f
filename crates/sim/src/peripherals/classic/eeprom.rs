//! The EEPROM.

use avrprof_parts::classic::EepromSpec;
use avrprof_parts::io::SleepMode;

use crate::clock::{Clocks, NEVER};
use crate::peripheral::{Context, ERASED, NextEvent, Peripheral, Read, ResetCause, UNLOCK_CYCLES};

const READ: u8 = 1 << 0;
const WRITE: u8 = 1 << 1;
const UNLOCK: u8 = 1 << 2;
const READY_INTERRUPT: u8 = 1 << 3;
const ERASE_ONLY: u8 = 1 << 4;
const WRITE_ONLY: u8 = 1 << 5;

const READ_STALL: u64 = 4;
const WRITE_STALL: u64 = 2;
/// The most cycles for which a store to EECR halts the processor.
pub const LONGEST_EEPROM_STALL: u64 = READ_STALL;
/// Of erasing alone, and of writing alone.
const HALF_WRITE_MICROSECONDS: u64 = 1800;
const WRITE_MICROSECONDS: u64 = 3300;
/// Of the older EEPROM, which cannot erase and write apart.
const SLOW_WRITE_MICROSECONDS: u64 = 8500;

#[derive(Clone, Debug)]
pub struct Eeprom {
    spec: &'static EepromSpec,
    unlocked_until: u64,
    busy_until: u64,
}

impl Eeprom {
    pub fn new(spec: &'static EepromSpec) -> Self {
        Self { spec, unlocked_until: 0, busy_until: 0 }
    }

    fn control(&self, data: &[u8], now: u64) -> u8 {
        let unlocked = if now < self.unlocked_until { UNLOCK } else { 0 };
        data[self.spec.control] | unlocked | if now < self.busy_until { WRITE } else { 0 }
    }
}

impl Peripheral for Eeprom {
    /// The data and address registers only hold what is written to them.
    fn registers(&self) -> Vec<usize> {
        vec![self.spec.control]
    }

    fn reset(&mut self, _: ResetCause, _: &mut Context) {
        (self.unlocked_until, self.busy_until) = (0, 0);
    }

    fn read(&mut self, _: usize, io: &mut Context) -> Read {
        let ends = [self.unlocked_until, self.busy_until].into_iter().filter(|&end| end > io.now);
        Read::Running(self.control(io.data, io.now), ends.min().unwrap_or(NEVER))
    }

    fn write(&mut self, control: usize, value: u8, io: &mut Context) {
        let before = self.control(io.data, io.now.saturating_sub(1));
        let modes = if self.spec.has_modes { ERASE_ONLY | WRITE_ONLY } else { 0 };
        io.data[control] = value & (READY_INTERRUPT | modes);
        if value & !before & UNLOCK != 0 {
            self.unlocked_until = io.now + UNLOCK_CYCLES;
        }
        if before & WRITE != 0 {
            return;
        }
        let address = u16::from_le_bytes([io.data[control + 2], io.data[control + 3]]);
        let address = usize::from(address) % io.eeprom.len();
        let (byte, register) = (&mut io.eeprom[address], &mut io.data[control + 1]);
        if value & WRITE != 0 && before & UNLOCK != 0 {
            let microseconds;
            (*byte, microseconds) = match value & modes {
                ERASE_ONLY => (ERASED, HALF_WRITE_MICROSECONDS),
                WRITE_ONLY => (*byte & *register, HALF_WRITE_MICROSECONDS),
                _ if self.spec.has_modes => (*register, WRITE_MICROSECONDS),
                _ => (*register, SLOW_WRITE_MICROSECONDS),
            };
            (self.busy_until, self.unlocked_until) = (io.clocks.after(io.now, microseconds), 0);
            *io.stall += WRITE_STALL;
        } else if value & READ != 0 {
            *register = *byte;
            *io.stall += READ_STALL;
        }
    }

    fn next_event(&mut self, io: &mut Context) -> NextEvent {
        if io.data[self.spec.control] & READY_INTERRUPT == 0 {
            NextEvent::NONE
        } else if io.now < self.busy_until {
            NextEvent::new(0, self.busy_until)
        } else {
            NextEvent::new(1 << self.spec.vector, NEVER)
        }
    }

    fn wakes(&self, mode: SleepMode, _: &Clocks) -> bool {
        matches!(mode, SleepMode::Idle | SleepMode::AdcNoiseReduction)
    }
}
