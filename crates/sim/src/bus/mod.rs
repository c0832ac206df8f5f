//! The bus, which owns the peripherals and takes each access of an I/O register to them.
//!
//! An instruction reaches I/O in its last cycle. A read sees the state at the start of that cycle,
//! and a write lands at its end. A register that no peripheral has named holds what is written to it.

mod memory;
mod polling;
mod scheduler;

use std::any::Any;

use avrprof_isa::{DataAddress, Flag};
use avrprof_parts::io::{Generation, SPM, SleepMode};
use avrprof_parts::members;
pub use memory::Area;
use memory::Memory;
pub(crate) use polling::Mark as PollMark;
use polling::{EndlessLoop, Moment, PollDetector, SteadyRead};
pub(crate) use scheduler::Master;
use scheduler::Scheduler;

use crate::clock::{Clock, NEVER};
use crate::config::Config;
use crate::host::{Host, WarningKind};
use crate::peripheral::{Awaited, Context, Peripheral, Read, ResetCause};
use crate::peripherals::{self, PageWrite, SelfProgramming, Usart};

pub struct Bus {
    /// The machine's cycle at which a peripheral is next due.
    pub(crate) next_event: u64,
    pub(crate) memory: Memory,
    pub(crate) polls: PollDetector,
    /// The reads since I/O last changed anything.
    pub(crate) quiet_reads: u32,
    /// The machine's cycle up to which the registers that were read keep their values. Each read
    /// lowers it, and any change makes it 0.
    pub(crate) quiet_until: u64,
    /// For each I/O address, a bit for each peripheral that has a register there.
    map: Box<[u128]>,
    /// The same for the peripherals that only look at a register.
    listeners: Box<[u128]>,
    generation: Generation,
    scheduler: Scheduler,
    watchdog: Option<usize>,
    programmer: Option<usize>,
    /// The machine's cycle at the scheduler's time 0, modulo 2^64.
    epoch: u64,
    /// The machine's cycle at the last `WDR`.
    last_wdr: u64,
    snapshot: Option<Box<Snapshot>>,
    /// Whether the peripherals may differ from the snapshot.
    touched: bool,
}

/// The peripherals as the first direct call found them.
struct Snapshot {
    scheduler: Scheduler,
    /// The data space, for its I/O registers and external RAM.
    data: Vec<u8>,
    time: u64,
}

fn downcast<P: Peripheral>(peripheral: &mut dyn Peripheral) -> &mut P {
    (peripheral as &mut dyn Any).downcast_mut().expect("it was found by its type")
}

impl Bus {
    /// Makes a bus that has yet to be [`Bus::reset`].
    pub(crate) fn new(config: &Config) -> Self {
        let scheduler = Scheduler::new(config);
        let mut map = vec![0; config.io_end().index()];
        let mut listeners = map.clone();
        // simavr's registers come last, and take the place of whatever has their address.
        let taken = [config.console, config.command].map(|it| it.map(DataAddress::index));
        for (index, peripheral) in scheduler.peripherals.iter().enumerate() {
            for address in peripheral.registers() {
                if let Some(set) = map.get_mut(address) {
                    *set = 1 << index | if taken.contains(&Some(address)) { 0 } else { *set };
                }
            }
            for address in
                peripheral.settings().into_iter().chain(scheduler.power[index].map(|it| it.0))
            {
                listeners[address] |= 1 << index;
            }
        }
        let programmer = scheduler.all::<SelfProgramming>().next().map(|(index, _)| index);
        Self {
            programmer,
            listeners: listeners.into(),
            next_event: NEVER,
            memory: Memory::new(config),
            polls: PollDetector::default(),
            quiet_reads: 0,
            quiet_until: 0,
            map: map.into(),
            generation: config.part.io.generation,
            watchdog: scheduler.peripherals.iter().position(|it| peripherals::is_watchdog(&**it)),
            scheduler,
            epoch: 0,
            last_wdr: 0,
            snapshot: None,
            touched: false,
        }
    }

    pub(crate) fn reset(&mut self, master: &mut Master, cause: ResetCause) {
        master.state.data[..self.map.len()].fill(0);
        self.scheduler.reset(cause, master, self.time(master));
        (self.epoch, self.polls) = (master.cycles, PollDetector::default());
        self.memory.map_flash(master.state, master.flash);
        self.reschedule(master);
    }

    /// Takes in a board that has been put around the chip before its first cycle.
    pub(crate) fn start(&mut self, master: &mut Master) {
        self.scheduler.start(master);
        self.reschedule(master);
    }

