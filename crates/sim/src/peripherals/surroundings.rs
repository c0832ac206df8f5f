//! Brings the board's levels to the pins. It has no registers.

use crate::peripheral::{Context, NextEvent, Peripheral, Read, ResetCause};

#[derive(Clone)]
pub struct Surroundings;

impl Peripheral for Surroundings {
    fn registers(&self) -> Vec<usize> {
        Vec::new()
    }

    fn reset(&mut self, _: ResetCause, _: &mut Context) {}

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        io.stored(address)
    }

    fn write(&mut self, _: usize, _: u8, _: &mut Context) {}

    fn next_event(&mut self, io: &mut Context) -> NextEvent {
        let (drivers, next) = io.host.board.drivers_at(io.clocks.oscillator(io.now));
        io.drive(|pins| pins.board = drivers);
        NextEvent::NONE.also_at(io.clocks.time_of(next))
    }
}
