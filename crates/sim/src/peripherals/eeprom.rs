//! The EEPROM.

use super::clock::Clocks;
use super::{NEVER, Outlook, UNLOCK_CYCLES};
use crate::part::io::{Generation, Io};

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
pub const ERASED: u8 = 0xff;

#[derive(Clone, Debug)]
pub struct Eeprom {
    io: &'static Io,
    pub bytes: Vec<u8>,
    unlocked_until: u64,
    busy_until: u64,
}

impl Eeprom {
    pub fn new(io: &'static Io, bytes: Vec<u8>) -> Self {
        Self { io, bytes, unlocked_until: 0, busy_until: 0 }
    }

    pub fn control(&self, data: &[u8], now: u64) -> u8 {
        let unlocked = if now < self.unlocked_until { UNLOCK } else { 0 };
        data[self.io.eeprom.control] | unlocked | if now < self.busy_until { WRITE } else { 0 }
    }

    /// Returns the cycles for which the processor stalls.
    pub fn write_control(&mut self, data: &mut [u8], value: u8, clocks: &Clocks, now: u64) -> u64 {
        let control = self.io.eeprom.control;
        let before = self.control(data, now.saturating_sub(1));
        let modes =
            if self.io.generation == Generation::Newer { ERASE_ONLY | WRITE_ONLY } else { 0 };
        data[control] = value & (READY_INTERRUPT | modes);
        if value & !before & UNLOCK != 0 {
            self.unlocked_until = now + UNLOCK_CYCLES;
        }
        let address = usize::from(u16::from_le_bytes([data[control + 2], data[control + 3]]));
        let address = address % self.bytes.len();
        let (byte, register) = (&mut self.bytes[address], &mut data[control + 1]);
        if before & WRITE != 0 {
            0
        } else if value & WRITE != 0 && before & UNLOCK != 0 {
            let microseconds;
            (*byte, microseconds) = match value & modes {
                ERASE_ONLY => (ERASED, HALF_WRITE_MICROSECONDS),
                WRITE_ONLY => (*byte & *register, HALF_WRITE_MICROSECONDS),
                _ => (*register, self.io.eeprom.write_microseconds),
            };
            (self.busy_until, self.unlocked_until) = (clocks.after(now, microseconds), 0);
            WRITE_STALL
        } else if value & READ != 0 {
            *register = *byte;
            READ_STALL
        } else {
            0
        }
    }

    pub fn outlook(&self, data: &[u8], now: u64) -> Outlook {
        if data[self.io.eeprom.control] & READY_INTERRUPT == 0 {
            Outlook::IDLE
        } else if now < self.busy_until {
            Outlook { pending: 0, due: self.busy_until }
        } else {
            Outlook { pending: 1 << self.io.eeprom.vector, due: NEVER }
        }
    }
}
