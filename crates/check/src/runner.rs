//! Restores the machine to its snapshot, then calls the function once.

use std::ops::{ControlFlow, Range};

use avrprof_isa::semantics::Cell;
use avrprof_isa::{Convention, Core, DataAddress, Flag, Reg, WordAddress};
use avrprof_report::Stop;
use avrprof_run::{Limits, Observer};
use avrprof_sim::{self as sim, Machine, State};

use crate::argument::{Argument, owner};
use crate::case::Case;
use crate::guard::Guard;
use crate::layout::Slot;
use crate::operands::Operands;
use crate::options::DEFAULT_MAX_CYCLES;
use crate::plan::Plan;
use crate::request::Setup;
use crate::step::Step;
use crate::wording::ending;

/// How long a run goes on before it asks whether it should.
pub const POLL_CYCLES: u64 = 1 << 20;
/// How much of what a run prints is kept.
const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// Sees each instruction of an interpreted run, just before it is executed.
pub type Probe<'a> = &'a mut dyn FnMut(&mut Machine, &Step);

/// When to give a run up.
#[derive(Clone, Copy)]
pub struct Limit<'a> {
    pub cycles: u64,
    /// Asked during a long run. It says no once the user has interrupted.
    pub go_on: &'a dyn Fn() -> bool,
}

impl Limit<'_> {
    /// For a run that should be much like one that took `cycles`, and might hang instead.
    pub fn near(self, cycles: u64) -> Self {
        Self { cycles: self.cycles.min(cycles.saturating_mul(4).saturating_add(5000)), ..self }
    }
}

pub struct Run {
    pub stop: Stop,
    pub cycles: u64,
    pub sleep_cycles: u64,
    pub output: Vec<u8>,
    /// What its setups took, which no figure includes.
    pub setup_cycles: u64,
    /// A hash of what it declared public.
    pub published: u64,
}

impl Run {
    /// All the cycles that had to be simulated for it.
    pub fn work(&self) -> u64 {
        self.cycles + self.setup_cycles
    }
}

pub struct Runner<'a> {
    plan: &'a Plan<'a>,
    pub machine: Machine,
    /// The processor's cells as the last call found them.
    entered_with: [u32; Cell::COUNT],
    /// Setups run on a machine of their own, so that they stay out of the profile.
    helper: Option<Box<Runner<'a>>>,
    /// The cycles of the last call's setups, or how one of them failed.
    set_up: Result<u64, Stop>,
}

/// The cells that a function must leave as it found them, apart from SP.
pub fn preserved_cells(core: &Core) -> impl Iterator<Item = Cell> + use<> {
    let convention = core.version.convention();
    let registers =
        Reg::all().filter(move |&it| convention.is_call_saved(it) || it == convention.zero);
    // Where the RAMP registers extend every pointer, compiled code relies on their being zero.
    let pages = if core.has_far_data { &Cell::PAGES[..] } else { &[Cell::Eind] };
    registers.map(Cell::Register).chain([Cell::Flag(Flag::I)]).chain(pages.iter().copied())
}

impl<'a> Runner<'a> {
    pub fn new(plan: &'a Plan<'a>, machine: Machine) -> Self {
        Self { plan, machine, entered_with: [0; _], helper: None, set_up: Ok(0) }
    }

    /// What one of the [`preserved_cells`] held at the function's entry.
    pub fn entered_with(&self, cell: Cell) -> u32 {
        self.entered_with[cell.index()]
    }

    /// Whether the last run came to the function, which a failed setup prevents.
    pub fn has_entered(&self) -> bool {
        self.set_up.is_ok()
    }

    /// Sets the machine at the first instruction of `entry`, with `case` and its garbage.
    pub fn enter(&mut self, entry: WordAddress, case: &Case, go_on: &dyn Fn() -> bool) {
        let (plan, layout) = (self.plan, &self.plan.layout);
        self.load(case);
        if plan.setups.is_empty() {
            return self.call(entry, plan.own.clone(), case);
        }
        let mut helper =
            self.helper.take().unwrap_or_else(|| Self::new(plan, plan.machine()).into());
        let limit = Limit { cycles: plan.options.max_uncounted_cycles(), go_on };
        self.set_up = helper.run_setups(case, |helper, _| helper.finish(limit, None, None));
        // What the setups left on the stack is dead, and stays garbage.
        let heap_end = layout.heap(&helper.machine).end;
        for kept in [layout.ram_start..heap_end, layout.guarded.start..layout.last.index() + 1] {
            self.machine.state.data[kept.clone()].copy_from_slice(&helper.machine.state.data[kept]);
        }
        self.call(entry, plan.own.clone(), case);
        self.write_eeprom(helper.machine.bus.eeprom());
        self.helper = Some(helper);
    }

