//! The EEPROM.

use avrprof_parts::io::{Generation, Io};

use crate::clock::{Clocks, NEVER, SleepMode};
use crate::config::Config;
use crate::peripheral::{Context, NextEvent, Peripheral, Read, ResetCause, UNLOCK_CYCLES};

const READ: u8 = 1 << 0;
const WRITE: u8 = 1 << 1;
const UNLOCK: u8 = 1 << 2;
const READY_INTERRUPT: u8 = 1 << 3;
const ERASE_ONLY: u8 = 1 << 4;
const WRITE_ONLY: u8 = 1 << 5;

const READ_STALL: u64 = 4;
const WRITE_STALL: u64 = 2;
/// Of erasing alone, and of writing alone.
const HALF_WRITE_MICROSECONDS: u64 = 1800;
const ERASED: u8 = 0xff;

#[derive(Clone, Debug)]
pub struct Eeprom {
    part: &'static Io,
    pub bytes: Vec<u8>,
    unlocked_until: u64,
    busy_until: u64,
}

impl Eeprom {
    pub fn new(config: &Config) -> Self {
        let mut bytes = config.eeprom.clone();
        bytes.resize(config.part.eeprom_bytes as usize, ERASED);
        Self { part: &config.part.io, bytes, unlocked_until: 0, busy_until: 0 }
    }

    fn control(&self, data: &[u8], now: u64) -> u8 {
        let unlocked = if now < self.unlocked_until { UNLOCK } else { 0 };
        data[self.part.eeprom.control] | unlocked | if now < self.busy_until { WRITE } else { 0 }
    }
}

impl Peripheral for Eeprom {
    /// The data and address registers only hold what is written to them.
    fn registers(&self) -> Vec<usize> {
        vec![self.part.eeprom.control]
    }

    fn reset(&mut self, _: ResetCause, _: &mut Context) {
        (self.unlocked_until, self.busy_until) = (0, 0);
    }

    fn read(&mut self, _: usize, io: &mut Context) -> Read {
        Read::Running(self.control(io.data, io.now))
    }

    fn write(&mut self, control: usize, value: u8, io: &mut Context) {
        let before = self.control(io.data, io.now.saturating_sub(1));
        let modes =
            if self.part.generation == Generation::Newer { ERASE_ONLY | WRITE_ONLY } else { 0 };
        io.data[control] = value & (READY_INTERRUPT | modes);
        if value & !before & UNLOCK != 0 {
            self.unlocked_until = io.now + UNLOCK_CYCLES;
        }
        if before & WRITE != 0 {
            return;
        }
        let address = u16::from_le_bytes([io.data[control + 2], io.data[control + 3]]);
        let address = usize::from(address) % self.bytes.len();
        let (byte, register) = (&mut self.bytes[address], &mut io.data[control + 1]);
        if value & WRITE != 0 && before & UNLOCK != 0 {
            let microseconds;
            (*byte, microseconds) = match value & modes {
                ERASE_ONLY => (ERASED, HALF_WRITE_MICROSECONDS),
                WRITE_ONLY => (*byte & *register, HALF_WRITE_MICROSECONDS),
                _ => (*register, self.part.eeprom.write_microseconds),
            };
            (self.busy_until, self.unlocked_until) = (io.clocks.after(io.now, microseconds), 0);
            *io.stall += WRITE_STALL;
        } else if value & READ != 0 {
            *register = *byte;
            *io.stall += READ_STALL;
        }
    }

    fn next_event(&mut self, io: &mut Context) -> NextEvent {
        if io.data[self.part.eeprom.control] & READY_INTERRUPT == 0 {
            NextEvent::NONE
        } else if io.now < self.busy_until {
            NextEvent { pending: 0, due: self.busy_until }
        } else {
            NextEvent { pending: 1 << self.part.eeprom.vector, due: NEVER }
        }
    }

    fn wakes(&self, mode: SleepMode, _: &Clocks) -> bool {
        matches!(mode, SleepMode::Idle | SleepMode::AdcNoiseReduction)
    }
}
