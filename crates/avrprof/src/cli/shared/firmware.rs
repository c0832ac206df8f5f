//! Runs a whole program from reset.

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;

use avrprof_analysis::profile::{Limits, Observer, Target};
use avrprof_analysis::report::{Report, Stop};
use avrprof_analysis::units::{self, Span};
use avrprof_image::Image;
use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use super::{Failure, Input, MachineOptions, Progress, interrupted};

#[derive(Args)]
pub struct Firmware {
    #[command(flatten)]
    pub input: Input,

    #[command(flatten)]
    options: RunOptions,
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
        self.options.run(target, console)
    }
}

impl RunOptions {
    pub fn target(&self, image: Image) -> Result<Target, Failure> {
        Ok(Target::new(image, &self.machine.options())?)
    }

    pub fn run(&self, target: &Target, console: &mut Console) -> Result<Report, Failure> {
        let Stopping { max_cycles, stop_after, stop_at, stop_on } = &self.stopping;
        let limits = Limits {
            max_cycles: *max_cycles,
            stop_after: stop_after.map(|span| span.cycles(target.frequency())),
            stop_at: stop_at.as_ref().map(|name| target.image().find(name)).transpose()?,
            stop_on: stop_on.as_deref().map(units::bytes),
        };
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
