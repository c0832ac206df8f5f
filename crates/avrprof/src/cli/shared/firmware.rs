//! Runs a whole program from reset, connected to its serial line and to the file that keeps its EEPROM.

use std::path::PathBuf;

use avrprof_report::Report;
use avrprof_run::files::cannot_read;
use avrprof_run::input::Input;
use avrprof_run::{Conditions, MachineOptions, RunOptions, Target, eeprom};
use clap::Args;

use super::stream::Stream;
use super::{Console, Error, files};
use crate::cli::debug::Debugging;

#[derive(Args)]
pub struct Firmware {
    #[command(flatten)]
    input: Input,

    #[command(flatten)]
    machine: MachineOptions,

    #[command(flatten)]
    options: RunOptions,

    /// Keep the EEPROM in this file from one run to the next, as raw bytes or in Intel HEX
    #[arg(long, value_name = "FILE", help_heading = "Around the chip")]
    eeprom: Option<PathBuf>,

    #[command(flatten)]
    debugging: Debugging,
}

impl Firmware {
    pub fn load(&self) -> Result<Target, Error> {
        Target::new(self.input.load(&self.machine, &[])?, &self.machine)
    }

    pub fn run(&self, target: &Target, console: &mut Console) -> Result<Report, Error> {
        let conditions = Conditions::new(&self.options, target)?;
        let line = match self.options.input.as_deref().filter(|&path| path != "-") {
            Some(path) => Stream::of_file(path).map_err(|error| cannot_read(path, &error))?,
            None => Stream::of_stdin(),
        };
        let around = &conditions.surroundings;
        let mut machine = around.machine(target, around.board(target), Box::new(line));
        let mut kept = None;
        if let Some(path) = &self.eeprom {
            files::check_writable(path)?;
            kept = Some((path, eeprom::load(path, machine.bus.eeprom_mut())?));
        }
        console.start(conditions.limits.stop_after);
        let finished =
            conditions.run_with(target, &mut machine, console, |machine, limits, observer| {
                self.debugging.run(target, machine, limits, observer)
            })?;
        if let Some((path, form)) = kept {
            files::write_atomically(path, &form.encode(machine.bus.eeprom()))?;
        }
        console.finish()?;
        Ok(finished.report)
    }

    /// The files that the run reads or writes, once it is known that it replaces none that it needs.
    pub fn paths(&self) -> Result<Vec<PathBuf>, Error> {
        let mut paths: Vec<_> = self.input.paths().chain(self.options.inputs()).collect();
        let written = [("EEPROM", &self.eeprom), ("waveform", &self.options.board.vcd)];
        let written = written.into_iter().filter_map(|(what, path)| Some((what, path.as_ref()?)));
        for (what, path) in written.chain(self.debugging.paths()) {
            files::claim(what, path, &mut paths)?;
        }
        Ok(paths)
    }
}
