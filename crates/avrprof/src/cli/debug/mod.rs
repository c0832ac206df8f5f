//! Three ways to look inside a run: a trace, a timeline, and a debugger.

mod gdb;
mod timeline;
mod trace;

use std::ops::ControlFlow;
use std::path::PathBuf;

use avrprof_report::Stop;
use avrprof_run::{Limits, Observer, Target};
use avrprof_sim::Machine;
use clap::{ArgGroup, Args};
use timeline::Timeline;
use trace::{Cycles, Tracer};

use super::shared::{Error, files};

#[derive(Args)]
#[command(next_help_heading = "Debugging")]
#[command(group = ArgGroup::new("tracing").multiple(true).conflicts_with("gdb"))]
pub struct Debugging {
    /// Wait for avr-gdb on this port of 127.0.0.1; 0 takes any free one
    #[arg(long, value_name = "PORT")]
    gdb: Option<u16>,

    /// List each instruction on stderr, with its cycles and the registers that it changed
    #[arg(long, group = "tracing")]
    trace: bool,

    /// Trace only this function, with what it calls
    #[arg(long, value_name = "NAME", group = "tracing")]
    trace_function: Option<String>,

    /// Trace only these cycles, or put only them in the timeline: 1000..2000, 1ms.. or ..500
    #[arg(long, value_name = "FROM..TO", group = "tracing")]
    trace_cycles: Option<Cycles>,

    /// Write the trace to this file
    #[arg(long, value_name = "FILE", group = "tracing")]
    trace_file: Option<PathBuf>,

    /// Write calls, handlers and tasks to this JSON file, for Perfetto
    #[arg(long, value_name = "FILE", conflicts_with_all = ["gdb", "trace", "trace_function", "trace_file"])]
    timeline: Option<PathBuf>,
}

impl Debugging {
    /// Whether there is anything to look at a run with.
    pub fn is_asked(&self) -> bool {
        self.gdb.is_some() || self.timeline.is_some() || self.traces()
    }

    fn traces(&self) -> bool {
        self.trace
            || self.trace_function.is_some()
            || self.trace_cycles.is_some()
            || self.trace_file.is_some()
    }

    /// The files that are written, each after what it holds.
    pub fn paths(&self) -> impl Iterator<Item = (&'static str, &PathBuf)> {
        let all = [("trace", &self.trace_file), ("timeline", &self.timeline)];
        all.into_iter().filter_map(|(what, path)| Some((what, path.as_ref()?)))
    }

    /// Runs `machine` to its end, under the debugger or the trace if one was asked for. Cycles
    /// count from where it stands.
    pub fn run(
        &self,
        target: &Target,
        machine: &mut Machine,
        limits: &Limits,
        observer: &mut dyn Observer,
    ) -> Result<Stop, Error> {
        let Self { gdb, trace_function, trace_cycles, trace_file, timeline, .. } = self;
        if let Some(port) = *gdb {
            return gdb::serve(port, target, machine, limits, observer);
        }
        let cycles = trace_cycles.unwrap_or_default().range(target.frequency())?;
        let cycles =
            cycles.start.saturating_add(machine.cycles)..cycles.end.saturating_add(machine.cycles);
        if let Some(path) = timeline {
            files::check_writable(path)?;
            let mut timeline = Timeline::new(cycles);
            let stop = target.run_with(machine, limits, observer, |machine, limit| {
                ControlFlow::Continue(timeline.advance(machine, limit))
            });
            return timeline.write(path, target, machine).map(|()| stop);
        }
        if !self.traces() {
            return Ok(target.run(machine, limits, observer));
        }
        let function = trace_function.as_ref().map(|name| target.image().find(name)).transpose()?;
        let mut tracer = Tracer::new(target, machine, function, cycles, trace_file.as_deref())?;
        let stop = target
            .run_with(machine, limits, observer, |machine, limit| tracer.advance(machine, limit));
        tracer.finish()?;
        Ok(stop)
    }
}
