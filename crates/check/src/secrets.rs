//! Says where a run's secrets come from, for the tracker to follow them: the arguments, the setups
//! and the markers.

use std::ops::Range;

use avrprof_isa::Reg;
use avrprof_isa::semantics::Cell;
use avrprof_sim::Machine;

use crate::case::Case;
use crate::layout::Slot;
use crate::plan::Plan;
use crate::runner::{Limit, Runner};
use crate::step::Step;
use crate::taint::{Leak, Location, Sources, Tracker};

/// Stands for all that `AVRPROF_SECRET` declares, as the other bits do for arguments.
const DECLARED: Sources = 1 << (Sources::BITS - 1);

pub struct Secrets<'a> {
    plan: &'a Plan<'a>,
    pub tracker: Tracker,
    /// Whether the present run has had any secret.
    pub are_present: bool,
    /// Makes the setups again, one instruction at a time.
    runner: Option<Runner<'a>>,
}

impl<'a> Secrets<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Result<Self, &'static str> {
        let secrets = Self { plan, tracker: Tracker::default(), are_present: false, runner: None };
        plan.has_secret().then_some(secrets).ok_or("no argument is secret")
    }

    /// Takes the tracker to the function's first instruction.
    pub fn start(&mut self, case: &Case) {
        let plan = self.plan;
        self.tracker.restart();
        self.are_present = false;
        for buffer in &plan.layout.buffers {
            self.taint_argument(buffer.argument, |offset| {
                Location::data(buffer.bytes.start + offset)
            });
        }
        if !plan.setups.is_empty() {
            let mut runner =
                self.runner.take().unwrap_or_else(|| Runner::new(plan, plan.machine()));
            // They have just run at full speed, and that run reports a failure.
            let limit = Limit { cycles: plan.options.max_uncounted_cycles(), go_on: &|| true };
            _ = runner.run_setups(case, |runner, setup| {
                self.taint_integers(setup.arguments.clone());
                let run = runner.finish(
                    limit,
                    None,
                    Some(&mut |machine, step| _ = self.step(machine, step)),
                );
                let dead = plan.layout.heap(&runner.machine).end..plan.layout.frame.end;
                self.tracker.end_call(&runner.machine, dead);
                run
            });
            self.runner = Some(runner);
        }
        self.taint_integers(plan.own.clone());
    }

    fn taint_integers(&mut self, arguments: Range<usize>) {
        let plan = self.plan;
        for index in arguments.filter(|&index| !plan.arguments[index].is_pointer()) {
            self.taint_argument(index, |offset| match plan.layout.slots[index] {
                Slot::Stack(first) => Location::data(first + offset),
                Slot::Register(first) => {
                    Location::Cell(Cell::Register(Reg::new((first + offset) as u8)))
                }
            });
        }
    }

    fn taint_argument(&mut self, index: usize, locate: impl Fn(usize) -> Location) {
        for segment in self.plan.segments[index].iter().filter(|segment| segment.is_secret) {
            self.are_present = true;
            segment
                .offsets
                .clone()
                .for_each(|offset| self.tracker.taint(locate(offset), 0xff, 1 << index));
        }
    }

    /// Follows `step`, and tells what it leaks.
    #[inline]
    pub fn step(&mut self, machine: &mut Machine, step: &Step) -> Option<(Leak, Sources)> {
        for classified in step.classified {
            self.tracker.close_branches(machine);
            self.are_present |= classified.is_secret;
            for location in classified.addresses.clone().map(Location::data) {
                match classified.is_secret {
                    true => self.tracker.taint(location, 0xff, DECLARED),
                    false => self.tracker.publish(location),
                }
            }
        }
        self.tracker.step(machine, step.instruction)
    }

    /// How a message names `sources`.
    pub fn names(&self, sources: Sources) -> Vec<String> {
        let members = (0..self.plan.arguments.len()).filter(|index| sources >> index & 1 == 1);
        let is_declared = sources & DECLARED != 0 && self.plan.declares_secrets;
        let declared = is_declared.then(|| "an `AVRPROF_SECRET`".to_owned());
        members.map(|index| self.plan.name(index)).chain(declared).collect()
    }
}