    /// Makes the setups of `case` on this machine, and gives their cycles. `finish` runs one that
    /// has been entered.
    pub fn run_setups(
        &mut self,
        case: &Case,
        mut finish: impl FnMut(&mut Self, &Setup) -> Run,
    ) -> Result<u64, Stop> {
        self.load(case);
        let (mut cycles, mut eeprom) = (0, None::<Vec<u8>>);
        for setup in &self.plan.setups {
            self.call(setup.entry, setup.arguments.clone(), case);
            eeprom.iter().for_each(|eeprom| self.write_eeprom(eeprom));
            let run = finish(self, setup);
            match run.stop {
                Stop::Returned => cycles += run.cycles,
                Stop::Interrupted => return Err(run.stop),
                stop => {
                    let message =
                        format!("the setup `{}` did not return: {}", setup.function, ending(&stop));
                    return Err(Stop::Fault { message, address: self.machine.pc.byte().0 });
                }
            }
            eeprom = Some(self.machine.bus.eeprom().to_vec());
        }
        Ok(cycles)
    }

    /// A call rewinds the peripherals, and the EEPROM with them.
    fn write_eeprom(&mut self, contents: &[u8]) {
        if self.machine.bus.eeprom() != contents {
            self.machine.bus.eeprom_mut().copy_from_slice(contents);
        }
    }

    /// Fills memory and registers as `case` finds them.
    fn load(&mut self, case: &Case) {
        let Plan { layout, start, .. } = self.plan;
        let convention = self.machine.core().version.convention();
        let state = &mut *self.machine.state;
        start.restore(state);
        let mut garbage = Operands::new(case.seed);
        garbage.uniform(&mut state.data[layout.free.start..layout.guarded.end]);
        garbage.uniform(&mut state.registers);
        state.set_sreg(garbage.pick(1 << Flag::I as u8) as u8);
        state.set(Cell::Flag(Flag::I), self.plan.options.has_interrupts().into());
        make_changes_show(&mut state.registers, &convention);
        for buffer in &layout.buffers {
            if matches!(self.plan.arguments[buffer.argument], Argument::Buffer { .. }) {
                state.data[buffer.bytes.clone()].copy_from_slice(&case.values[buffer.argument]);
            }
        }
    }

    /// Calls `entry` with the arguments at the indices `passed`.
    fn call(&mut self, entry: WordAddress, passed: Range<usize>, case: &Case) {
        let (layout, arguments) = (&self.plan.layout, &self.plan.arguments);
        let (core, state) = (*self.machine.core(), &mut *self.machine.state);
        for index in passed {
            let pointer = (layout.buffer(owner(arguments, index)).start as u16).to_le_bytes();
            let value =
                if arguments[index].is_pointer() { &pointer } else { &case.values[index][..] };
            let slot = match layout.slots[index] {
                Slot::Register(first) => &mut state.registers[first..],
                Slot::Stack(first) => &mut state.data[first..],
            };
            slot[..value.len()].copy_from_slice(value);
        }
        preserved_cells(&core).for_each(|cell| self.entered_with[cell.index()] = state.get(cell));
        let pushed = usize::from(core.return_address_bytes);
        self.machine.call(entry, DataAddress((layout.frame.start + pushed - 1) as u16));
    }

    /// Runs the function that was entered. `guard` hears of the accesses that it watches.
    pub fn finish(
        &mut self,
        Limit { cycles, go_on }: Limit,
        mut guard: Option<&mut Guard>,
        mut probe: Option<Probe>,
    ) -> Run {
        let (started, slept) = (self.machine.cycles, self.machine.sleep_cycles);
        let mut next_poll = started + POLL_CYCLES;
        let limits = Limits {
            max_cycles: Some(cycles),
            gives_up_early: cycles >= DEFAULT_MAX_CYCLES,
            ..Limits::default()
        };
        let mut output = Output(Vec::new());
        let mut is_atomic = false;
        let host = &mut self.machine.host;
        (host.published, host.classified) = (0, probe.is_some().then(Vec::new));
        let advance = |machine: &mut Machine, limit: u64| {
            if machine.cycles >= next_poll {
                next_poll = machine.cycles.saturating_add(POLL_CYCLES);
                if !go_on() {
                    return ControlFlow::Break(Stop::Interrupted);
                }
            }
            let limit = limit.min(next_poll);
            let stop = match &mut probe {
                Some(probe) => machine.run_observed(limit, |machine, instruction| {
                    let classified =
                        machine.host.classified.as_mut().map(std::mem::take).unwrap_or_default();
                    let step = Step::new(machine, instruction, is_atomic, &classified);
                    is_atomic = step.is_atomic;
                    probe(machine, &step);
                }),
                None => machine.run(limit),
            };
            if let (sim::Stop::Watched { by, address, access }, Some(guard)) = (stop, &mut guard) {
                guard.trapped(machine, by, address.index(), access);
            }
            ControlFlow::Continue(stop)
        };
        let stop = match &self.set_up {
            Ok(_) => self.plan.target.run_with(&mut self.machine, &limits, &mut output, advance),
            Err(failure) => failure.clone(),
        };
        Run {
            stop,
            cycles: self.machine.cycles - started,
            sleep_cycles: self.machine.sleep_cycles - slept,
            output: output.0,
            setup_cycles: *self.set_up.as_ref().unwrap_or(&0),
            published: self.machine.host.published,
        }
    }

