//! The XMEGA's PMIC and the CPUINT of AVRxt, which let a handler be interrupted by a higher level.
//!
//! Levels count from 1 here on both, so that the bit of a level in STATUS is `1 << (level - 1)`.

use std::cmp::Reverse;

use avrprof_parts::modern::ControllerSpec::{self, Cpuint, Pmic};

use crate::host::WarningKind;
use crate::peripheral::{Context, Peripheral, Read, ResetCause};
use crate::protection::Key;

// The control register.
const MOVED_VECTORS: u8 = 0x40;
const COMPACT_TABLE: u8 = 0x20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interrupt {
    pub vector: u8,
    pub level: u8,
}

/// All its state is in its registers.
#[derive(Clone, Copy)]
pub struct InterruptController(pub ControllerSpec);

impl InterruptController {
    fn control(self) -> usize {
        match self.0 {
            Pmic { base } => base + 2,
            Cpuint { base } => base,
        }
    }

    fn status(self) -> usize {
        match self.0 {
            Pmic { base } => base,
            Cpuint { base } => base + 1,
        }
    }

    /// The register with the vector that comes last within the lowest level.
    fn last_vector(self) -> usize {
        self.status() + 1
    }

    /// Returns `request` at its true level, if that is enabled and above every level that runs.
    pub fn admit(self, request: Interrupt, data: &[u8]) -> Option<Interrupt> {
        let (level, enabled) = match self.0 {
            Pmic { .. } => (request.level, data[self.control()]),
            Cpuint { base } => (1 + u8::from(data[base + 3] == request.vector), u8::MAX),
        };
        let bit = level.checked_sub(1)?;
        let is_open = enabled >> bit & 1 != 0 && data[self.status()] >> bit == 0;
        is_open.then_some(Interrupt { level, ..request })
    }

    /// The interrupt of the least rank is taken first.
    pub fn rank(self, Interrupt { vector, level }: Interrupt, data: &[u8]) -> impl Ord + use<> {
        let is_passed_over = level == 1 && vector <= data[self.last_vector()];
        (Reverse(level), is_passed_over, vector)
    }

    /// Notes that a handler starts, and returns its place in the table of vectors.
    pub fn enter(self, Interrupt { vector, level }: Interrupt, data: &mut [u8]) -> u8 {
        let (control, is_pmic) = (data[self.control()], matches!(self.0, Pmic { .. }));
        data[self.status()] |= 1 << (level - 1);
        let round_robin = if is_pmic { 0x80 } else { 0x01 };
        if level == 1 && control & round_robin != 0 {
            data[self.last_vector()] = vector;
        }
        if !is_pmic && control & COMPACT_TABLE != 0 { 4 - level } else { vector }
    }

    /// Ends the highest level that runs.
    pub fn leave(self, data: &mut [u8]) {
        let status = &mut data[self.status()];
        *status &= status.checked_ilog2().map_or(0, |highest| !(1 << highest));
    }
}

impl Peripheral for InterruptController {
    fn registers(&self) -> Vec<usize> {
        match self.0 {
            Pmic { base } => (base..base + 3).collect(),
            Cpuint { base } => (base..base + 4).collect(),
        }
    }

    fn reset(&mut self, _: ResetCause, _: &mut Context) {}

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        io.stored(address)
    }

    fn write(&mut self, address: usize, mut value: u8, io: &mut Context) {
        if address == self.status() {
            return;
        }
        if address == self.control() {
            let changed = (value ^ io.data[address]) & (MOVED_VECTORS | COMPACT_TABLE);
            if changed != 0 && !io.is_unlocked(Key::Io) {
                value ^= changed;
            }
            if value & MOVED_VECTORS != 0 {
                io.warn(WarningKind::Unmodelled("moving the vectors to the boot section"));
            }
        }
        io.data[address] = value;
    }

    fn is_stateless(&self) -> bool {
        true
    }
}
