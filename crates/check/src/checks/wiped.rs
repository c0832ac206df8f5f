//! Whether a function leaves a secret behind, in a register or on the stack below its caller's.

use avrprof_isa::semantics::Cell;
use avrprof_isa::{Flag, Reg, WordAddress};
use avrprof_report::Severity;
use avrprof_report::wording::counted;
use avrprof_sim::{Access, Machine, State};

use crate::case::Case;
use crate::check::{Check, Conclusion, Ended, Finding, Runs};
use crate::option_values::register_ranges;
use crate::plan::Plan;
use crate::runner::return_registers;
use crate::secrets::Secrets;
use crate::step::{Reach, Step};
use crate::taint::{Location, Sources};

pub struct Wiped<'a> {
    plan: &'a Plan<'a>,
    secrets: Secrets<'a>,
    /// By address: the instruction that wrote it last.
    writers: Vec<Option<WordAddress>>,
    tracked_runs: u64,
}

impl Check for Wiped<'_> {
    fn start(&mut self, _: &mut State, case: &Case, is_inspected: bool) {
        if is_inspected {
            self.writers = vec![None; self.plan.layout.free.end];
            self.secrets.start(case);
        }
    }

    fn step(&mut self, machine: &mut Machine, step: &Step) {
        self.secrets.step(machine, step);
        if let Some(Reach::Data(address, Access::Write)) = step.memory
            && let Some(writer) = self.writers.get_mut(address)
        {
            *writer = Some(step.pc);
        }
    }

    fn judge(&mut self, ended: &mut Ended) -> Option<Vec<Finding>> {
        if !ended.is_inspected || !ended.has_returned() || !self.secrets.are_present {
            return None;
        }
        let machine = &ended.runner.machine;
        self.tracked_runs += 1;
        self.secrets.tracker.close_branches(machine);
        let in_processor = self.in_registers(machine).into_iter().chain(self.in_flags(machine));
        let findings = in_processor.map(|finding| finding.at(ended.returned_by));
        Some(findings.chain(self.on_stack(machine)).collect())
    }

    fn conclude(&self, _: &Runs) -> Conclusion {
        let summary = format!("registers and dead stack, in {}", counted(self.tracked_runs, "run"));
        Conclusion { summary, ..Conclusion::default() }
    }

    fn why_unjudged(&self) -> &'static str {
        "no run with a secret returned"
    }
}

impl<'a> Wiped<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Result<Self, &'static str> {
        Ok(Self { plan, secrets: Secrets::new(plan)?, writers: Vec::new(), tracked_runs: 0 })
    }

    /// Those of `places` that hold a secret, and the names of the secrets. `None` if none does.
    fn holding<T: Copy>(
        &self,
        machine: &Machine,
        places: impl Iterator<Item = T>,
        locate: impl Fn(T) -> Location,
    ) -> Option<(Vec<T>, String)> {
        let mut all: Sources = 0;
        let holds = |&place: &T| {
            let sources = self.secrets.tracker.sources(machine, locate(place));
            all |= sources;
            sources != 0
        };
        let places: Vec<_> = places.filter(holds).collect();
        (all != 0).then(|| (places, self.secrets.names(all).join(" and ")))
    }

    /// The returned value is the caller's to wipe.
    fn in_registers(&self, machine: &Machine) -> Option<Finding> {
        let returned = return_registers(self.plan.return_type.map_or(0, |it| it.bytes()));
        let others = Reg::all().filter(|register| !returned.contains(&register.index()));
        let (registers, names) =
            self.holding(machine, others, |it| Location::Cell(Cell::Register(it)))?;
        let mut message =
            format!("a secret from {names} is left in {}", register_ranges(&registers, ", "));
        if self.plan.return_type.is_none() && registers.contains(&Reg::new(24)) {
            message += "; if that is the returned value, give its type with `--returns`";
        }
        Some(Finding::new(Severity::Error, "secret-in-register", message))
    }

    /// C cannot clear a flag, and the caller's next sum does.
    fn in_flags(&self, machine: &Machine) -> Option<Finding> {
        let (flags, names) =
            self.holding(machine, Flag::ALL.into_iter(), |it| Location::Cell(Cell::Flag(it)))?;
        let letters: String = flags.iter().map(|flag| format!("{flag:?}")).collect();
        let message = format!("the flags {letters} of SREG depend on {names}");
        Some(Finding::new(Severity::Note, "secret-in-flags", message))
    }

    /// One finding for each instruction that put secrets there.
    fn on_stack(&self, machine: &Machine) -> Vec<Finding> {
        let dead = self.plan.layout.heap(machine).end..self.plan.layout.free.end;
        let mut left =
            self.holding(machine, dead, Location::data).map(|it| it.0).unwrap_or_default();
        left.sort_by_key(|&address| self.writers[address]);
        let finding = |addresses: &[usize]| {
            let (_, names) = self.holding(machine, addresses.iter().copied(), Location::data)?;
            let (writer, bytes) =
                (self.writers[addresses[0]], counted(addresses.len() as u64, "byte"));
            let culprit = writer.map_or("the function".into(), |writer| self.plan.quote(writer));
            let message =
                format!("{culprit} leaves {bytes} of a secret from {names} on the dead stack");
            Some(Finding::new(Severity::Error, "secret-on-stack", message).at(writer))
        };
        left.chunk_by(|&a, &b| self.writers[a] == self.writers[b]).filter_map(finding).collect()
    }
}
