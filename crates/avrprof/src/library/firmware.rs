//! A program, and how it is loaded or built.

use std::path::{Path, PathBuf};

use avrprof_image::{Build, Image};
use avrprof_run::MachineOptions;
use avrprof_run::input::Input;

use super::bound::Bound;
use super::call::Call;
use super::error::Error;
use super::report::Report;
use super::run::Run;

/// A program, and the part that it is to run on. It can be shared among threads.
///
/// The methods that return `Self` are the command line's options for the machine.
#[derive(Clone, Debug)]
pub struct Firmware {
    image: Image,
    /// The files that it came from, which no run may replace.
    paths: Vec<PathBuf>,
    machine: MachineOptions,
    /// The first option that could not be read.
    error: Option<Error>,
}

/// A file that is ready to [`load`](Self::load). Each other method is the option of the command
/// line that has its name.
#[derive(Clone, Debug)]
pub struct Source {
    input: Input,
    machine: MachineOptions,
    error: Option<Error>,
}

impl Firmware {
    /// Loads an ELF or Intel HEX file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::new(Image::load(path.as_ref()).map_err(Error::of)?, vec![path.as_ref().into()]))
    }

    /// Builds a `.c`, `.S` or `.o` file with avr-gcc, at `-Os` and for the ATmega128 unless
    /// `flags` say otherwise. It needs no `main`. The compiler's messages go to stderr.
    pub fn compile(path: impl AsRef<Path>, flags: &[&str]) -> Result<Self, Error> {
        let flags: Vec<String> = flags.iter().map(|&flag| flag.to_owned()).collect();
        let build = Build { flags: &flags, called: &["main".into()], ..Build::default() };
        Ok(Self::new(build.load(path.as_ref()).map_err(Error::of)?, vec![path.as_ref().into()]))
    }

    /// Prepares to load or build any file that the command line takes, with options such as
    /// [`link`](Source::link) and [`symbols`](Source::symbols).
    pub fn source(path: impl AsRef<Path>) -> Source {
        let input = Input { file: path.as_ref().to_owned(), ..Input::default() };
        Source { input, machine: MachineOptions::default(), error: None }
    }

    fn new(image: Image, paths: Vec<PathBuf>) -> Self {
        Self { image, paths, machine: MachineOptions::default(), error: None }
    }

    avrprof_run::machine_options!(method, machine);

    /// Prepares a call of `function`, with arguments such as `out:40`, `secret:20` and `u8:5`.
    #[must_use = "a call does nothing until it is run"]
    pub fn call(
        &self,
        function: &str,
        arguments: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Call<'_> {
        let arguments = arguments.into_iter().map(|argument| argument.as_ref().to_owned());
        Call::new(&self.image, &self.machine, self.error.clone(), function, arguments.collect())
    }

    /// Prepares a run of the whole program, with options such as [`stop_on`](Run::stop_on).
    #[must_use = "a program does nothing until it is run"]
    pub fn program(&self) -> Run<'_> {
        Run::new(&self.image, &self.paths, &self.machine, self.error.clone())
    }

    /// Prepares static bounds on the whole program, or on one [`function`](Bound::function).
    #[must_use = "an analysis does nothing until it is run"]
    pub fn bound(&self) -> Bound<'_> {
        let (image, machine, error) = (&self.image, &self.machine, self.error.clone());
        let (options, requirements) = Default::default();
        Bound { image, machine, function: None, options, requirements, error }
    }

    /// Runs the whole program from reset, until it ends or has taken `max_cycles`.
    pub fn profile(&self, max_cycles: u64) -> Result<Report, Error> {
        self.program().max_cycles(max_cycles).run()
    }
}

impl Source {
    avrprof_run::input_options!(method, input);
    avrprof_run::machine_options!(method, machine);
    option_by_name!(input, machine);

    /// Loads the file, or builds it for the machine. Source needs no `main`.
    pub fn load(self) -> Result<Firmware, Error> {
        self.error.map_or(Ok(()), Err)?;
        let image = self.input.load(&self.machine, &["main".into()]).map_err(Error::of)?;
        Ok(Firmware { machine: self.machine, ..Firmware::new(image, self.input.paths().collect()) })
    }
}
