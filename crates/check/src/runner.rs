//! Makes one call on a machine that makes many.

use std::ops::ControlFlow;

use avrprof_isa::{DataAddress, Flag, Instruction, Reg, WordAddress};
use avrprof_report::Stop;
use avrprof_run::{Limits, Observer};
use avrprof_sim::{self as sim, Machine};

use crate::case::Case;
use crate::checks::fence::Fence;
use crate::layout::Slot;
use crate::plan::{Plan, owner};
use crate::{Argument, Operands};

/// How long a run goes on before it asks whether it should.
pub const POLL_CYCLES: u64 = 1 << 20;
/// How much of what a run prints is kept.
const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// Sees each instruction of an interpreted run, just before it is executed.
pub trait Probe {
    fn step(&mut self, machine: &mut Machine, instruction: &Instruction);
}

/// How to make a run.
pub struct Conduct<'a> {
    pub max_cycles: u64,
    pub probe: Option<&'a mut dyn Probe>,
    /// Asked during a long run.
    pub go_on: &'a dyn Fn() -> bool,
}

impl<'a> Conduct<'a> {
    pub fn new(max_cycles: u64, go_on: &'a dyn Fn() -> bool) -> Self {
        Self { max_cycles, probe: None, go_on }
    }

    pub fn observed_by<'b>(self, probe: &'b mut dyn Probe) -> Conduct<'b>
    where
        'a: 'b,
    {
        Conduct { max_cycles: self.max_cycles, probe: Some(probe), go_on: self.go_on }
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
    /// The registers as the last call found them.
    pub entered_with: [u8; 32],
}

impl<'a> Runner<'a> {
    pub fn new(plan: &'a Plan<'a>, machine: Machine) -> Self {
        Self { plan, machine, entered_with: [0; 32] }
    }

    /// Sets the machine at the first instruction of `entry`, with `case` and its garbage.
    pub fn enter(&mut self, entry: WordAddress, case: &Case) {
        let Plan { layout, start, .. } = self.plan;
        let state = &mut *self.machine.state;
        start.restore(state);
        let mut garbage = Operands::new(case.seed);
        garbage.uniform(&mut state.data[layout.free.start..layout.guarded.end]);
        garbage.uniform(&mut state.registers);
        state.set_sreg(garbage.pick(1 << Flag::I as u8) as u8);
        make_changes_show(&mut state.registers);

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
        self.entered_with = state.registers;
        let pushed = usize::from(self.plan.target.config().part.return_address_bytes);
        self.machine.call(entry, DataAddress((layout.frame.start + pushed - 1) as u16));
    }

    /// Runs the function that was entered. `fence` hears of the accesses that it watches.
    pub fn finish(&mut self, mut conduct: Conduct, mut fence: Option<&mut Fence>) -> Run {
        let (started, slept) = (self.machine.cycles, self.machine.sleep_cycles);
        let mut next_poll = started + POLL_CYCLES;
        let limits = Limits { max_cycles: Some(conduct.max_cycles), ..Limits::default() };
        let mut output = Output(Vec::new());
        let advance = |machine: &mut Machine, limit: u64| {
            if machine.cycles >= next_poll {
                next_poll = machine.cycles.saturating_add(POLL_CYCLES);
                if !(conduct.go_on)() {
                    return ControlFlow::Break(Stop::Interrupted);
                }
            }
            let limit = limit.min(next_poll);
            let stop = match &mut conduct.probe {
                Some(probe) => machine.run_observed(limit, |machine, i| probe.step(machine, i)),
                None => machine.run(limit),
            };
            if let (sim::Stop::Watched { by, address, access }, Some(fence)) = (stop, &mut fence) {
                fence.trapped(machine, by, address.index(), access);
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
        &self.machine.state.registers[26 - bytes.next_multiple_of(2)..][..bytes]
    }
}

/// Gives the call-saved registers distinct values other than 0, 1 and 0xff, so that even a single
/// run notices one that is cleared or swapped with another.
fn make_changes_show(registers: &mut [u8; 32]) {
    let mut taken = [false; 256];
    (taken[0], taken[1], taken[0xff]) = (true, true, true);
    for register in Reg::all().filter(|register| register.is_call_saved()) {
        let value = &mut registers[register.index()];
        while std::mem::replace(&mut taken[usize::from(*value)], true) {
            *value = value.wrapping_add(1);
        }
    }
    registers[Reg::R1.index()] = 0;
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
