//! Holds the peripherals, and knows which of them is due next and which interrupts are pending.

use std::any::Any;

use avrprof_isa::WordAddress;

use crate::clock::{Clocks, NEVER};
use crate::config::Config;
use crate::flash::Flash;
use crate::host::Host;
use crate::peripheral::{Context, ERASED, NextEvent, Peripheral, ResetCause, Wires};
use crate::peripherals::{self, Interrupt, InterruptController};
use crate::protection::Key;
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
    pub key: Option<Key>,
}

/// A peripheral is known by its index. Times count from the last reset.
#[derive(Clone)]
pub struct Scheduler {
    pub peripherals: Vec<Box<dyn Peripheral>>,
    pub clocks: Clocks,
    pub wires: Wires,
    pub eeprom: Vec<u8>,
    /// Without one, the lowest vector is taken first.
    pub controller: Option<InterruptController>,
    /// The peripherals that have an interrupt pending or to come, which are seldom more than two.
    pub active: Vec<(usize, NextEvent)>,
}

impl Scheduler {
    pub fn new(config: &Config) -> Self {
        let mut eeprom = config.eeprom.clone();
        eeprom.resize(config.part.eeprom_bytes as usize, ERASED);
        let mut scheduler = Self {
            peripherals: peripherals::of(config),
            clocks: Clocks::new(config.frequency.max(1), config.part.io.generation),
            wires: Wires::default(),
            eeprom,
            controller: None,
            active: Vec::new(),
        };
        let controller = scheduler.all().next().map(|(_, &controller)| controller);
        scheduler.controller = controller;
        scheduler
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
        let Master { state, host, pc, stall, key, .. } = master;
        let Self { clocks, wires, eeprom, .. } = self;
        let (data, pc, key) = (&mut state.data, *pc, *key);
        let io = Context { now, data, clocks, wires, eeprom, host, pc, stall, key };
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

    /// The interrupt that would be taken if I were set, awake or asleep as the processor is, and
    /// the peripheral that has raised it.
    #[inline]
    pub fn next_interrupt(&self, data: &[u8]) -> Option<(Interrupt, usize)> {
        let wakes = |index: usize| {
            self.clocks.sleep().is_none_or(|mode| self.peripherals[index].wakes(mode, &self.clocks))
        };
        let raised =
            self.active.iter().filter(|&&(index, event)| event.pending != 0 && wakes(index));
        let Some(controller) = self.controller else {
            let lowest =
                raised.map(|&(index, event)| (event.pending.trailing_zeros() as u8, index));
            return lowest.min().map(|(vector, index)| (Interrupt { vector, level: 1 }, index));
        };
        let requests = raised.flat_map(|&(index, event)| {
            members(event.pending).map(move |vector| (vector as u8, index))
        });
        let admitted = requests.filter_map(|(vector, index)| {
            let level = self.peripherals[index].level(vector, data);
            Some((controller.admit(Interrupt { vector, level }, data)?, index))
        });
        admitted.min_by_key(|&(interrupt, _)| controller.rank(interrupt, data))
    }
}

/// The numbers of the bits that are set.
pub fn members(mut set: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}