    /// Gives a direct call the peripherals and external RAM just as the first one found them.
    pub(crate) fn rewind(&mut self, master: &mut Master) {
        let (time, data) = (self.time(master), &mut master.state.data);
        let snapshot = self.snapshot.get_or_insert_with(|| {
            Box::new(Snapshot { scheduler: self.scheduler.clone(), data: data.to_vec(), time })
        });
        if self.touched {
            data[..self.map.len()].copy_from_slice(&snapshot.data[..self.map.len()]);
            self.scheduler.clone_from(&snapshot.scheduler);
            self.polls = PollDetector::default();
        }
        if std::mem::take(&mut self.memory.external_ram_written) {
            let start = self.memory.ram.end().index() + 1;
            data[start..].copy_from_slice(&snapshot.data[start..]);
        }
        self.epoch = master.cycles.wrapping_sub(snapshot.time);
        self.memory.map_flash(master.state, master.flash);
        self.reschedule(master);
        self.touched = false;
    }

    fn time(&self, master: &Master) -> u64 {
        master.cycles.wrapping_sub(self.epoch)
    }

    /// The machine's cycle at the scheduler's `time`, or the present one if that is past.
    fn cycle_of(&self, master: &Master, time: u64) -> u64 {
        match time {
            NEVER => NEVER,
            _ => master.cycles.saturating_add(time.saturating_sub(self.time(master))),
        }
    }

    fn note_change(&mut self) {
        (self.touched, self.quiet_reads, self.quiet_until) = (true, 0, 0);
    }

    /// Tells the machine of the schedule as it now is.
    fn reschedule(&mut self, master: &mut Master) {
        self.note_change();
        if std::mem::take(&mut self.scheduler.has_progressed) {
            self.polls.note_progress();
        }
        master.state.interrupt_waiting =
            self.scheduler.next_interrupt(&master.state.data).is_some();
        self.next_event = self.cycle_of(master, self.scheduler.next_due());
    }

    /// Handles what has fallen due before the last cycle of the instruction in progress.
    #[inline]
    fn catch_up(&mut self, master: &mut Master) {
        if self.next_event < master.cycles {
            self.scheduler.handle_events(master, self.time(master).saturating_sub(1));
            self.reschedule(master);
        }
    }

    /// Does something to a peripheral that may change its next event.
    fn change<R>(
        &mut self,
        master: &mut Master,
        index: usize,
        act: impl FnOnce(&mut dyn Peripheral, &mut Context) -> R,
    ) -> R {
        let now = self.time(master);
        let (peripheral, mut io) = self.scheduler.open(index, master, now);
        let result = act(peripheral, &mut io);
        self.scheduler.rewire(index, master, now);
        self.scheduler.update(index, master, now);
        self.scheduler.settle(master, now);
        self.reschedule(master);
        result
    }

    pub(crate) fn read(&mut self, master: &mut Master, address: DataAddress) -> u8 {
        (self.touched, self.quiet_reads) = (true, self.quiet_reads.saturating_add(1));
        self.catch_up(master);
        let (at, now) = (address.index(), self.time(master).saturating_sub(1));
        let mut value = if self.map[at] == 0 { master.state.data[at] } else { 0 };
        let mut steady = Some(Awaited::Storage);
        for index in members(self.map[at]) {
            if self.scheduler.pins.timers.enabled != 0 {
                let shown = self.scheduler.peripherals[index].pins_shown(at, &master.state.data);
                let unwatched = shown & !(self.scheduler.pins.watched | master.host.board.observed);
                self.scheduler.update_drivers(unwatched, master, now.saturating_sub(1));
            }
            let (peripheral, mut io) = self.scheduler.open(index, master, now);
            let read = peripheral.read(at, &mut io);
            value |= read.value();
            steady =
                if let Read::Steady(_, awaited) = read { steady.and(Some(awaited)) } else { None };
            match read {
                Read::Steady(..) => {}
                Read::Running(_, until) => {
                    self.quiet_until = self.quiet_until.min(self.cycle_of(master, until));
                }
                Read::Changed(_) => {
                    self.scheduler.update(index, master, now);
                    self.reschedule(master);
                }
            }
        }
        match steady {
            Some(awaited) => self.note_poll(master, SteadyRead { pc: master.pc, address, awaited }),
            None => self.polls.note_progress(),
        }
        value
    }

    pub(crate) fn write(&mut self, master: &mut Master, address: DataAddress, value: u8) {
        self.note_change();
        self.catch_up(master);
        let (at, owners) = (address.index(), self.map[address.index()]);
        let set = owners & !self.scheduler.unpowered;
        if owners == 0 {
            master.state.data[at] = value;
        } else if set == 0 {
            master.host.warn(master.pc, WarningKind::PoweredOff);
        }
        for index in members(set) {
            self.change(master, index, |peripheral, io| peripheral.write(at, value, io));
        }
        if members(set).all(|index| self.scheduler.peripherals[index].is_stateless()) {
            self.polls.note_write(address);
        } else {
            self.polls.note_progress();
        }
        for index in members(self.listeners[at]) {
            let Scheduler { power, unpowered, .. } = &mut self.scheduler;
            let is_off = power[index].is_some_and(|bit| bit.is_set(&master.state.data));
            *unpowered = *unpowered & !(1 << index) | u128::from(is_off) << index;
            self.change(master, index, |peripheral, io| peripheral.configure(!is_off, io));
        }
        if self.memory.flash_map == Some(at) {
            self.memory.map_flash(master.state, master.flash);
        }
    }

