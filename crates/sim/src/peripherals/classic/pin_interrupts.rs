//! The external interrupts, and the pin-change interrupts. All their state is in their registers.

use avrprof_parts::classic::{
    ExternalInterrupt, InterruptSpec, PinChangeInterrupt, PinInterruptsSpec,
};
use avrprof_parts::io::SleepMode;
use avrprof_parts::{Bit, PinSet};

use crate::clock::{Clocks, NEVER};
use crate::peripheral::{Context, NextEvent, Peripheral, Read, ResetCause, Wiring};
use crate::pins::Edge;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sense {
    Low,
    AnyEdge,
    Falling,
    Rising,
}

fn sense(external: &ExternalInterrupt, data: &[u8]) -> Sense {
    let senses = [Sense::Low, Sense::AnyEdge, Sense::Falling, Sense::Rising];
    let first = senses.len() - (1 << external.sense.len());
    senses[first + usize::from(Bit::gather(&external.sense, data))]
}

fn chosen_pins(group: &PinChangeInterrupt, data: &[u8]) -> PinSet {
    let chosen = (0..).zip(group.pins).filter(|&(bit, _)| Bit(group.mask, bit).is_set(data));
    chosen.filter_map(|(_, pin)| pin).fold(0, |pins, pin| pins | pin.mask())
}

fn raise(InterruptSpec { vector, flag, enable }: InterruptSpec, io: &mut Context) {
    io.miss(vector, (flag.is_set(io.data) && enable.is_set(io.data)).into());
    io.data[flag.0] |= flag.mask();
}

#[derive(Clone)]
pub struct PinInterrupts(pub &'static PinInterruptsSpec);

impl PinInterrupts {
    fn interrupts(&self) -> impl Iterator<Item = InterruptSpec> + use<> {
        let external = self.0.external.iter().map(|it| it.interrupt);
        external.chain(self.0.changes.iter().map(|it| it.interrupt))
    }
}

impl Peripheral for PinInterrupts {
    fn registers(&self) -> Vec<usize> {
        self.interrupts().map(|it| it.flag.0).collect()
    }

    fn settings(&self) -> Vec<usize> {
        let senses = self.0.external.iter().flat_map(|it| &it.sense).map(|bit| bit.0);
        let masks = self.0.changes.iter().map(|it| it.mask);
        self.interrupts().map(|it| it.enable.0).chain(senses).chain(masks).collect()
    }

    fn reset(&mut self, _: ResetCause, _: &mut Context) {}

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        io.following(self.wiring(io.data).watched, io.data[address])
    }

    fn write(&mut self, address: usize, value: u8, io: &mut Context) {
        io.data[address] &= !value;
    }

    fn next_event(&mut self, io: &mut Context) -> NextEvent {
        let mut requested = 0;
        for external in &self.0.external {
            let InterruptSpec { vector, flag, enable } = external.interrupt;
            // A level requests its interrupt for as long as it lasts, and sets no flag.
            if sense(external, io.data) == Sense::Low {
                io.data[flag.0] &= !flag.mask();
                requested |=
                    u128::from(enable.is_set(io.data) && !io.pins.is_high(external.pin)) << vector;
            }
        }
        for InterruptSpec { vector, flag, enable } in self.interrupts() {
            io.show_flag(vector, flag.is_set(io.data));
            requested |= u128::from(enable.is_set(io.data) && flag.is_set(io.data)) << vector;
        }
        NextEvent::new(requested, NEVER)
    }

    fn wiring(&self, data: &[u8]) -> Wiring {
        let external = self
            .0
            .external
            .iter()
            .map(|it| (it.interrupt, it.pin.mask(), sense(it, data) != Sense::Low));
        let changes = self.0.changes.iter().map(|it| (it.interrupt, chosen_pins(it, data), true));
        let mut wiring = Wiring::default();
        for (interrupt, pins, has_flag) in external.chain(changes) {
            wiring.armed |= if interrupt.enable.is_set(data) { pins } else { 0 };
            wiring.watched |= wiring.armed | if has_flag { pins } else { 0 };
        }
        wiring
    }

    fn on_edge(&mut self, edge: Edge, io: &mut Context) -> bool {
        for external in &self.0.external {
            let seen = (sense(external, io.data), edge.of(external.pin));
            if let (Sense::AnyEdge, Some(_))
            | (Sense::Falling, Some(false))
            | (Sense::Rising, Some(true)) = seen
            {
                raise(external.interrupt, io);
            }
        }
        for group in &self.0.changes {
            if chosen_pins(group, io.data) & edge.changed != 0 {
                raise(group.interrupt, io);
            }
        }
        false
    }

    fn acknowledge(&mut self, vector: u8, io: &mut Context) {
        for InterruptSpec { flag, .. } in self.interrupts().filter(|it| it.vector == vector) {
            io.data[flag.0] &= !flag.mask();
        }
    }

    fn wakes(&self, _: SleepMode, _: &Clocks) -> bool {
        true
    }

    fn acts_on_ones(&self, _: usize) -> u8 {
        u8::MAX
    }

    fn is_stateless(&self) -> bool {
        true
    }
}
