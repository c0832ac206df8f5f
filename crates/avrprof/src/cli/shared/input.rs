//! The options that say what to load.

use std::path::{Path, PathBuf};

use avrprof_analysis::profile::Options;
use avrprof_image::{Build, Image};
use clap::Args;

use super::Failure;

#[derive(Args)]
pub struct Input {
    /// The firmware: an ELF or Intel HEX file, or a .S, .s, .c, .cpp, .o or .a file to build
    pub file: PathBuf,

    /// Take names and the layout of RAM from this ELF file, for a HEX or stripped file
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    symbols: Option<PathBuf>,

    /// Build this source file, object file or archive in too; may be given more than once
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    link: Vec<PathBuf>,

    /// Flags for avr-gcc, after its `-Os`; may be given more than once
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, help_heading = "Input")]
    cflags: Vec<String>,
}

impl Input {
    /// Source is built for `machine`, and needs no `main` if functions are to be `called`.
    pub fn load(&self, machine: &Options, called: &[&str]) -> Result<Image, Failure> {
        let file = self.file.display();
        match (&self.symbols, Build::is_needed_for(&self.file)) {
            (None, true) => self.build(machine, called),
            (Some(_), true) => {
                Err(Failure::new(format!("{file} brings its own symbols")).help("drop `--symbols`"))
            }
            _ if !self.link.is_empty() || !self.cflags.is_empty() => {
                let message = format!("`--link` and `--cflags` are for source, and {file} is not");
                Err(Failure::new(message).help("give a .S, .s, .c, .cpp, .o or .a file"))
            }
            (Some(symbols), false) => Ok(Image::load_with_symbols(&self.file, symbols)?),
            (None, false) => Ok(Image::load(&self.file)?),
        }
    }

    fn build(&self, machine: &Options, called: &[&str]) -> Result<Image, Failure> {
        let flags = self.cflags.iter().map(|flags| shlex::split(flags)).collect::<Option<Vec<_>>>();
        let flags = flags.ok_or_else(|| Failure::new("`--cflags` has an unclosed quote"))?.concat();
        let Options { mcu, ram_bytes, flash_bytes, .. } = machine;
        let (mcu, ram_bytes, flash_bytes) = (mcu.as_deref(), *ram_bytes, *flash_bytes);
        let build = Build {
            link: &self.link,
            flags: &flags,
            mcu,
            ram_bytes,
            flash_bytes,
            called,
            folder: None,
        };
        Ok(build.load(&self.file)?)
    }

    /// The files that are read, which no output may replace.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.file].into_iter().chain(&self.symbols).chain(&self.link)
    }

    /// These options as a command line, the file first. A report that is `kept` must be the same
    /// on every host, so there an absolute path shrinks to its last name.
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