    /// Returns the byte that `SBI` or `CBI` writes.
    pub(crate) fn with_bit(
        &mut self,
        master: &mut Master,
        port: DataAddress,
        bit: u8,
        set: bool,
    ) -> u8 {
        let at = port.index();
        let owners = members(self.map[at]).filter(|_| self.generation == Generation::Newer);
        let spared = owners
            .fold(1 << bit, |mask, it| mask | self.scheduler.peripherals[it].acts_on_ones(at));
        let others = if spared == u8::MAX { 0 } else { self.read(master, port) & !spared };
        others | u8::from(set) << bit
    }

    /// What a debugger sees of an I/O register. It reads copies, so the firmware sees no change.
    pub(crate) fn peek(&self, address: DataAddress, data: &[u8], cycles: u64) -> u8 {
        let (at, Scheduler { peripherals, clocks, pins, wires, eeprom, .. }) =
            (address.index(), &self.scheduler);
        let peek = |index: usize| {
            let mut io = Context {
                now: cycles.wrapping_sub(self.epoch),
                data: &mut data[..self.map.len()].to_vec(),
                clocks: &mut { *clocks },
                pins: &mut pins.clone(),
                wires: &mut { *wires },
                eeprom: &mut eeprom.clone(),
                host: &mut Host::default(),
                pc: Default::default(),
                stall: &mut 0,
                key: None,
            };
            peripherals[index].clone().peek(at, &mut io)
        };
        members(self.map[at]).map(peek).reduce(|a, b| a | b).unwrap_or(data[at])
    }

    /// Brings the peripherals that are due up to date. Returns the reset that one has asked for.
    pub(crate) fn handle_events(&mut self, master: &mut Master) -> Option<ResetCause> {
        self.scheduler.handle_events(master, self.time(master));
        self.reschedule(master);
        self.scheduler.wires.reset
    }

    /// Chooses the interrupt to take, and tells its peripheral. Returns its number, and its place
    /// in the table of vectors.
    pub(crate) fn acknowledge_interrupt(&mut self, master: &mut Master) -> Option<(u8, u8)> {
        let data = &mut master.state.data;
        let (interrupt, index) = self.scheduler.next_interrupt(data)?;
        let vector = interrupt.vector;
        let place = self.scheduler.controller.map_or(vector, |it| it.enter(interrupt, data));
        // A request that outlasts its entry, as that of a level does, counts anew from here.
        let now = self.time(master);
        let raised_at = std::mem::replace(&mut self.scheduler.raised_at[usize::from(vector)], now);
        master.host.requests.entry(vector).or_default().take(now - raised_at, master.cycles);
        self.polls.note_progress();
        self.change(master, index, |peripheral, io| peripheral.acknowledge(vector, io));
        Some((vector, place))
    }

    /// For how long the interrupt `vector` has been pending, or 0 if it is not.
    pub(crate) fn waiting(&self, master: &Master, vector: u8) -> u64 {
        self.scheduler.pending_since(vector).map_or(0, |since| self.time(master) - since)
    }

    pub(crate) fn return_from_interrupt(&mut self, master: &mut Master) {
        if let Some(controller) = self.scheduler.controller {
            controller.leave(&mut master.state.data);
            self.reschedule(master);
        }
    }

    /// Stops the clocks that `sleep` stops, and starts the others.
    pub(crate) fn set_sleep(&mut self, master: &mut Master, sleep: Option<SleepMode>) {
        let now = self.time(master);
        self.scheduler.handle_events(master, now);
        self.scheduler.clocks.set_sleep(sleep, now);
        self.update_all(master);
    }

    /// Brings every peripheral up to date, and with that the counts of missed events.
    pub(crate) fn update_all(&mut self, master: &mut Master) {
        let now = self.time(master);
        self.scheduler.handle_events(master, now);
        self.scheduler.wires.is_stale = true;
        self.scheduler.settle(master, now);
        self.reschedule(master);
    }

    /// [`PollDetector::repeat`] for an iteration that has ended at the machine's cycle `cycles`.
    pub(crate) fn repeat_polls(
        &mut self,
        mark: &PollMark,
        most: u64,
        period: u64,
        cycles: u64,
    ) -> u64 {
        self.polls.repeat(mark, most, period, cycles.wrapping_sub(self.epoch))
    }

