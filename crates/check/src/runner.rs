//! Restores the machine to its snapshot, then calls the function once.

use std::ops::ControlFlow;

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
use crate::step::Step;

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
}

pub struct Runner<'a> {
    plan: &'a Plan<'a>,
    pub machine: Machine,
    /// The processor's cells as the last call found them.
    entered_with: [u32; Cell::COUNT],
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
        Self { plan, machine, entered_with: [0; _] }
    }

    /// What one of the [`preserved_cells`] held at the function's entry.
    pub fn entered_with(&self, cell: Cell) -> u32 {
        self.entered_with[cell.index()]
    }

    /// Sets the machine at the first instruction of `entry`, with `case` and its garbage.
    pub fn enter(&mut self, entry: WordAddress, case: &Case) {
        let Plan { layout, start, .. } = self.plan;
        let core = *self.machine.core();
        let state = &mut *self.machine.state;
        start.restore(state);
        let mut garbage = Operands::new(case.seed);
        garbage.uniform(&mut state.data[layout.free.start..layout.guarded.end]);
        garbage.uniform(&mut state.registers);
        state.set_sreg(garbage.pick(1 << Flag::I as u8) as u8);
        make_changes_show(&mut state.registers, &core.version.convention());

        let arguments = &self.plan.arguments;
        for (index, (argument, value)) in arguments.iter().zip(&case.values).enumerate() {
            let buffer = layout.buffer(owner(arguments, index));
            let pointer = (buffer.start as u16).to_le_bytes();
            if matches!(argument, Argument::Buffer { .. }) {
                state.data[buffer].copy_from_slice(value);
            }
            let passed = if argument.is_pointer() { &pointer } else { &value[..] };
            let slot = match layout.slots[index] {
                Slot::Register(first) => &mut state.registers[first..],
                Slot::Stack(first) => &mut state.data[first..],
            };
            slot[..passed.len()].copy_from_slice(passed);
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
                    let step = Step::new(machine, instruction, is_atomic);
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
        let stop = self.plan.target.run_with(&mut self.machine, &limits, &mut output, advance);
        Run {
            stop,
            cycles: self.machine.cycles - started,
            sleep_cycles: self.machine.sleep_cycles - slept,
            output: output.0,
        }
    }

    /// What the buffer of `argument` holds now.
    pub fn buffer(&self, argument: usize) -> &[u8] {
        &self.machine.state.data[self.plan.layout.buffer(owner(&self.plan.arguments, argument))]
    }

    /// The registers in which avr-gcc returns a value of `bytes` bytes.
    pub fn returned(&self, bytes: usize) -> &[u8] {
        &self.machine.state.registers[26 - bytes.next_power_of_two().max(2)..][..bytes]
    }
}

/// A second machine, for the runs with which a check compares: of the reference function, or with
/// other inputs. They stay out of the profile that way. It is made when it is first needed.
pub struct Spare<'a> {
    plan: &'a Plan<'a>,
    runner: Option<Runner<'a>>,
    pub was_interrupted: bool,
}

impl<'a> Spare<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        Self { plan, runner: None, was_interrupted: false }
    }

    /// Calls `entry` on `case`, once `prepare` has changed what it likes.
    pub fn call(
        &mut self,
        entry: WordAddress,
        case: &Case,
        limit: Limit,
        prepare: impl FnOnce(&mut State),
    ) -> (Run, &Runner<'a>) {
        let runner = self.runner.get_or_insert_with(|| Runner::new(self.plan, self.plan.machine()));
        runner.enter(entry, case);
        prepare(&mut runner.machine.state);
        let run = runner.finish(limit, None, None);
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
