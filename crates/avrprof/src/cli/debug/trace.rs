//! Lists what runs. Outside the part that was asked for, the machine runs at full speed.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::str::FromStr;

use avrprof_image::Functions;
use avrprof_isa::{ByteAddress, Flag, WordAddress};
use avrprof_render::escape;
use avrprof_report::Stop;
use avrprof_run::Target;
use avrprof_run::units::Span;
use avrprof_sim::{self as sim, Machine, Step};

use crate::cli::shared::{Error, files, interrupted, warn};

/// From a cycle or time, and up to but not including another.
#[derive(Clone, Copy, Default)]
pub struct Cycles([Option<Span>; 2]);

impl FromStr for Cycles {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (from, to) = text.split_once("..").ok_or("expected a range, such as 1000..2000")?;
        let bound = |text: &str| match text.trim() {
            "" => Ok(None),
            text => text.parse::<Span>().map(Some).map_err(|error| error.to_string()),
        };
        Ok(Self([bound(from)?, bound(to)?]))
    }
}

impl Cycles {
    pub fn range(self, frequency: u64) -> Result<Range<u64>, Error> {
        let [from, to] = self.0.map(|bound| bound.map(|span| span.cycles(frequency)));
        let range = from.unwrap_or(0)..to.unwrap_or(u64::MAX);
        if range.is_empty() {
            return Err(Error::new("the range of `--trace-cycles` is empty"));
        }
        Ok(range)
    }
}

/// What a step may change, apart from memory.
#[derive(Clone, Copy)]
struct Processor {
    cycles: u64,
    pc: WordAddress,
    registers: [u8; 32],
    sreg: u8,
    sp: u16,
}

impl Processor {
    fn of(machine: &Machine) -> Self {
        let (state, cycles, pc) = (&machine.state, machine.cycles, machine.pc);
        Self { cycles, pc, registers: state.registers, sreg: state.sreg(), sp: state.sp }
    }

    fn changes_since(&self, before: &Self) -> String {
        let mut changes = String::new();
        for (number, (old, new)) in before.registers.iter().zip(&self.registers).enumerate() {
            if old != new {
                changes += &format!("  r{number}={new:#04x}");
            }
        }
        if self.sp != before.sp {
            changes += &format!("  SP={:#06x}", self.sp);
        }
        if self.sreg != before.sreg {
            let is_set = |flag: Flag| self.sreg >> flag as u8 & 1 != 0;
            let letter = |&flag| if is_set(flag) { format!("{flag:?}") } else { "-".into() };
            changes +=
                &format!("  SREG={}", Flag::ALL.iter().rev().map(letter).collect::<String>());
        }
        changes
    }
}

pub struct Tracer<'a> {
    functions: &'a Functions,
    function: Option<Range<ByteAddress>>,
    cycles: Range<u64>,
    /// The machine's cycle that is listed as 0.
    origin: u64,
    sink: BufWriter<Box<dyn Write>>,
    has_begun: bool,
    error: Option<io::Error>,
}

impl<'a> Tracer<'a> {
    pub fn new(
        target: &'a Target,
        machine: &mut Machine,
        function: Option<ByteAddress>,
        cycles: Range<u64>,
        file: Option<&Path>,
    ) -> Result<Self, Error> {
        let sink: Box<dyn Write> = match file {
            Some(path) => Box::new(File::create(path).map_err(|e| files::cannot_write(path, &e))?),
            None => Box::new(io::stderr()),
        };
        let functions = target.image().functions();
        let function = function.map(|entry| {
            machine.set_breakpoint(entry.word(), true);
            entry..functions.at(entry).map_or(entry, |function| function.end)
        });
        let sink = BufWriter::new(sink);
        Ok(Self {
            functions,
            function,
            cycles,
            origin: machine.cycles,
            sink,
            has_begun: false,
            error: None,
        })
    }

    /// Takes the place of [`Machine::run`].
    pub fn advance(&mut self, machine: &mut Machine, limit: u64) -> ControlFlow<Stop, sim::Stop> {
        let stop = self.run(machine, limit).and_then(|stop| self.sink.flush().map(|()| stop));
        stop.unwrap_or_else(|error| {
            self.error = Some(error);
            ControlFlow::Break(Stop::Requested)
        })
    }

    pub fn finish(self) -> Result<(), Error> {
        match self.error {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                return Err(Error::new(format!("cannot write the trace: {error}")));
            }
            None if !self.has_begun => warn("the run never came to what was to be traced"),
            _ => {}
        }
        Ok(())
    }

    fn run(
        &mut self,
        machine: &mut Machine,
        limit: u64,
    ) -> io::Result<ControlFlow<Stop, sim::Stop>> {
        while self.cycles.contains(&machine.cycles) && self.is_in_function(machine) {
            if interrupted() {
                return Ok(ControlFlow::Break(Stop::Interrupted));
            }
            let before = Processor::of(machine);
            match machine.single_step(limit) {
                Ok(step) => self.list(step, &before, &Processor::of(machine))?,
                Err(stop) => return Ok(ControlFlow::Continue(stop)),
            }
        }
        let is_early = machine.cycles < self.cycles.start;
        Ok(ControlFlow::Continue(machine.run(if is_early {
            limit.min(self.cycles.start)
        } else {
            limit
        })))
    }

    fn is_in_function(&self, machine: &mut Machine) -> bool {
        let mut places = [machine.pc].into_iter().chain(machine.profiler.calls.stack().backtrace());
        self.function.as_ref().is_none_or(|range| places.any(|place| range.contains(&place.byte())))
    }

    fn list(&mut self, step: Step, before: &Processor, after: &Processor) -> io::Result<()> {
        let took = after.cycles - before.cycles;
        let what = match step {
            Step::Instruction(instruction) => instruction.to_string(),
            Step::Request => "(call of the simulator)".into(),
            Step::Interrupt(vector) => format!("(interrupt {vector})"),
            Step::Slept if took == 0 => return Ok(()),
            Step::Slept => "(asleep)".into(),
            Step::Reset => "(reset)".into(),
        };
        if !std::mem::replace(&mut self.has_begun, true) {
            let [cycle, place, what] = ["cycle", "place", "instruction"];
            writeln!(self.sink, "{cycle:>10}  address  {place:<24}  {what:<23}  takes  changes")?;
        }
        let (cycle, address) = (before.cycles - self.origin, before.pc.byte());
        let place = self.functions.place(address);
        let (place, changes) = (escape::visible(&place), after.changes_since(before));
        let address = address.to_string();
        writeln!(
            self.sink,
            "{cycle:>10}  {address:<7}  {place:<24}  {what:<23}  {took:>5}{changes}"
        )
    }
}