    /// What the buffer of `argument` holds now.
    pub fn buffer(&self, argument: usize) -> &[u8] {
        &self.machine.state.data[self.plan.layout.buffer(owner(&self.plan.arguments, argument))]
    }

    /// What the function has returned, if that has so many `bytes`.
    pub fn returned(&self, bytes: usize) -> &[u8] {
        &self.machine.state.registers[return_registers(bytes)]
    }
}

/// Where avr-gcc returns a value of `bytes` bytes.
pub fn return_registers(bytes: usize) -> Range<usize> {
    let first = 26 - bytes.next_power_of_two().max(2);
    first..first + bytes
}

/// A second machine, for the runs with which a check compares: of the reference function, or with
/// other inputs. They stay out of the profile that way. It is made when it is first needed.
pub struct Spare<'a> {
    plan: &'a Plan<'a>,
    runner: Option<Runner<'a>>,
    /// For a reference function in another image.
    foreign: Option<Runner<'a>>,
    /// Whether a comparison was cut short, so that the run is not judged.
    pub was_interrupted: bool,
}

impl<'a> Spare<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        Self { plan, runner: None, foreign: None, was_interrupted: false }
    }

    /// Calls `entry` on `case`, once `prepare` has changed what it likes.
    pub fn call(
        &mut self,
        entry: WordAddress,
        case: &Case,
        limit: Limit,
        prepare: impl FnOnce(&mut State),
    ) -> (Run, &Runner<'a>) {
        self.call_by(self.plan, entry, case, limit, |runner| {
            prepare(&mut runner.machine.state);
            runner.finish(limit, None, None)
        })
    }

    /// Enters `entry` by `plan`, which is this one's or its foreign one. `finish` makes the run.
    pub fn call_by(
        &mut self,
        plan: &Plan,
        entry: WordAddress,
        case: &Case,
        limit: Limit,
        finish: impl FnOnce(&mut Runner<'a>) -> Run,
    ) -> (Run, &Runner<'a>) {
        let (plan, runner) = match self.plan.foreign_plan.as_deref() {
            Some(foreign) if std::ptr::addr_eq(plan, foreign) => (foreign, &mut self.foreign),
            _ => (self.plan, &mut self.runner),
        };
        let runner = runner.get_or_insert_with(|| Runner::new(plan, plan.machine()));
        runner.enter(entry, case, limit.go_on);
        let run = finish(runner);
        self.was_interrupted |= run.stop == Stop::Interrupted;
        (run, runner)
    }
}

/// Gives the call-saved registers distinct values other than 0, 1 and 0xff, so that even a single
/// run notices one that is cleared or swapped with another.
fn make_changes_show(registers: &mut [u8; 32], convention: &Convention) {
    let mut taken = [false; 256];
    (taken[0], taken[1], taken[0xff]) = (true, true, true);
    for register in Reg::all().filter(|&register| convention.is_call_saved(register)) {
        let value = &mut registers[register.index()];
        while std::mem::replace(&mut taken[usize::from(*value)], true) {
            *value = value.wrapping_add(1);
        }
    }
    registers[convention.zero.index()] = 0;
}

struct Output(Vec<u8>);

impl Observer for Output {
    fn output(&mut self, bytes: &[u8]) -> ControlFlow<Stop> {
        const CUT: &[u8] = b"\n[further output is left out]\n";
        if let Some(room) = MAX_OUTPUT_BYTES.checked_sub(self.0.len()) {
            self.0.extend(&bytes[..bytes.len().min(room)]);
            self.0.extend(if bytes.len() > room { CUT } else { &[] });
        }
        ControlFlow::Continue(())
    }

    fn error_output(&mut self, bytes: &[u8]) {
        _ = self.output(bytes);
    }
}
