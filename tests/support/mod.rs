//! Builds AVR programs in a scratch folder, and runs `avrprof` on them there.

#[cfg(target_os = "linux")]
mod job;
mod outcome;
pub mod workloads;

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[cfg(target_os = "linux")]
pub use job::Job;
pub use outcome::{Outcome, function};
use tempfile::TempDir;

pub const PARTS: [&str; 4] = ["atmega128", "atmega328p", "atmega1284p", "atmega2560"];

/// A path in the checkout.
pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(relative)
}

/// One test's working folder. Every name that its methods take or give is relative to it.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Builds `tests/programs/SOURCE` into an ELF file, and gives that file's name: `fib.elf`
    /// for `fib.c`. The part is the ATmega128 unless `flags` names one.
    pub fn build(&self, source: &str, flags: &[&str]) -> String {
        self.compile(&project_path("tests/programs").join(source), flags)
    }

    /// The same for a few lines of C or assembly that a test gives in place.
    pub fn build_text(&self, name: &str, text: &str, flags: &[&str]) -> String {
        self.write(name, format!("{text}\n"));
        self.compile(name.as_ref(), flags)
    }

    fn compile(&self, source: &Path, flags: &[&str]) -> String {
        let elf = format!("{}.elf", source.file_stem().unwrap().to_str().unwrap());
        let mut arguments = vec!["-Os", "-Wall", "-Wextra", "-Werror", "-o", &elf];
        if !flags.iter().any(|flag| flag.starts_with("-mmcu=")) {
            arguments.push("-mmcu=atmega128");
        }
        arguments.push(source.to_str().unwrap());
        self.tool("avr-gcc", &[&arguments, flags].concat());
        elf
    }

    /// Runs another program, which must be installed and must succeed, and gives its stdout.
    #[track_caller]
    pub fn tool(&self, program: &str, arguments: &[&str]) -> String {
        finish(self.command(program).args(arguments), b"").expect(0).stdout
    }

    /// The address of `symbol`, by the toolchain's word.
    pub fn address_of(&self, elf: &str, symbol: &str) -> u32 {
        let symbols = self.tool("avr-nm", &[elf]);
        let line = symbols.lines().find(|line| line.ends_with(&format!(" {symbol}"))).unwrap();
        u32::from_str_radix(&line[..8], 16).unwrap()
    }

    /// Runs `avrprof` with nothing on its stdin.
    pub fn avrprof(&self, arguments: &[&str]) -> Outcome {
        finish(self.avrprof_command().args(arguments), b"")
    }

    /// The JSON report of `avrprof profile`, which must end with status 0.
    #[track_caller]
    pub fn profile(&self, elf: &str, options: &[&str]) -> serde_json::Value {
        self.avrprof(&[&["profile", elf, "--format", "json"], options].concat()).expect(0).json()
    }

    /// `avrprof`, for a test that needs its own pipes, environment or signals.
    pub fn avrprof_command(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_avrprof"))
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        command
    }
}

/// Runs `command` to its end with a short `input` on its stdin.
pub fn finish(command: &mut Command, input: &[u8]) -> Outcome {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = match piped.spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => panic!(
            "this test needs {}, which is not installed; .ci/test installs every tool",
            command.get_program().display()
        ),
        child => child.unwrap(),
    };
    // The program may end without reading.
    _ = child.stdin.take().unwrap().write_all(input);
    Outcome::new(command, child.wait_with_output().unwrap())
}
