//! The public library: a thin face on the crates that the command line uses too.
//!
//! No type of those crates shows through, so that they stay free to change.

mod call;
mod figures;
mod report;

use std::fmt::{self, Display};
use std::path::Path;

use avrprof_image::{Build, Image};
use avrprof_run::{Limits, MachineOptions, Target, Unobserved};
pub use call::Call;
pub use figures::{Body, Function, Mix};
pub use report::Report;

/// A program, and the part that it is to run on. It can be shared among threads.
#[derive(Clone, Debug)]
pub struct Firmware {
    image: Image,
    machine: MachineOptions,
}

impl Firmware {
    /// Loads an ELF or Intel HEX file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let image = Image::load(path.as_ref()).map_err(Error::of)?;
        Ok(Self { image, machine: MachineOptions::default() })
    }

    /// Builds a `.c`, `.S` or `.o` file with avr-gcc, at `-Os` and for the ATmega128 unless
    /// `flags` say otherwise. It needs no `main`. The compiler's messages go to stderr.
    pub fn compile(path: impl AsRef<Path>, flags: &[&str]) -> Result<Self, Error> {
        let flags: Vec<String> = flags.iter().map(|&flag| flag.to_owned()).collect();
        let build = Build { flags: &flags, called: &["main"], ..Build::default() };
        let image = build.load(path.as_ref()).map_err(Error::of)?;
        Ok(Self { image, machine: MachineOptions::default() })
    }

    /// Runs it on this part, such as `atmega328p`, and not on the one that the file names.
    #[must_use]
    pub fn mcu(mut self, name: &str) -> Self {
        self.machine.mcu = Some(name.to_owned());
        self
    }

    /// Sets the clock, which turns cycles into time.
    #[must_use]
    pub fn frequency(mut self, hertz: u64) -> Self {
        self.machine.frequency = Some(hertz);
        self
    }

    /// Prepares a call of `function`, with arguments such as `out:40`, `secret:20` and `u8:5`.
    pub fn call(
        &self,
        function: &str,
        arguments: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Call<'_> {
        let arguments = arguments.into_iter().map(|argument| argument.as_ref().to_owned());
        Call::new(self, function, arguments.collect())
    }

    /// Runs the whole program from reset, until it ends or has taken `max_cycles`.
    pub fn profile(&self, max_cycles: u64) -> Result<Report, Error> {
        let target = Target::new(self.image.clone(), &self.machine).map_err(Error)?;
        let limits = Limits { max_cycles: Some(max_cycles), ..Limits::default() };
        let mut machine = target.machine();
        let stop = target.run(&mut machine, &limits, &mut Unobserved);
        Ok(Report::new(target.report(&mut machine, stop), &self.image))
    }
}

/// Why nothing could run: an unusable file, an unknown function, a malformed argument.
#[derive(Clone)]
pub struct Error(avrprof_run::Error);

impl Error {
    fn of(cause: impl Into<avrprof_run::Error>) -> Self {
        Self(cause.into())
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        self.0.help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

/// As [`Display`], since this is what `unwrap` and a test's `?` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
