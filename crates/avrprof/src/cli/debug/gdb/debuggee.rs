//! A run that a debugger stops and starts.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, RangeInclusive};

use avrprof_isa::{DataAddress, WordAddress};
use avrprof_report::Stop;
use avrprof_run::{Limits, Observer, Run, Target};
use avrprof_sim::program::Marks;
use avrprof_sim::{self as sim, Access, Machine, Step};
use gdbstub::common::Signal;
use gdbstub::stub::SingleThreadStopReason;
use gdbstub::target::ext::breakpoints::WatchKind;

use crate::cli::shared::Status;

pub type StopReason = SingleThreadStopReason<u32>;

#[derive(Clone, PartialEq)]
pub struct Watchpoint {
    pub addresses: RangeInclusive<DataAddress>,
    pub kind: WatchKind,
}

impl Watchpoint {
    fn accesses(&self) -> &'static [Access] {
        match self.kind {
            WatchKind::Read => &[Access::Read],
            WatchKind::Write => &[Access::Write],
            WatchKind::ReadWrite => &[Access::Read, Access::Write],
        }
    }

    fn set(&self, machine: &mut Machine, on: bool) {
        self.accesses()
            .iter()
            .for_each(|&access| machine.watch(self.addresses.clone(), access, on));
    }
}

#[derive(Default)]
struct Traps {
    /// Each with whether the run has a breakpoint of its own there.
    breakpoints: BTreeMap<WordAddress, bool>,
    watchpoints: Vec<Watchpoint>,
}

impl Traps {
    fn sprung_by(&self, stop: sim::Stop, pc: WordAddress) -> Option<StopReason> {
        match stop {
            sim::Stop::Breakpoint if self.breakpoints.contains_key(&pc) => {
                Some(StopReason::SwBreak(()))
            }
            sim::Stop::Watched { address, access, .. } => {
                let mut watching =
                    self.watchpoints.iter().filter(|it| it.accesses().contains(&access));
                let kind = watching.find(|it| it.addresses.contains(&address))?.kind;
                Some(StopReason::Watch {
                    tid: (),
                    kind,
                    addr: avrprof_image::RAM.start + u32::from(address.0),
                })
            }
            _ => None,
        }
    }
}

pub struct Debuggee<'a> {
    pub machine: &'a mut Machine,
    pub is_stepping: bool,
    /// The cycle at which `monitor lap` was last answered.
    pub lap: u64,
    target: &'a Target,
    limits: &'a Limits,
    run: Run<'a>,
    observer: &'a mut dyn Observer,
    traps: Traps,
    /// How the run ended. After a fault the debugger may still look around.
    ending: Option<Stop>,
}

impl<'a> Debuggee<'a> {
    pub fn new(
        target: &'a Target,
        limits: &'a Limits,
        machine: &'a mut Machine,
        observer: &'a mut dyn Observer,
    ) -> Self {
        let (run, traps) = (target.start(machine, limits), Traps::default());
        Self {
            machine,
            is_stepping: false,
            lap: 0,
            target,
            limits,
            run,
            observer,
            traps,
            ending: None,
        }
    }

    /// Resets the chip and starts the run afresh, even after a fault. Breakpoints stay.
    pub fn reset(&mut self) {
        self.machine.external_reset();
        self.run = self.target.start(self.machine, self.limits);
        (self.lap, self.ending) = (self.machine.cycles, None);
    }

    pub fn add_breakpoint(&mut self, address: WordAddress) {
        let is_shared = self.machine.program.is_marked(address, Marks::BREAKPOINT);
        self.traps.breakpoints.entry(address).or_insert(is_shared);
        self.machine.set_breakpoint(address, true);
    }

    pub fn remove_breakpoint(&mut self, address: WordAddress) {
        if let Some(is_shared) = self.traps.breakpoints.remove(&address) {
            self.machine.set_breakpoint(address, is_shared);
        }
    }

    pub fn add_watchpoint(&mut self, watchpoint: Watchpoint) {
        watchpoint.set(self.machine, true);
        self.traps.watchpoints.push(watchpoint);
    }

    pub fn remove_watchpoint(&mut self, watchpoint: &Watchpoint) {
        let watchpoints = &mut self.traps.watchpoints;
        if let Some(index) = watchpoints.iter().position(|other| other == watchpoint) {
            watchpoints.swap_remove(index).set(self.machine, false);
            // It may have overlapped others.
            watchpoints.iter().for_each(|other| other.set(self.machine, true));
        }
    }

    /// Steps or continues. `None` if the debugger `has_spoken` before there was a reason to stop.
    pub fn proceed(&mut self, mut has_spoken: impl FnMut() -> bool) -> Option<StopReason> {
        if let Some(ending) = &self.ending {
            return Some(signal(ending).map_or(StopReason::Exited(0), StopReason::Terminated));
        }
        let (traps, is_stepping) = (&self.traps, self.is_stepping);
        let (mut reason, mut is_paused) = (None, false);
        // The run judges each stop first, since a breakpoint may also be where it ends.
        let stop = self.run.resume(self.machine, self.observer, |machine, limit| {
            if reason.is_some() || has_spoken() {
                is_paused = true;
                return ControlFlow::Break(Stop::Requested);
            }
            let (stop, has_stepped) =
                if is_stepping { step(machine, limit) } else { (machine.run(limit), false) };
            let is_trap = !is_stepping || stop != sim::Stop::Breakpoint;
            let sprung = traps.sprung_by(stop, machine.pc).filter(|_| is_trap);
            reason = sprung.or(has_stepped.then_some(StopReason::DoneStep));
            ControlFlow::Continue(stop)
        });
        if is_paused {
            return reason;
        }
        let status = if let Stop::Exit { code } = stop { Status::Firmware(code).code() } else { 0 };
        Some(
            signal(self.ending.insert(stop)).map_or(StopReason::Exited(status), StopReason::Signal),
        )
    }

    pub fn run_alone(mut self) -> Stop {
        self.traps = Traps::default();
        self.is_stepping = false;
        self.proceed(|| false);
        self.end(Stop::Requested)
    }

    pub fn end(self, otherwise: Stop) -> Stop {
        self.ending.unwrap_or(otherwise)
    }
}

/// Returns what stopped the machine before or right after one step, and whether it took one.
fn step(machine: &mut Machine, limit: u64) -> (sim::Stop, bool) {
    loop {
        match machine.single_step(limit) {
            Ok(Step::Slept) => {}
            Ok(_) => return (machine.run(machine.cycles), true),
            Err(stop) => return (stop, false),
        }
    }
}

/// What stands for an ending that the user will want to look into.
fn signal(ending: &Stop) -> Option<Signal> {
    match ending {
        Stop::Fault { .. } => Some(Signal::SIGSEGV),
        Stop::Limit => Some(Signal::SIGXCPU),
        Stop::Interrupted => Some(Signal::SIGTERM),
        _ => None,
    }
}
