//! The level of each pin, from all that drives it.

use std::collections::VecDeque;

use avrprof_parts::{Pin, PinSet};

use crate::clock::NEVER;

/// Two signals inside the chip that travel as pins do. No part has pins with these numbers.
pub const COMPARATOR_OUTPUT: Pin = Pin(126);
/// The interrupt flag that the ADC has chosen to start its conversions.
pub const ADC_TRIGGER: Pin = Pin(127);

/// The cycles that a synchronizer and an edge detector take to act on an edge.
const EDGE_DELAY: u64 = 3;

/// One kind of driver on every pin.
#[derive(Clone, Copy, Default)]
pub struct Drivers {
    pub enabled: PinSet,
    pub high: PinSet,
}

impl Drivers {
    /// Drives `pin` to a level, or lets it go.
    pub fn set(&mut self, pin: Pin, level: Option<bool>) {
        replace(&mut self.enabled, pin.mask(), PinSet::from(level.is_some()) << pin.0);
        replace(&mut self.high, pin.mask(), PinSet::from(level == Some(true)) << pin.0);
    }

    /// The levels with these drivers in the place of those that give `weaker`.
    fn over(self, weaker: PinSet) -> PinSet {
        self.high & self.enabled | weaker & !self.enabled
    }
}

fn replace(set: &mut PinSet, which: PinSet, new: PinSet) {
    *set = *set & !which | new & which;
}

/// What a port's registers say, with a bit for each of its pins.
pub struct PortDrivers {
    pub outputs: u8,
    pub high: u8,
    pub pulled_up: u8,
    pub inverted: u8,
}

/// Pins that have changed together.
#[derive(Clone, Copy)]
pub struct Edge {
    pub changed: PinSet,
    pub levels: PinSet,
}

impl Edge {
    /// The level to which `pin` has changed, if it has.
    pub fn of(self, pin: Pin) -> Option<bool> {
        (self.changed & pin.mask() != 0).then_some(self.levels & pin.mask() != 0)
    }
}

/// An output outweighs the board, and the board a pull-up. A pin that floats is low.
#[derive(Clone, Default)]
pub struct Pins {
    pub ports: Drivers,
    /// The compare outputs, which take the place of the ports' levels but not of their directions.
    pub timers: Drivers,
    pub board: Drivers,
    /// The pins whose edges some peripheral has to be told of.
    pub watched: PinSet,
    pulled_up: PinSet,
    inverted: PinSet,
    levels: PinSet,
    /// The levels before the last change, and its time.
    before: PinSet,
    changed_at: Option<u64>,
    /// The edges on their way to the peripherals, each with the time at which it arrives.
    edges: VecDeque<(u64, Edge)>,
}

impl Pins {
    pub fn of_port(number: u8) -> PinSet {
        0xff << (8 * number)
    }

    pub fn set_port(&mut self, number: u8, port: PortDrivers) {
        let own = Self::of_port(number) & (COMPARATOR_OUTPUT.mask() - 1);
        for (set, byte) in [
            (&mut self.ports.enabled, port.outputs),
            (&mut self.ports.high, port.high),
            (&mut self.pulled_up, port.pulled_up),
            (&mut self.inverted, port.inverted),
        ] {
            replace(set, own, PinSet::from(byte) << (8 * number));
        }
    }

    /// Gives the pins the levels that their drivers now give them.
    pub fn settle(&mut self, now: u64) {
        let outputs =
            Drivers { high: self.timers.over(self.ports.high) ^ self.inverted, ..self.ports };
        let levels = outputs.over(self.board.over(self.pulled_up));
        let changed = levels ^ self.levels;
        if changed == 0 {
            return;
        }
        if self.changed_at < Some(now) {
            (self.before, self.changed_at) = (self.levels, Some(now));
        } else if self.changed_at > Some(now) {
            // A timer that nobody watches tells of its output late.
            self.before ^= changed;
        }
        self.levels = levels;
        if changed & self.watched != 0 {
            self.edges.push_back((now + EDGE_DELAY, Edge { changed, levels }));
        }
    }

    /// Takes the present levels to have held all along, as they have at a reset.
    pub fn forget_edges(&mut self) {
        self.changed_at = None;
        self.edges.clear();
    }

    pub fn levels(&self) -> PinSet {
        self.levels
    }

    pub fn is_high(&self, pin: Pin) -> bool {
        self.levels & pin.mask() != 0
    }

    pub fn floating(&self) -> PinSet {
        !(self.ports.enabled | self.board.enabled | self.pulled_up)
    }

    /// What the synchronizer of a port shows, which is a cycle behind.
    pub fn synchronized(&self, port: u8, now: u64) -> u8 {
        ((if self.changed_at < Some(now) { self.levels } else { self.before }) >> (8 * port)) as u8
    }

    /// The pins whose last change has yet to reach the peripherals.
    pub fn in_transit(&self) -> PinSet {
        self.edges.iter().fold(0, |pins, (_, edge)| pins | edge.changed)
    }

    #[inline]
    pub fn next_arrival(&self) -> u64 {
        self.edges.front().map_or(NEVER, |&(time, _)| time)
    }

    pub fn take_edge(&mut self) -> Option<Edge> {
        self.edges.pop_front().map(|(_, edge)| edge)
    }
}
