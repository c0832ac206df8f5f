//! Gives static data its initial values before the first call.

use std::ops::ControlFlow;

use avrprof_image::Image;
use avrprof_isa::semantics::Cell;
use avrprof_isa::{ByteAddress, Op, WordAddress};
use avrprof_report::{Body, Report, ReportKind, Stop, Warning, WarningKind};
use avrprof_run::{Limits, Observer};
use avrprof_sim::{Machine, State};

use crate::layout::Layout;
use crate::monitor::Monitor;
use crate::request::Request;

/// What a call may change and the next must not see. The machine itself rewinds its peripherals.
#[derive(Clone)]
pub struct Snapshot {
    /// Everything in RAM that a run does not fill anew, by its first address.
    memory: [(usize, Vec<u8>); 2],
    pages: [u8; Cell::PAGES.len()],
    accumulator: u32,
}

impl Snapshot {
    pub fn new(state: &State, layout: &Layout) -> Self {
        let kept =
            [layout.ram_start..layout.free.start, layout.guarded.end..layout.last.index() + 1];
        Self {
            memory: kept.map(|range| (range.start, state.data[range].to_vec())),
            pages: state.pages,
            accumulator: state.accumulator,
        }
    }

    pub fn restore(&self, state: &mut State) {
        for (start, bytes) in &self.memory {
            state.data[*start..][..bytes.len()].copy_from_slice(bytes);
        }
        (state.pages, state.accumulator) = (self.pages, self.accumulator);
    }
}

/// Runs the start-up code up to `main`. The error is how it ended instead.
pub fn run(request: &Request, machine: &mut Machine, monitor: &dyn Monitor) -> Result<(), Stop> {
    let target = &request.target;
    let Some(main) = main(target.image(), machine) else {
        copy_data(target.image(), machine);
        return Ok(());
    };
    let max_cycles = Some(request.options.max_uncounted_cycles());
    let limits = Limits { max_cycles, stop_at: Some(main), ..Limits::default() };
    match target.run(machine, &limits, &mut Relay(monitor)) {
        Stop::Requested => {
            machine.clear_profile();
            Ok(())
        }
        stop @ (Stop::Fault { .. } | Stop::Limit | Stop::Interrupted) => Err(stop),
        _ => {
            let message = "the start-up code ended before it reached `main`".to_owned();
            Err(Stop::Fault { message, address: machine.pc.byte().0 })
        }
    }
}

/// The report of start-up code that did not reach `main`.
pub fn report(request: &Request, machine: &mut Machine, stop: Stop) -> Report {
    let mut report = request.target.report(machine, stop);
    let message = "the function was never called: these are the start-up code's figures";
    report.warnings.push(Warning::new(WarningKind::NotChecked, message));
    Report {
        kind: Some(ReportKind::Call),
        body: Some(Body::default()),
        call: Some(request.unmade_call()),
        checks: Some(Vec::new()),
        ..report
    }
}

/// `main`, if there is start-up code to lead there: avr-libc's, or a reset vector of the user's.
fn main(image: &Image, machine: &Machine) -> Option<ByteAddress> {
    let reset = machine.program.flash.instruction(WordAddress(0));
    let starts_up = reset.is_some_and(|first| matches!(first.op, Op::Jmp | Op::Rjmp))
        || image.symbol("__init").is_some();
    image.symbol("main").filter(|_| starts_up)?.flash_address()
}

/// Does the start-up code's part for `.data`, with which static data begins.
fn copy_data(image: &Image, machine: &mut Machine) -> Option<()> {
    let (start, initial) = (image.static_data().next()?.start, image.section(".data")?);
    machine.state.data[start.index()..].get_mut(..initial.len())?.copy_from_slice(initial);
    Some(())
}

struct Relay<'a>(&'a dyn Monitor);

impl Observer for Relay<'_> {
    fn progress(&mut self, _cycles: u64) -> ControlFlow<Stop> {
        match self.0.progress(0, 1) {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(Stop::Interrupted),
        }
    }
}
