//! Runs a whole program from reset.

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use avrprof_analysis::profile::{Limits, Observer, Target};
use avrprof_analysis::report::{Report, Stop};
use avrprof_analysis::units::{self, Span};
use avrprof_image::Image;
use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use super::connections::Connections;
use super::{Failure, Input, MachineOptions, Progress, interrupted};
use crate::cli::debug::Debugging;

#[derive(Args)]
pub struct Firmware {
    #[command(flatten)]
    pub input: Input,

    #[command(flatten)]
    options: RunOptions,

    #[command(flatten)]
    connections: Connections,

    #[command(flatten)]
    debugging: Debugging,
}

/// How to run a program, whichever it is.
#[derive(Args)]
pub struct RunOptions {
    #[command(flatten)]
    machine: MachineOptions,

    #[command(flatten)]
    stopping: Stopping,
}

#[derive(Args)]
#[command(next_help_heading = "Stopping")]
struct Stopping {
    /// Give up after N cycles, with status 124
    #[arg(long, value_name = "N", value_parser = units::count)]
    max_cycles: Option<u64>,

    /// End normally after so many cycles, or after a simulated time such as 250ms
    #[arg(long, value_name = "N|TIME")]
    stop_after: Option<Span>,

    /// End normally on reaching this function or label
    #[arg(long, value_name = "SYMBOL")]
    stop_at: Option<String>,

    /// End normally when the firmware has printed TEXT, in which \n, \r, \t and \x04 are bytes
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    stop_on: Option<String>,
}

impl Firmware {
    pub fn load(&self) -> Result<Target, Failure> {
        self.options.target(self.input.load(&self.options.machine.options(), &[])?)
    }

    pub fn run(&self, target: &Target, console: &mut Console) -> Result<Report, Failure> {
        let limits = self.options.limits(target)?;
        let mut machine = target.machine();
        self.connections.connect(&mut machine, self.input.paths())?;
        console.progress = Progress::new("cycles", limits.stop_after);
        let stop = self.debugging.run(target, &mut machine, &limits, console, self.inputs())?;
        self.connections.keep_eeprom(&machine)?;
        console.finish()?;
        Ok(target.report(&mut machine, stop))
    }

    /// The files that the run reads or writes, which no report may replace.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs().chain(self.debugging.trace_file())
    }

    fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.input.paths().chain(self.connections.paths())
    }
}

impl RunOptions {
    pub fn target(&self, image: Image) -> Result<Target, Failure> {
        Ok(Target::new(image, &self.machine.options())?)
    }

    fn limits(&self, target: &Target) -> Result<Limits, Failure> {
        let Stopping { max_cycles, stop_after, stop_at, stop_on } = &self.stopping;
        Ok(Limits {
            max_cycles: *max_cycles,
            stop_after: stop_after.map(|span| span.cycles(target.frequency())),
            stop_at: stop_at.as_ref().map(|name| target.image().find(name)).transpose()?,
            stop_on: stop_on.as_deref().map(units::bytes),
        })
    }

    pub fn run(&self, target: &Target, console: &mut Console) -> Result<Report, Failure> {
        let limits = self.limits(target)?;
        console.progress = Progress::new("cycles", limits.stop_after);
        let mut machine = target.machine();
        let stop = target.run(&mut machine, &limits, console);
        console.finish()?;
        Ok(target.report(&mut machine, stop))
    }
}

/// Passes on what the firmware prints, and keeps progress out of its way.
pub struct Console {
    stream: Box<dyn Write>,
    /// Whether `stream` and stderr show in one place.
    shares_stderr: bool,
    /// Whether losing the output is a reason to stop.
    is_result: bool,
    mid_line: bool,
    error: Option<io::Error>,
    progress: Progress,
}

impl Console {
    pub fn stdout() -> Self {
        let shares_stderr = io::stdout().is_terminal();
        Self { stream: Box::new(io::stdout()), shares_stderr, is_result: true, ..Self::stderr() }
    }

    pub fn stderr() -> Self {
        Self {
            stream: Box::new(io::stderr()),
            shares_stderr: true,
            is_result: false,
            mid_line: false,
            error: None,
            progress: Progress::new("cycles", None),
        }
    }

    /// Shows progress, and drops the output.
    pub fn silent() -> Self {
        Self { stream: Box::new(io::sink()), shares_stderr: false, ..Self::stderr() }
    }

    /// Whether the reader of the output went away, as `head` does.
    pub fn was_closed(&self) -> bool {
        self.error.is_some()
    }

    fn finish(&mut self) -> Result<(), Failure> {
        self.progress.clear();
        if self.mid_line {
            _ = writeln!(io::stderr());
        }
        match &self.error {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Failure::new(format!("cannot write the firmware's output: {error}")))
            }
            _ => Ok(()),
        }
    }
}

impl Observer for Console {
    fn output(&mut self, bytes: &[u8]) -> ControlFlow<Stop> {
        if self.shares_stderr {
            self.progress.clear();
            self.mid_line = !bytes.ends_with(b"\n");
        }
        match self.stream.write_all(bytes).and_then(|()| self.stream.flush()) {
            Err(error) if self.is_result => {
                self.error = Some(error);
                ControlFlow::Break(Stop::Requested)
            }
            _ => ControlFlow::Continue(()),
        }
    }

    fn error_output(&mut self, bytes: &[u8]) {
        self.progress.clear();
        self.mid_line = !bytes.ends_with(b"\n");
        _ = io::stderr().write_all(bytes);
    }

    fn progress(&mut self, cycles: u64) -> ControlFlow<Stop> {
        if !self.mid_line {
            self.progress.update(cycles);
        }
        if interrupted() {
            ControlFlow::Break(Stop::Interrupted)
        } else {
            ControlFlow::Continue(())
        }
    }
}
