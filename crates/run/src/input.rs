//! Where code comes from: a firmware file that is loaded, or source that is built.

use std::path::{Path, PathBuf};

use avrprof_image::{Build, Cause, Image};

use crate::{Error, MachineOptions, options, part};

options! {
    /// A file, and the options that say how to load or build it.
    pub struct Input, listed by input_options {
        /// Take names and the layout of RAM from this ELF file, for a HEX or stripped file
        #[arg(value_name = "FILE", help_heading = "Input")]
        pub symbols: Option<PathBuf>,

        /// Build this source file, object file or archive in too; may be given more than once
        #[arg(value_name = "FILE", help_heading = "Input")]
        pub link: Vec<PathBuf>,

        /// Flags for avr-gcc, after its `-Os`; may be given more than once
        #[arg(value_name = "FLAGS", allow_hyphen_values = true, help_heading = "Input")]
        pub cflags: Vec<String>,
    }
    besides {
        /// The firmware: an ELF or Intel HEX file, or a .S, .s, .c, .cpp, .o or .a file to build
        #[serde(default)]
        pub file: PathBuf,

        /// Where relative paths start and the compiler runs, if not in the working folder.
        #[arg(skip)]
        #[serde(skip)]
        pub folder: Option<PathBuf>,
    }
}

impl Input {
    pub fn is_source(&self) -> bool {
        Build::is_needed_for(&self.file)
    }

    /// Source is built for `machine`, and needs no `main` if functions are to be `called`.
    pub fn load(&self, machine: &MachineOptions, called: &[String]) -> Result<Image, Error> {
        let (name, file) = (self.file.display(), self.locate(&self.file));
        match (&self.symbols, self.is_source()) {
            (None, true) => self.build(machine, called),
            (Some(_), true) => {
                Err(Error::new(format!("{name} brings its own symbols")).help("drop `--symbols`"))
            }
            _ if !self.link.is_empty() || !self.cflags.is_empty() => {
                let message = format!("`--link` and `--cflags` are for source, and {name} is not");
                Err(Error::new(message).help(format!("give {}", Build::known_extensions())))
            }
            (Some(symbols), false) => Ok(Image::load_with_symbols(&file, &self.locate(symbols))?),
            (None, false) => Image::load(&file).map_err(|error| match error.cause {
                Cause::UnknownFormat => Error::from(error).help(format!(
                    "give a .elf or .hex file, or {} to build",
                    Build::known_extensions()
                )),
                _ => error.into(),
            }),
        }
    }

    fn build(&self, machine: &MachineOptions, called: &[String]) -> Result<Image, Error> {
        let flags = self.cflags.iter().map(|flags| shlex::split(flags)).collect::<Option<Vec<_>>>();
        let flags = flags.ok_or_else(|| Error::new("`--cflags` has an unclosed quote"))?.concat();
        // The compiler's own list of the parts that it knows would only mislead.
        machine.mcu.as_deref().map(part::named).transpose()?;
        let build = Build {
            link: &self.link,
            flags: &flags,
            mcu: machine.mcu.as_deref(),
            ram_bytes: machine.ram.map(|size| size.0),
            flash_bytes: machine.flash.map(|size| size.0),
            called,
            folder: self.folder.as_deref(),
        };
        Ok(build.load(&self.file)?)
    }

    fn locate(&self, path: &Path) -> PathBuf {
        self.folder.as_deref().unwrap_or(Path::new("")).join(path)
    }

    /// The files that are read, from the working folder.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        [&self.file].into_iter().chain(&self.symbols).chain(&self.link).map(|at| self.locate(at))
    }

    /// Those files as they were given.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [&mut self.file].into_iter().chain(&mut self.symbols).chain(&mut self.link)
    }

    /// The same as a command line, the file first. A report that is `kept` must be the same on
    /// every host, so there an absolute path shrinks to its last name.
    pub fn invocation(&self, kept: bool) -> Vec<String> {
        let spell = |path: &PathBuf| match path.file_name() {
            Some(name) if kept && path.is_absolute() => name.into(),
            _ if path.to_string_lossy().starts_with('-') => Path::new(".").join(path),
            _ => path.clone(),
        };
        let (symbols, link) = (self.symbols.as_ref().map(spell), self.link.iter().map(spell));
        let options = Self { symbols, link: link.collect(), ..self.clone() }.words();
        [vec![spell(&self.file).display().to_string()], options].concat()
    }
}
