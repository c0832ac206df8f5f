//! The machine, which is its parts put together. The module `execution` makes it run.

use std::ops::RangeInclusive;

use avrprof_isa::semantics::Mapped;
use avrprof_isa::{Core, DataAddress, Flag, WordAddress, port};

use crate::board::Board;
use crate::bus::{Area, Bus, Master};
use crate::calls::{Transfer, TransferKind};
use crate::config::{Config, ConfigError};
use crate::host::{Host, WarningKind};
use crate::lookout::Lookout;
use crate::peripheral::ResetCause;
use crate::processor::Processor;
use crate::profiler::{Profile, Profiler};
use crate::program::{Marks, Program};
use crate::state::{Access, State};
use crate::stop::FaultKind;

/// Something faster than the interpreter that leaves the machine just as the interpreter would.
pub trait Accelerator: Send {
    /// Runs as much as it can from `machine.pc`, ending before the cycle `deadline`. Returns the
    /// cycle by which it wants to be asked again, if no [`Marks::ACCELERATED`] comes first.
    fn run(&mut self, machine: &mut Machine, deadline: u64) -> u64;

    /// Tells it, for its statistics, that the interpreter has run until `awake_cycles` have passed,
    /// how many of those were skipped, and whether it was `stepped` one instruction at a time.
    fn interpreted(&mut self, awake_cycles: u64, skipped_cycles: u64, stepped: bool);

    /// Adds the executions that it has counted to the program's counters.
    fn flush_counts(&mut self, program: &mut Program);

    /// Forgets all that it has compiled, as a breakpoint may lie inside it.
    fn forget(&mut self, program: &mut Program);
}

pub struct Machine {
    pub state: Box<State>,
    pub pc: WordAddress,
    pub cycles: u64,
    /// Those of `cycles` that passed asleep.
    pub sleep_cycles: u64,
    /// Those that passed in a loop that waits, and were counted without being run.
    pub skipped_cycles: u64,
    pub program: Program,
    pub bus: Bus,
    pub profiler: Profiler,
    pub host: Host,
    pub(crate) processor: Processor,
    pub(crate) lookout: Lookout,
    pub(crate) config: Config,
    pub(crate) accelerator: Option<Box<dyn Accelerator>>,
    /// SP at the entry of a direct call.
    pub(crate) called_with_sp: Option<u16>,
    pub(crate) has_enabled_interrupts: bool,
}

