//! Runs a whole program from reset.

use std::path::PathBuf;

use avrprof_image::Image;
use avrprof_report::Report;
use avrprof_run::units::Span;
use avrprof_run::{Limits, Target, units};
use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use super::connections::Connections;
use super::{Console, Error, InputOptions, MachineOptions, files};
use crate::cli::debug::Debugging;

#[derive(Args)]
pub struct Firmware {
    #[command(flatten)]
    input: InputOptions,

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
    pub fn load(&self) -> Result<Target, Error> {
        self.options.target(self.input.input().load(&self.options.machine.options(), &[])?)
    }

    pub fn run(&self, target: &Target, console: &mut Console) -> Result<Report, Error> {
        let limits = self.options.limits(target)?;
        let mut machine = target.machine();
        self.connections.connect(&mut machine)?;
        console.start(limits.stop_after);
        let stop = self.debugging.run(target, &mut machine, &limits, console)?;
        self.connections.keep_eeprom(&machine)?;
        console.finish()?;
        Ok(target.report(&mut machine, stop))
    }

    /// The files that the run reads or writes, once it is known that it replaces none that it needs.
    pub fn paths(&self) -> Result<Vec<PathBuf>, Error> {
        let mut paths: Vec<_> = self.input.input().paths().collect();
        paths.extend(self.connections.line.clone());
        for (what, written) in
            [("EEPROM", &self.connections.eeprom), ("trace", &self.debugging.trace_file)]
        {
            if let Some(path) = written {
                files::check_spares(what, path, &paths)?;
                paths.push(path.clone());
            }
        }
        Ok(paths)
    }
}

impl RunOptions {
    pub fn target(&self, image: Image) -> Result<Target, Error> {
        Target::new(image, &self.machine.options())
    }

    fn limits(&self, target: &Target) -> Result<Limits, Error> {
        let Stopping { max_cycles, stop_after, stop_at, stop_on } = &self.stopping;
        Ok(Limits {
            max_cycles: *max_cycles,
            stop_after: stop_after.map(|span| span.cycles(target.frequency())),
            stop_at: stop_at.as_ref().map(|name| target.image().find(name)).transpose()?,
            stop_on: stop_on.as_deref().map(units::bytes),
        })
    }

    pub fn run(&self, target: &Target, console: &mut Console) -> Result<Report, Error> {
        let limits = self.limits(target)?;
        console.start(limits.stop_after);
        let mut machine = target.machine();
        let stop = target.run(&mut machine, &limits, console);
        console.finish()?;
        Ok(target.report(&mut machine, stop))
    }
}
