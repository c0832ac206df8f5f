//! A record of the pins and of the handlers over time.

use avrprof_parts::{Pin, PinSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signal {
    Pin(Pin),
    /// It is high from the entry into this vector until the `RETI` that ends it.
    Handler(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub time: u64,
    pub signal: Signal,
    /// `None` for a pin that floats.
    pub level: Option<bool>,
}

/// At the start every pin floats, and no handler runs.
pub struct Waveform {
    /// In order of time.
    pub changes: Vec<Change>,
    pins: PinSet,
    levels: PinSet,
    floating: PinSet,
    /// The handlers that run, the innermost last.
    open: Vec<u8>,
}

impl Waveform {
    /// It ends after so many changes.
    pub const MOST_CHANGES: usize = 10_000_000;

    pub(super) fn new(pins: PinSet) -> Self {
        Self { changes: Vec::new(), pins, levels: 0, floating: PinSet::MAX, open: Vec::new() }
    }

    pub fn is_full(&self) -> bool {
        self.changes.len() >= Self::MOST_CHANGES
    }

    fn add(&mut self, time: u64, signal: Signal, level: Option<bool>) {
        if !self.is_full() {
            // An instruction that writes a port may end after an event that is handled later.
            let place = self.changes.iter().rposition(|it| it.time <= time).map_or(0, |at| at + 1);
            self.changes.insert(place, Change { time, signal, level });
        }
    }

    pub(super) fn note_pins(&mut self, levels: PinSet, floating: PinSet, time: u64) {
        let changed = (levels ^ self.levels | floating ^ self.floating) & self.pins;
        (self.levels, self.floating) = (levels, floating);
        for pin in Pin::all_in(changed) {
            let level = (floating & pin.mask() == 0).then_some(levels & pin.mask() != 0);
            self.add(time, Signal::Pin(pin), level);
        }
    }

    pub(crate) fn enter(&mut self, vector: u8, time: u64) {
        if !self.is_full() {
            self.open.push(vector);
            self.add(time, Signal::Handler(vector), Some(true));
        }
    }

    /// Ends the innermost handler, and returns whether there was one.
    pub(crate) fn leave(&mut self, time: u64) -> bool {
        let vector = self.open.pop();
        if let Some(vector) = vector.filter(|vector| !self.open.contains(vector)) {
            self.add(time, Signal::Handler(vector), Some(false));
        }
        vector.is_some()
    }
}
