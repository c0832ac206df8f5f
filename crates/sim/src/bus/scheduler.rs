//! Holds the peripherals, and knows which of them is due next and which interrupts are pending.

use std::any::Any;

use avrprof_isa::WordAddress;

use crate::clock::{Clocks, NEVER};
use crate::config::Config;
use crate::flash::Flash;
use crate::host::Host;
use crate::peripheral::{Context, NextEvent, Peripheral, ResetCause, Wires};
use crate::peripherals;
use crate::state::State;

/// The rest of the machine, which it lends to the bus for one operation.
pub struct Master<'a> {
    pub state: &'a mut State,
    pub host: &'a mut Host,
    pub flash: &'a Flash,
    /// The instruction in progress, and the cycle at which it ends.
    pub pc: WordAddress,
    pub cycles: u64,
    /// The cycles that the bus adds to that instruction.
    pub stall: u64,
}

/// A peripheral is known by its index. Times count from the last reset.
#[derive(Clone)]
pub struct Scheduler {
    pub peripherals: Vec<Box<dyn Peripheral>>,
    pub clocks: Clocks,
    pub wires: Wires,
    /// The peripherals that have an interrupt pending or to come, which are seldom more than two.
    pub active: Vec<(usize, NextEvent)>,
}

impl Scheduler {
    pub fn new(config: &Config) -> Self {
        Self {
            peripherals: peripherals::of(config),
            clocks: Clocks::new(config.frequency.max(1), config.part.io.generation),
            wires: Wires::default(),
            active: Vec::new(),
        }
    }

    pub fn reset(&mut self, cause: ResetCause, master: &mut Master) {
        self.clocks.restart();
        self.wires = Wires::default();
        for index in 0..self.peripherals.len() {
            let (peripheral, mut io) = self.open(index, master, 0);
            peripheral.reset(cause, &mut io);
            self.update(index, master, 0);
        }
    }

    /// Returns a peripheral, and what its methods take.
    #[inline]
    pub fn open<'a>(
        &'a mut self,
        index: usize,
        master: &'a mut Master,
        now: u64,
    ) -> (&'a mut dyn Peripheral, Context<'a>) {
        let Master { state, host, pc, stall, .. } = master;
        let (clocks, wires) = (&self.clocks, &mut self.wires);
        let io = Context { now, data: &mut state.data, clocks, wires, host, pc: *pc, stall };
        (&mut *self.peripherals[index], io)
    }

    /// The peripherals of type `P`, each with its index.
    pub fn all<P: Peripheral>(&self) -> impl Iterator<Item = (usize, &P)> {
        let all = self.peripherals.iter().enumerate();
        all.filter_map(|(index, it)| Some((index, (&**it as &dyn Any).downcast_ref()?)))
    }

    /// Brings a peripheral up to `now`, and notes its next event.
    pub fn update(&mut self, index: usize, master: &mut Master, now: u64) {
        let (peripheral, mut io) = self.open(index, master, now);
        let event = peripheral.next_event(&mut io);
        self.active.retain(|&(other, _)| other != index);
        if event != NextEvent::NONE {
            self.active.push((index, event));
        }
    }

    /// Updates each peripheral that is due by `now`, until one asks for a reset.
    pub fn handle_events(&mut self, master: &mut Master, now: u64) {
        while self.wires.reset.is_none()
            && let Some(&(index, _)) = self.active.iter().find(|(_, event)| event.due <= now)
        {
            self.update(index, master, now);
        }
    }

    pub fn next_due(&self) -> u64 {
        let dues = self.active.iter().map(|(_, event)| event.due);
        if self.wires.reset.is_some() { 0 } else { dues.min().unwrap_or(NEVER) }
    }

    /// Whether a pending interrupt reaches the processor, awake or asleep as it is.
    pub fn interrupt_is_waiting(&self) -> bool {
        let wakes = |index: usize| {
            self.clocks.sleep().is_none_or(|mode| self.peripherals[index].wakes(mode, &self.clocks))
        };
        self.active.iter().any(|&(index, event)| event.pending != 0 && wakes(index))
    }

    /// The lowest vector that is pending, and the peripheral that raised it.
    pub fn first_pending(&self) -> Option<(u8, usize)> {
        let raised = self.active.iter().filter(|(_, event)| event.pending != 0);
        raised.map(|&(index, event)| (event.pending.trailing_zeros() as u8, index)).min()
    }
}