    fn note_poll(&mut self, master: &mut Master, read: SteadyRead) {
        let (time, state) = (self.time(master), &*master.state);
        let memory = match self.memory.external_ram_written {
            true => &state.data[..],
            false => &state.data[..=self.memory.ram.end().index()],
        };
        let now = Moment { state, memory, time, since_wdr: master.cycles - self.last_wdr };
        if let Some(endless) = self.polls.note_read(read, &now, master.flash) {
            self.diagnose(master, &endless);
        }
    }

    #[cold]
    fn diagnose(&self, master: &mut Master, endless: &EndlessLoop) {
        if self.watchdog_will_reset(&master.state.data) && !endless.feeds_watchdog {
            return;
        }
        let put_off = self.watchdog.filter(|_| endless.feeds_watchdog);
        let may_interrupt = master.state.interrupt_waiting
            || self.input_would_interrupt(master.host, &master.state.data)
            || self.scheduler.expects_event(master.host, put_off);
        let handlers_run = master.state.flag(Flag::I) && may_interrupt;
        endless.report(master.host, master.pc, master.flash, handlers_run);
    }
}

/// The few ways in which the processor and the host reach a peripheral without a register.
impl Bus {
    pub fn eeprom(&self) -> &[u8] {
        &self.scheduler.eeprom
    }

    pub fn eeprom_mut(&mut self) -> &mut [u8] {
        self.touched = true;
        &mut self.scheduler.eeprom
    }

    /// The cycles of the oscillator from power-on to the machine's cycle `cycles`.
    pub(crate) fn elapsed(&self, cycles: u64) -> u64 {
        self.scheduler.clocks.oscillator(cycles.wrapping_sub(self.epoch))
    }

    /// The machine's cycle at which so many will have `elapsed`, unless the prescaler changes first.
    pub(crate) fn cycle_at(&self, elapsed: u64) -> u64 {
        self.scheduler.clocks.time_of(elapsed).saturating_add(self.epoch)
    }

    pub(crate) fn expects_event(&self, host: &Host) -> bool {
        self.scheduler.expects_event(host, None)
    }

    pub(crate) fn has_moved_vectors(&self) -> bool {
        self.scheduler.wires.has_moved_vectors
    }

    /// Does what `SPM` does with the byte `address` and the `word` in r1:r0, and returns the change
    /// that it makes to flash.
    pub(crate) fn store_program(
        &mut self,
        master: &mut Master,
        address: u32,
        word: u16,
    ) -> Option<PageWrite> {
        let Some(index) = self.programmer else {
            master.host.warn(master.pc, WarningKind::Unmodelled(SPM));
            return None;
        };
        self.polls.note_progress();
        self.change(master, index, |it, io| {
            downcast::<SelfProgramming>(it).store(address, word, io)
        })
    }

    /// The fuse or the byte of the signature that `LPM` reads in the place of flash, if it does.
    pub(crate) fn read_row(&self, address: u32, data: &[u8], cycles: u64) -> Option<u8> {
        let programmer: &dyn Any = &*self.scheduler.peripherals[self.programmer?];
        programmer.downcast_ref::<SelfProgramming>()?.load(
            address,
            data,
            cycles.wrapping_sub(self.epoch),
        )
    }

    pub(crate) fn watchdog_will_reset(&self, data: &[u8]) -> bool {
        self.watchdog.is_some_and(|index| self.scheduler.peripherals[index].will_reset(data))
    }

    pub(crate) fn restart_watchdog(&mut self, master: &mut Master) {
        self.last_wdr = master.cycles;
        self.catch_up(master);
        if let Some(index) = self.watchdog {
            self.change(master, index, |watchdog, io| watchdog.restart(io));
        }
    }

    /// Lets each receiver that found the line quiet look again.
    pub(crate) fn listen(&mut self, master: &mut Master) {
        self.catch_up(master);
        if std::mem::take(&mut master.host.input.is_released) {
            for index in Vec::from_iter(self.scheduler.all::<Usart>().map(|(index, _)| index)) {
                self.change(master, index, |it, io| downcast::<Usart>(it).await_answer(io));
            }
        }
        let starved =
            self.scheduler.all::<Usart>().filter(|(_, it)| it.is_starved(&master.state.data));
        for index in Vec::from_iter(starved.map(|(index, _)| index)) {
            if self.change(master, index, |it, io| downcast::<Usart>(it).listen(io)) {
                self.polls.note_progress();
            }
        }
    }

    /// Whether input that has yet to come would raise an interrupt.
    pub(crate) fn input_would_interrupt(&self, host: &Host, data: &[u8]) -> bool {
        let listens = |usart: &Usart| usart.is_starved(data) && usart.interrupts_on_arrival(data);
        host.input.is_open()
            && self.scheduler.clocks.runs(Clock::Io)
            && self.scheduler.all().any(|(_, usart)| listens(usart))
    }
}
