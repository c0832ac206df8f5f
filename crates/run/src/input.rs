//! Where code comes from: a firmware file that is loaded, or source that is built.

use std::path::{Path, PathBuf};

use avrprof_image::{Build, Cause, Image};

use crate::{Error, MachineOptions};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Input {
    pub file: PathBuf,
    pub symbols: Option<PathBuf>,
    pub link: Vec<PathBuf>,
    /// Each is split as a shell would split it.
    pub cflags: Vec<String>,
    /// Where relative paths start and the compiler runs, if not in the working folder.
    pub folder: Option<PathBuf>,
}

impl Input {
    pub fn is_source(&self) -> bool {
        Build::is_needed_for(&self.file)
    }

    /// Source is built for `machine`, and needs no `main` if functions are to be `called`.
    pub fn load(&self, machine: &MachineOptions, called: &[&str]) -> Result<Image, Error> {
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
                Cause::UnknownFormat => Error::new(error).help(format!(
                    "give a .elf or .hex file, or {} to build",
                    Build::known_extensions()
                )),
                _ => error.into(),
            }),
        }
    }

    fn build(&self, machine: &MachineOptions, called: &[&str]) -> Result<Image, Error> {
        let flags = self.cflags.iter().map(|flags| shlex::split(flags)).collect::<Option<Vec<_>>>();
        let flags = flags.ok_or_else(|| Error::new("`--cflags` has an unclosed quote"))?.concat();
        let build = Build {
            link: &self.link,
            flags: &flags,
            mcu: machine.mcu.as_deref(),
            ram_bytes: machine.ram_bytes,
            flash_bytes: machine.flash_bytes,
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

    /// The same as a command line, the file first. A report that is `kept` must be the same on
    /// every host, so there an absolute path shrinks to its last name.
    pub fn words(&self, kept: bool) -> Vec<String> {
        let spell = |path: &Path| match path.file_name() {
            Some(name) if kept && path.is_absolute() => name.to_string_lossy().into_owned(),
            _ if path.to_string_lossy().starts_with('-') => format!("./{}", path.display()),
            _ => path.display().to_string(),
        };
        let mut words = vec![spell(&self.file)];
        words.extend(self.symbols.iter().flat_map(|path| ["--symbols".to_owned(), spell(path)]));
        words.extend(self.link.iter().flat_map(|path| ["--link".to_owned(), spell(path)]));
        words.extend(self.cflags.iter().flat_map(|flags| ["--cflags".to_owned(), flags.clone()]));
        words
    }
}