impl Machine {
    /// A machine just out of reset, with `flash` at address 0 and its RAM cleared.
    pub fn new(config: Config, flash: &[u8]) -> Result<Self, ConfigError> {
        config.validate(flash.len())?;
        let program = Program::new(&config, flash);
        let mut machine = Self {
            state: State::new(),
            pc: config.reset_address,
            cycles: 0,
            sleep_cycles: 0,
            skipped_cycles: 0,
            lookout: Lookout::default(),
            bus: Bus::new(&config),
            profiler: Profiler::new(&program, &config),
            host: Host::default(),
            processor: Processor::default(),
            accelerator: None,
            called_with_sp: None,
            has_enabled_interrupts: false,
            program,
            config,
        };
        for access in [Access::Read, Access::Write] {
            machine.watch(machine.config.ram(), access, false);
        }
        if let Some(window) = machine.config.mapped_flash() {
            machine.watch(window, Access::Read, false);
        }
        machine.set_stack(machine.config.reset_sp());
        machine.on_bus(|bus, master| bus.reset(master, ResetCause::PowerOn));
        if machine.pc != WordAddress(0) {
            // A bootloader listens only after the reset that its programmer gives it.
            machine.on_bus(|bus, master| bus.reset(master, ResetCause::External));
        }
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

    /// Puts a board around the chip, before its first cycle.
    pub fn attach(&mut self, board: Board) {
        self.host.board = board;
        self.on_bus(|bus, master| bus.start(master));
    }

    /// The cycles of the oscillator so far, which are more than `cycles` if it has been divided.
    pub fn elapsed(&self) -> u64 {
        self.bus.elapsed(self.cycles)
    }

    /// The cycle at which so many will have elapsed, unless [`crate::Stop::ClockChanged`] comes first.
    pub fn cycle_at(&self, elapsed: u64) -> u64 {
        self.bus.cycle_at(elapsed)
    }

    /// Whether I has ever been set. From then on, the call stack is told of each change of it.
    pub fn has_enabled_interrupts(&self) -> bool {
        self.has_enabled_interrupts
    }

    pub fn accelerate(&mut self, accelerator: Box<dyn Accelerator>) {
        self.accelerator = Some(accelerator);
    }

    /// Makes [`Machine::run`] stop before the instruction at `address`, or no longer.
    pub fn set_breakpoint(&mut self, address: WordAddress, on: bool) {
        self.mark_stop(address, Marks::BREAKPOINT, on);
    }

    pub(crate) fn mark_stop(&mut self, address: WordAddress, mark: Marks, on: bool) {
        let is_new =
            on && self.program.slot(address).is_some_and(|slot| !slot.marks.intersects(mark));
        if is_new {
            self.forget_compiled_code();
        }
        self.program.mark(address, mark, on);
    }

    pub(crate) fn forget_compiled_code(&mut self) {
        if let Some(accelerator) = &mut self.accelerator {
            accelerator.forget(&mut self.program);
        }
    }

    /// Makes [`Machine::run`] stop after each `access` to these bytes, or no longer.
    /// Other accesses lose no speed.
    pub fn watch(&mut self, addresses: RangeInclusive<DataAddress>, access: Access, on: bool) {
        self.bus.memory.watch(&mut self.state, addresses, access, on);
    }

    /// The byte at `address`, with none of the effects of reading it. `None` outside memory.
    pub fn peek(&self, address: DataAddress) -> Option<u8> {
        let state = &self.state;
        Some(match (Mapped::at(self.core(), address), self.area(address)?) {
            (Some(Mapped::Byte(cell, _)), _) => state.get(cell) as u8,
            (Some(Mapped::HalfOfSp(half)), _) => {
                state.sp.to_le_bytes()[usize::from(half == port::SPH)]
            }
            (Some(Mapped::Status), _) => state.sreg(),
            (None, Area::Io | Area::Eeprom) => self.bus.peek(address, &state.data, self.cycles),
            (None, _) => state.data[address.index()],
        })
    }

    /// What lies at `address`, if anything.
    #[inline]
    pub fn area(&self, address: DataAddress) -> Option<Area> {
        self.bus.memory.area(address, &self.state.data)
    }

    /// The address in flash that the data space shows at `address`, if it shows flash there.
    #[inline]
    pub fn flash_address(&self, address: DataAddress) -> Option<u32> {
        self.bus.memory.flash_address(address).map(|it| it & self.config.flash_mask())
    }

    /// The clock of the call stack.
    pub fn awake_cycles(&self) -> u64 {
        self.cycles - self.sleep_cycles
    }

    /// The clock of regions, which leaves out sleep, handlers and other threads.
    pub fn thread_time(&mut self) -> u64 {
        let time = self.awake_cycles();
        self.profiler.calls.stack().thread_time(time)
    }

    /// The profile so far, as if every open call ended now.
    pub fn profile(&mut self) -> Profile {
        self.flush_counts();
        self.on_bus(|bus, master| bus.update_all(master));
        let (time, mut requests) = (self.awake_cycles(), self.host.requests.clone());
        for (&vector, requests) in &mut requests {
            requests.waiting = self.on_bus(|bus, master| bus.waiting(master, vector));
        }
        let profile = self.profiler.profile(&self.program, requests, self.state.lowest_sp, time);
        // Looking only now costs the engines nothing.
        for it in profile.executed.iter().filter(|it| it.instruction.has_undefined_result()) {
            self.host.warn(it.address, WarningKind::UndefinedResult(it.instruction));
        }
        profile
    }

    /// The `stack_bytes` that [`Machine::profile`] would give, without the cost of building it.
    pub fn deepest_stack_bytes(&mut self) -> u32 {
        self.profiler.calls.stack().deepest_bytes(self.state.lowest_sp)
    }

    /// Drops all counts, as of start-up code. Follow it with [`Machine::call`].
    pub fn clear_profile(&mut self) {
        let origin = self.host.counter_origins[1].wrapping_sub(self.instructions());
        self.host.counter_origins[1] = origin;
        self.host.warnings.clear();
        self.host.requests.clear();
        self.profiler.clear(&mut self.program);
    }

    /// Brings the counters of the program up to date with what compiled code has executed.
    pub fn flush_counts(&mut self) {
        if let Some(accelerator) = &mut self.accelerator {
            accelerator.flush_counts(&mut self.program);
        }
    }

    /// How many instructions the profile has counted.
    pub(crate) fn instructions(&mut self) -> u64 {
        self.flush_counts();
        let slots = self.program.decoded().iter().filter_map(|&at| self.program.slot(at));
        slots
            .map(|slot| slot.count)
            .chain(self.profiler.overwritten.values().map(|it| it.count))
            .sum()
    }

    /// Lends the other parts to the bus for one operation.
    #[inline]
    pub(crate) fn on_bus<R>(&mut self, operate: impl FnOnce(&mut Bus, &mut Master) -> R) -> R {
        let Self { state, host, program, pc, cycles, processor, .. } = self;
        let (flash, key) = (&program.flash, processor.window.and_then(|window| window.key));
        let mut master = Master { state, host, flash, pc: *pc, cycles: *cycles, stall: 0, key };
        let result = operate(&mut self.bus, &mut master);
        if let stall @ 1.. = master.stall {
            self.stall(stall as i64);
        }
        result
    }

    /// Makes the instruction in progress take `cycles` longer, or shorter if they are negative.
    pub(crate) fn stall(&mut self, cycles: i64) {
        *self.profiler.stalls.entry(self.pc).or_default() += cycles;
        let end = self.cycles.wrapping_add_signed(cycles);
        if self.processor.held_at == Some(self.cycles) {
            self.processor.held_at = Some(end);
        }
        self.cycles = end;
    }

    /// Whether an interrupt is pending and I is set.
    #[inline]
    pub(crate) fn interrupt_is_open(&self) -> bool {
        self.state.interrupt_waiting && self.state.flag(Flag::I)
    }

    /// Whether a write to SPL or CCP holds interrupts back from the next instruction.
    pub fn holds_interrupts(&self) -> bool {
        self.processor.window.is_some()
    }

    /// Whether the instruction that is next would run before a pending interrupt.
    pub(crate) fn defers_interrupts(&self) -> bool {
        self.processor.held_at == Some(self.cycles) || self.holds_interrupts()
    }

    /// Whether an interrupt, if one were pending, would be taken before the next instruction.
    pub fn can_be_interrupted(&self) -> bool {
        self.state.flag(Flag::I) && !self.defers_interrupts()
    }

    /// Starts a stack at `sp`.
    pub(crate) fn set_stack(&mut self, sp: u16) {
        (self.state.sp, self.state.lowest_sp) = (sp, sp);
        self.place_stack_floor();
    }

    /// What the allocator's pointer says, unless only one half of it has been written.
    pub(crate) fn heap_end(&self) -> Option<u16> {
        let bytes =
            self.bus.memory.heap_pointer.filter(|_| !self.processor.heap_pointer_is_torn)?;
        Some(u16::from_le_bytes(bytes.map(|at| self.state.data[at.index()])))
    }

    /// Guards static data and the heap from the stack in use, unless that stack lies in them.
    pub(crate) fn place_stack_floor(&mut self) {
        let (heap_end, state) = (self.heap_end(), &mut self.state);
        let static_end = Some(self.config.static_end.0)
            .filter(|&end| self.config.checks_stack && state.sp >= end);
        let end = static_end.and(static_end.max(heap_end.filter(|&end| state.sp > end)));
        // SP points below the last byte pushed.
        state.stack_floor = end.map_or(0, |end| end.saturating_sub(1));
    }

    pub(crate) fn warn(&mut self, kind: WarningKind) {
        self.host.warn(self.pc, kind);
    }

    pub(crate) fn fault(&mut self, kind: FaultKind) {
        self.host.fault(self.pc, kind);
    }

    /// Tells the call stack that the instruction at `by` has changed I at the awake cycle `time`.
    pub(crate) fn note_interrupt_flag(&mut self, by: WordAddress, time: u64) {
        if !std::mem::replace(&mut self.has_enabled_interrupts, true) {
            self.forget_compiled_code();
        }
        let (kind, to) =
            (TransferKind::InterruptFlag, WordAddress(self.state.flag(Flag::I).into()));
        self.profiler.calls.record(Transfer { kind, from: by, to, sp: 0, lowest_sp: 0, time });
    }

    /// Tells the call stack of a transfer that ends at the present cycle.
    #[inline(never)]
    pub(crate) fn transfer(&mut self, kind: TransferKind, from: WordAddress, to: WordAddress) {
        let (sp, time) = (self.state.sp, self.awake_cycles());
        let lowest_sp = std::mem::replace(&mut self.state.lowest_sp, sp);
        self.profiler.calls.record(Transfer { kind, from, to, sp, lowest_sp, time });
    }
}
