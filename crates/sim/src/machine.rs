//! The machine, and the loop that shares its work between interpreter and accelerator.

use std::ops::RangeInclusive;

use avrprof_isa::{Core, DataAddress, Instruction, WordAddress};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::calls::{CallLog, CallStack, Transfer, TransferKind};
use crate::host::Host;
use crate::interrupts::Processor;
use crate::peripherals::Peripherals;
use crate::program::{Marks, Program};
use crate::regions::Regions;
use crate::stack_write::StackWrite;
use crate::{Access, Config, ConfigError, Fault, FaultKind, State, Stop};

/// Something faster than the interpreter that leaves the machine just as the interpreter would.
pub trait Accelerator: Send {
    /// Runs as much as it can from `machine.pc`, ending before the cycle `deadline`. Returns the
    /// cycle by which it wants to be asked again, if no [`Marks::ACCELERATED`] comes first.
    fn run(&mut self, machine: &mut Machine, deadline: u64) -> u64;

    /// Tells it, for its statistics, that the interpreter has run until `awake_cycles` have passed,
    /// and whether it was `stepped` one instruction at a time.
    fn interpreted(&mut self, awake_cycles: u64, stepped: bool);

    /// Adds the executions that it has counted to the program's counters.
    fn flush_counts(&mut self, program: &mut Program);

    /// Forgets all that it has compiled, as a breakpoint may lie inside it.
    fn forget(&mut self, program: &mut Program);
}

/// The least that a machine does at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Instruction(Instruction),
    /// A marker, or one of avrtest's calls.
    Request,
    /// The entry into the interrupt with this vector.
    Interrupt(u8),
    Slept,
    Reset,
}

pub struct Machine {
    pub state: Box<State>,
    pub pc: WordAddress,
    pub cycles: u64,
    /// Those of `cycles` that passed asleep.
    pub sleep_cycles: u64,
    pub program: Program,
    pub calls: CallLog,
    pub(crate) config: Config,
    pub(crate) processor: Processor,
    pub(crate) peripherals: Peripherals,
    pub(crate) host: Host,
    pub(crate) regions: Regions,
    /// Each vector that has been taken, and where it leads.
    pub(crate) handlers: Vec<(WordAddress, WordAddress)>,
    pub(crate) watched_beyond_ram: FxHashSet<(DataAddress, Access)>,
    pub(crate) accelerator: Option<Box<dyn Accelerator>>,
    /// Cycles that an instruction took beyond those of the table.
    pub(crate) stalls: FxHashMap<WordAddress, u64>,
    /// The interpreter hands back to the run loop at this cycle.
    pub(crate) pause: u64,
    /// What SP was, while only one half of a new value has been written.
    pub(crate) settled_sp: Option<u16>,
    pub(crate) stack_writes: FxHashMap<(WordAddress, bool), StackWrite>,
    pub(crate) stopping: Option<Stop>,
    /// When and where a breakpoint was last reported, so that a run can go on from it.
    last_breakpoint: Option<(u64, WordAddress)>,
    /// SP at the entry of a direct call.
    called_with_sp: Option<u16>,
}

