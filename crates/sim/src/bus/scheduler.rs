//! Holds the peripherals, and knows which of them is due next and which interrupts are pending.

use std::any::Any;

use avrprof_isa::WordAddress;
use avrprof_parts::{Bit, PinSet, members};

use crate::clock::{Clocks, NEVER};
use crate::config::Config;
use crate::flash::Flash;
use crate::host::Host;
use crate::peripheral::{Context, ERASED, NextEvent, Peripheral, ResetCause, Wires, Wiring};
use crate::peripherals::{self, Interrupt, InterruptController};
use crate::pins::{ADC_TRIGGER, COMPARATOR_OUTPUT, Pins};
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
    pub pins: Pins,
    pub eeprom: Vec<u8>,
    /// Without one, the lowest vector is taken first.
    pub controller: Option<InterruptController>,
    /// The peripherals that have an interrupt pending or to come, which are seldom more than two.
    active: Vec<(usize, NextEvent)>,
    /// The peripherals that use pins.
    wired: Vec<(usize, Wiring)>,
    /// Each peripheral's bit in the power reduction register, and a bit for each that it has off.
    pub power: Vec<Option<Bit>>,
    pub unpowered: u128,
    /// By vector, since when it has been pending.
    pub raised_at: Vec<u64>,
    /// Whether an edge or a device has changed something that the data space does not show.
    pub has_progressed: bool,
}

impl Scheduler {
    pub fn new(config: &Config) -> Self {
        let mut eeprom = config.eeprom.clone();
        eeprom.resize(config.part.eeprom_bytes as usize, ERASED);
        let (peripherals, power) = peripherals::of(config).into_iter().unzip();
        let mut scheduler = Self {
            peripherals,
            power,
            unpowered: 0,
            pins: Pins::default(),
            wired: Vec::new(),
            raised_at: vec![0; config.part.vectors.len()],
            has_progressed: false,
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

    pub fn reset(&mut self, cause: ResetCause, master: &mut Master, now: u64) {
        self.clocks.restart(now);
        (self.wires, self.unpowered) = (Wires::default(), 0);
        let board = self.pins.board;
        self.pins = Pins::default();
        self.pins.board = board;
        self.active.clear();
        self.wired.clear();
        for index in 0..self.peripherals.len() {
            let (peripheral, mut io) = self.open(index, master, 0);
            peripheral.reset(cause, &mut io);
            self.rewire(index, master, 0);
        }
        self.start(master);
    }

    /// Brings every peripheral to the time 0, at which the pins have their first levels.
    pub fn start(&mut self, master: &mut Master) {
        self.wires.is_stale = true;
        self.settle(master, 0);
        self.pins.forget_edges();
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
        let Self { clocks, pins, wires, eeprom, .. } = self;
        let (data, pc, key) = (&mut state.data, *pc, *key);
        let io = Context { now, data, clocks, pins, wires, eeprom, host, pc, stall, key };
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
        let place = self.active.iter().position(|&(other, _)| other == index);
        let before = place.map_or(0, |place| self.active.swap_remove(place).1.pending);
        for vector in members(event.pending & !before) {
            self.raised_at[vector] = now;
        }
        if event != NextEvent::NONE {
            self.active.push((index, event));
        }
    }

    pub fn pending_since(&self, vector: u8) -> Option<u64> {
        let is_pending = self.active.iter().any(|(_, event)| event.pending >> vector & 1 == 1);
        is_pending.then(|| self.raised_at[usize::from(vector)])
    }

    /// Updates every peripheral, if one has changed what others depend on.
    #[inline]
    pub fn settle(&mut self, master: &mut Master, now: u64) {
        while std::mem::take(&mut self.wires.is_stale) {
            self.has_progressed = true;
            (0..self.peripherals.len()).for_each(|index| self.update(index, master, now));
        }
    }

    /// Notes how a peripheral now uses the pins.
    #[inline]
    pub fn rewire(&mut self, index: usize, master: &mut Master, now: u64) {
        let wiring = self.peripherals[index].wiring(&master.state.data);
        let before = self.wired.iter().find(|it| it.0 == index).map(|it| it.1);
        if wiring != before.unwrap_or_default() {
            // The levels that timers have yet to tell of are no edges to whoever watches from now on.
            self.update_drivers(wiring.watched & !self.pins.watched, master, now);
            self.wired.retain(|it| it.0 != index);
            self.wired.push((index, wiring));
            self.pins.watched = self.wired.iter().fold(0, |pins, it| pins | it.1.watched);
            self.update_drivers(wiring.watched, master, now);
        }
    }

    /// Has the peripherals that drive any of `pins` tell of their levels.
    pub fn update_drivers(&mut self, pins: PinSet, master: &mut Master, now: u64) {
        for place in 0..self.wired.len() {
            let (index, wiring) = self.wired[place];
            if wiring.driven & pins != 0 {
                self.update(index, master, now);
            }
        }
    }

    /// Handles what is due by `now`, each thing at its own time, until a peripheral asks for a reset.
    pub fn handle_events(&mut self, master: &mut Master, now: u64) {
        while self.wires.reset.is_none()
            && let time = self.next_due()
            && time <= now
        {
            let due = self.active.iter().filter(|(_, event)| event.due == time);
            match due.map(|&(index, _)| index).min() {
                Some(index) => self.update(index, master, time),
                None => self.deliver_edge(master, time),
            }
            self.settle(master, time);
        }
    }

    fn deliver_edge(&mut self, master: &mut Master, now: u64) {
        let Some(edge) = self.pins.take_edge() else { return };
        for place in 0..self.wired.len() {
            let (index, wiring) = self.wired[place];
            if wiring.watched & edge.changed != 0 {
                let (peripheral, mut io) = self.open(index, master, now);
                self.has_progressed |= peripheral.on_edge(edge, &mut io);
                self.update(index, master, now);
            }
        }
    }

    #[inline]
    pub fn next_due(&self) -> u64 {
        let dues = self.active.iter().map(|(_, event)| event.due);
        if self.wires.reset.is_some() { 0 } else { dues.fold(self.pins.next_arrival(), u64::min) }
    }

    /// Whether an interrupt or a reset may yet come, from any peripheral but `ignored`.
    pub fn expects_event(&self, host: &Host, ignored: Option<usize>) -> bool {
        let mut others = self.active.iter().filter(|it| Some(it.0) != ignored).map(|it| it.1);
        if self.wires.reset.is_some() || others.clone().any(|event| !event.is_passive) {
            return true;
        }
        let mut changing = self.pins.in_transit();
        if others.any(|event| event.due != NEVER) {
            changing |= host.board.changing | self.pins.timers.enabled;
            changing |= COMPARATOR_OUTPUT.mask() | ADC_TRIGGER.mask();
            changing |= if host.board.has_pin_devices() { PinSet::MAX } else { 0 };
        }
        self.wired.iter().any(|(_, wiring)| wiring.armed & changing != 0)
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
