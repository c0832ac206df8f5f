//! The run of a whole program, put together step by step.

use std::ops::ControlFlow;

use avrprof_image::Image;
use avrprof_report::Stop;
use avrprof_run::{Conditions, MachineOptions, Observer, RunOptions, Target};

use super::error::Error;
use super::report::Report;

/// A program that prints for ever must not fill the memory.
const MOST_OUTPUT_BYTES: usize = 64 << 20;

/// A program that is ready to [`run`](Self::run). Each other method is the option of
/// `avrprof profile` that has its name. With no limit, an endless program runs for ever.
#[derive(Clone, Debug)]
pub struct Run<'a> {
    image: &'a Image,
    machine: &'a MachineOptions,
    options: RunOptions,
    /// The first option that could not be read.
    error: Option<Error>,
}

impl<'a> Run<'a> {
    pub(super) fn new(image: &'a Image, machine: &'a MachineOptions, error: Option<Error>) -> Self {
        Self { image, machine, options: RunOptions::default(), error }
    }

    avrprof_run::run_options!(method, options);

    /// Runs the program from reset.
    pub fn run(self) -> Result<Report, Error> {
        self.error.map_or(Ok(()), Err)?;
        let target = Target::new(self.image.clone(), self.machine).map_err(Error::of)?;
        let conditions = Conditions::new(&self.options, &target).map_err(Error::of)?;
        let input = self.options.read_input().map_err(Error::of)?.unwrap_or_default();
        let mut output = Output(Vec::new());
        let finished = conditions.run(&target, input, &mut output);
        Ok(Report::new(finished.report, self.image, output.0))
    }
}

struct Output(Vec<u8>);

impl Observer for Output {
    fn output(&mut self, bytes: &[u8]) -> ControlFlow<Stop> {
        self.0.extend(bytes.iter().take(MOST_OUTPUT_BYTES - self.0.len()));
        ControlFlow::Continue(())
    }
}