impl Machine {
    /// A machine just out of reset, with `flash` at address 0 and its RAM cleared.
    pub fn new(config: Config, flash: &[u8]) -> Result<Self, ConfigError> {
        config.validate(flash.len())?;
        let program = Program::new(&config, flash);
        let mut machine = Self {
            state: State::new(),
            pc: WordAddress(0),
            cycles: 0,
            sleep_cycles: 0,
            calls: CallLog::new(CallStack::from_reset(
                program.functions.clone(),
                config.reset_sp(),
            )),
            program,
            processor: Processor::default(),
            peripherals: Peripherals::new(&config),
            host: Host::default(),
            regions: Regions::default(),
            handlers: Vec::new(),
            watched_beyond_ram: FxHashSet::default(),
            accelerator: None,
            stalls: FxHashMap::default(),
            pause: 0,
            settled_sp: None,
            stack_writes: FxHashMap::default(),
            stopping: None,
            last_breakpoint: None,
            called_with_sp: None,
            config,
        };
        for access in [Access::Read, Access::Write] {
            machine.state.set_plain(machine.config.ram(), access, true);
        }
        machine.set_stack(machine.config.reset_sp());
        machine.power_on_peripherals();
        Ok(machine)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn core(&self) -> &Core {
        &self.program.flash.core
    }

    /// Both at once, as the JIT's recorder needs them.
    pub fn config_and_program(&mut self) -> (&Config, &mut Program) {
        (&self.config, &mut self.program)
    }

    pub fn accelerate(&mut self, accelerator: Box<dyn Accelerator>) {
        self.accelerator = Some(accelerator);
    }

    /// Makes [`Machine::run`] stop before the instruction at `address`, or no longer.
    pub fn set_breakpoint(&mut self, address: WordAddress, on: bool) {
        self.mark_stop(address, Marks::BREAKPOINT, on);
    }

    fn mark_stop(&mut self, address: WordAddress, mark: Marks, on: bool) {
        let is_new =
            on && self.program.slot(address).is_some_and(|slot| !slot.marks.intersects(mark));
        if let Some(accelerator) = self.accelerator.as_mut().filter(|_| is_new) {
            accelerator.forget(&mut self.program);
        }
        self.program.mark(address, mark, on);
    }

    /// Makes [`Machine::run`] stop after each `access` to these bytes, or no longer.
    /// Other accesses lose no speed.
    pub fn watch(&mut self, addresses: RangeInclusive<DataAddress>, access: Access, on: bool) {
        let ram = self.config.ram();
        let in_ram = *addresses.start().max(ram.start())..=*addresses.end().min(ram.end());
        if !in_ram.is_empty() {
            self.state.set_plain(in_ram, access, !on);
        }
        if !ram.contains(addresses.start()) || !ram.contains(addresses.end()) {
            for address in (addresses.start().0..=addresses.end().0).map(DataAddress) {
                _ = self.watched_beyond_ram.remove(&(address, access));
                self.watched_beyond_ram.extend(on.then_some((address, access)));
            }
        }
    }

    /// Prepares a direct call of `entry`, with the return address pushed at `sp`, and starts the
    /// call stack anew. [`Machine::run`] then ends with [`Stop::Returned`]. The clock runs on,
    /// and every call finds the peripherals as the first one did.
    pub fn call(&mut self, entry: WordAddress, sp: DataAddress) {
        let return_point = self.return_point();
        self.mark_stop(return_point, Marks::RETURN_POINT, true);
        (self.stopping, self.settled_sp, self.last_breakpoint) = (None, None, None);
        self.processor = Processor::default();
        self.rewind_peripherals();
        self.regions.abandon_open();
        self.pc = entry;
        self.set_stack(sp.0);
        self.push_return_address(return_point);
        self.state.lowest_sp = self.state.sp;
        self.called_with_sp = Some(self.state.sp);
        let time = self.awake_cycles();
        self.calls.stack().restart_in_call(entry, self.state.sp, time);
    }

    pub(crate) fn set_stack(&mut self, sp: u16) {
        (self.state.sp, self.state.lowest_sp) = (sp, sp);
        self.place_stack_floor();
    }

    /// The last address that every part can return to, which is seldom in the program.
    fn return_point(&self) -> WordAddress {
        self.program.flash.wrap(WordAddress(0xffff))
    }

    fn has_returned(&self) -> bool {
        self.called_with_sp.is_some_and(|entry_sp| {
            self.pc == self.return_point()
                && (self.state.sp > entry_sp || self.program.slot(self.pc).is_none())
        })
    }

    /// Runs until something stops the machine, or `cycles` reaches `limit`.
    pub fn run(&mut self, limit: u64) -> Stop {
        self.poll_input();
        let stop = loop {
            match self.before_instruction(limit) {
                Err(stop) => break stop,
                Ok(Some(_)) => continue,
                Ok(None) => {}
            }
            if self.interrupt_is_open() {
                // The one instruction that runs after I is set.
                self.pause = 0;
                self.step();
                continue;
            }
            self.pause = limit.min(self.peripherals.next_event);
            if self.settled_sp.is_some() {
                // An accelerator gets the machine only once both halves of SP are written.
                self.pause = 0;
            } else if let Some(mut accelerator) = self.accelerator.take() {
                let ask_again = accelerator.run(self, self.pause);
                self.accelerator = Some(accelerator);
                self.pause = self.pause.min(ask_again);
                match self.before_instruction(limit) {
                    Err(stop) => break stop,
                    Ok(Some(_)) => continue,
                    Ok(None) => {}
                }
            }
            self.interpret();
        };
        self.tell_accelerator(false);
        stop
    }

    fn tell_accelerator(&mut self, stepped: bool) {
        let awake_cycles = self.awake_cycles();
        if let Some(accelerator) = &mut self.accelerator {
            accelerator.interpreted(awake_cycles, stepped);
        }
    }

    /// Like [`Machine::run`] on the interpreter's general core alone, and shows `observe` each
    /// instruction just before it is executed.
    pub fn run_observed(
        &mut self,
        limit: u64,
        mut observe: impl FnMut(&mut Machine, &Instruction),
    ) -> Stop {
        self.poll_input();
        loop {
            if let Err(stop) = self.step_observed(limit, &mut observe) {
                self.tell_accelerator(true);
                return stop;
            }
        }
    }

    /// Takes one step, unless the machine stops first. A stop that the step causes comes next time.
    pub fn single_step(&mut self, limit: u64) -> Result<Step, Stop> {
        self.poll_input();
        let step = self.step_observed(limit, |_, _| {});
        self.tell_accelerator(true);
        step
    }

    #[inline]
    fn step_observed(
        &mut self,
        limit: u64,
        observe: impl FnOnce(&mut Machine, &Instruction),
    ) -> Result<Step, Stop> {
        if let Some(step) = self.before_instruction(limit)? {
            return Ok(step);
        }
        let slot = self.program.fetch(self.pc).ok();
        let instruction = slot.filter(|slot| !slot.marks.intersects(Marks::REQUEST));
        let instruction = instruction.map(|slot| slot.instruction);
        if let Some(instruction) = &instruction {
            observe(self, instruction);
        }
        self.pause = 0;
        self.step();
        match instruction {
            Some(instruction) => Ok(Step::Instruction(instruction)),
            None => self.stopping.take().map_or(Ok(Step::Request), Err),
        }
    }

    /// Stops, or takes a step that is no instruction. `None` if an instruction comes next.
    #[inline]
    fn before_instruction(&mut self, limit: u64) -> Result<Option<Step>, Stop> {
        if self.stopping.is_some() {
            return self.stopping.take().map_or(Ok(None), Err);
        }
        if self.has_returned() {
            return Err(Stop::Returned);
        }
        if self.needs_attention() {
            if self.cycles >= limit {
                return Err(Stop::Limit);
            }
            if let Some(step) = self.attend(limit) {
                return Ok(Some(step));
            }
        }
        let now = (self.cycles, self.pc);
        if self.program.is_marked(self.pc, Marks::BREAKPOINT)
            && self.last_breakpoint.replace(now) != Some(now)
        {
            return Err(Stop::Breakpoint);
        }
        if self.cycles >= limit { Err(Stop::Limit) } else { Ok(None) }
    }

    /// Ends the run after the instruction in progress. The first fault outranks all else.
    pub(crate) fn stop(&mut self, stop: Stop) {
        self.pause = 0;
        match (self.stopping, stop) {
            (Some(Stop::Fault(_)), _) => {}
            (None, _) | (_, Stop::Fault(_)) => self.stopping = Some(stop),
            _ => {}
        }
    }

    pub(crate) fn fault(&mut self, kind: FaultKind) {
        self.stop(Stop::Fault(Fault { address: self.pc, kind }));
    }

    /// The clock of the call stack.
    pub fn awake_cycles(&self) -> u64 {
        self.cycles - self.sleep_cycles
    }

    /// Tells the call stack of a transfer that ends at the present cycle.
    #[inline(never)]
    pub(crate) fn transfer(&mut self, kind: TransferKind, from: WordAddress, to: WordAddress) {
        let sp = self.state.sp;
        let lowest_sp = std::mem::replace(&mut self.state.lowest_sp, sp);
        self.calls.record(Transfer { kind, from, to, sp, lowest_sp, time: self.awake_cycles() });
    }
}
