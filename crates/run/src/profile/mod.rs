//! Turns a machine's counters into a report.

mod calls;
mod code;
mod firmware;
mod loops;
mod warnings;

use std::cmp::Reverse;
use std::sync::Arc;

use avrprof_image::Functions;
use avrprof_isa::ByteAddress;
use avrprof_report::wording::counted;
use avrprof_report::{Function, Name, Region, Report, Stop, Warning, WarningKind};
use avrprof_sim::{Machine, Profile};

pub use self::firmware::task_names;
use crate::{Target, data, place};

/// The innermost calls that a backtrace keeps.
const BACKTRACE_LENGTH: usize = 32;

impl Target {
    /// All that `machine` has counted in a program's run from reset.
    pub fn report(&self, machine: &mut Machine, stop: Stop) -> Report {
        let (mut report, profile, table) = self.count(machine, stop, true);
        firmware::count(&mut report, &table, machine, &profile, self.image());
        report
    }

    /// What it has counted since [`Machine::clear_profile`], perhaps without `addresses`, which are
    /// most of a large report. The caller sets `cycles` and `sleep_cycles`, as the clock runs on.
    pub fn summarize(&self, machine: &mut Machine, stop: Stop, addresses: bool) -> Report {
        self.count(machine, stop, addresses).0
    }

    fn count(
        &self,
        machine: &mut Machine,
        stop: Stop,
        addresses: bool,
    ) -> (Report, Profile, Arc<Functions>) {
        let profile = machine.profile();
        let (image, flash) = (self.image(), machine.program.flash.filled());
        let functions =
            image.functions_after_run(calls::entries(image, &profile.calls), flash.len());
        let table = &*functions;
        let names: Vec<Name> = table.iter().map(|range| range.name.clone().into()).collect();
        let mut report = Report {
            program: image.name().to_owned(),
            frequency: self.frequency(),
            notes: self.notes(),
            warnings: warnings::of_run(self, machine),
            regions: regions(machine),
            stop,
            cycles: machine.cycles,
            sleep_cycles: machine.sleep_cycles,
            stack_bytes: profile.calls.stack_bytes,
            code_bytes: image.flash_bytes(),
            data_bytes: Some(data::of_program(image, &machine.program, &profile.executed)),
            loops: loops::find(table, &names, &machine.program, &profile.executed),
            ..Report::new(&self.config().part.name)
        };

        // By index in the table until all is counted.
        let unused = |range: &avrprof_image::Function| Function {
            name: range.name.clone(),
            address: range.start.0,
            code_bytes: range.code_bytes,
            ..Function::default()
        };
        report.functions = table.iter().map(unused).collect();
        code::count(&mut report, table, &profile.executed);
        if addresses {
            report.addresses = code::addresses(table, &names, &machine.program, &profile.executed);
        }
        calls::count(&mut report, table, &names, &machine.program, &profile);
        report.functions.retain(|function| function.calls > 0 || function.self_cycles > 0);
        report.functions.sort_by_key(|function| (Reverse(function.self_cycles), function.address));
        if matches!(report.stop, Stop::Fault { .. } | Stop::Limit | Stop::Interrupted) {
            add_backtrace(&mut report, table, machine);
        }
        (report, profile, functions)
    }

    /// Says in `report` where the run ended, though it ended with no fault.
    pub(crate) fn add_backtrace(&self, report: &mut Report, machine: &mut Machine) {
        add_backtrace(report, self.image().functions(), machine);
    }
}

fn regions(machine: &mut Machine) -> Vec<Region> {
    let now = machine.thread_time();
    let region = |region: &avrprof_sim::Region| {
        let &avrprof_sim::Region { count, total_cycles, min_cycles, max_cycles, .. } = region;
        let (name, open_cycles) = (region.name.clone(), region.open_cycles(now));
        Region { name, count, total_cycles, min_cycles, max_cycles, open_cycles }
    };
    machine.profiler.regions().iter().map(region).collect()
}

fn add_backtrace(report: &mut Report, table: &Functions, machine: &mut Machine) {
    let innermost = match report.stop {
        Stop::Fault { address, .. } => ByteAddress(address),
        _ => machine.pc.byte(),
    };
    let mut callers = machine.profiler.calls.stack().backtrace().map(|from| from.byte()).peekable();
    // A call that faults has opened its frame already.
    callers.next_if_eq(&innermost);
    let mut calls = [innermost].into_iter().chain(callers);
    report.backtrace = calls.by_ref().take(BACKTRACE_LENGTH).map(|at| place(table, at)).collect();
    if let outer @ 1.. = calls.count() {
        let message = format!("the backtrace leaves out {}", counted(outer as u64, "outer call"));
        report.warnings.push(Warning::new(WarningKind::Truncated, message));
    }
}
