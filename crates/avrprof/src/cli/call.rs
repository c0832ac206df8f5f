//! `avrprof call`

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use avrprof_check as call;
use avrprof_check::{Argument, Monitor};
use avrprof_render::Format;
use avrprof_run::MachineOptions;
use avrprof_run::input::Input;
use clap::Args;

use super::shared::{Detail, Error, Output, Progress, Status, interrupted};

/// Call one function, with no test harness: count its cycles, and check that it is right
///
/// Every call is checked for keeping the ABI and for staying within its memory. A comparison
/// checks the result on thousands of hard operands, and a secret argument checks that the time
/// does not depend on it.
#[derive(Args)]
#[command(after_help = ARGUMENTS, after_long_help = format!("{ARGUMENTS}\n\n{EXAMPLES}"))]
pub struct Arguments {
    #[command(flatten)]
    input: Input,

    /// The function or label to call
    function: String,

    /// Its arguments, in the forms below
    #[arg(value_name = "ARG")]
    arguments: Vec<String>,

    #[command(flatten)]
    options: call::Options,

    #[command(flatten)]
    machine: MachineOptions,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    detail: Detail,
}

const ARGUMENTS: &str = "\
Forms of an argument (buffers are little-endian, and passed by pointer):
  out:N                    N bytes for the function to write
  rand:N, inout:N          N bytes, new in each run; inout may be written
  secret:N                 as rand:N, and the time must not depend on them
  hex:0a0b0c, file:PATH    these bytes, in memory order; inout-hex: and inout-file: may be written
  same:I                   the buffer of argument I again, counting from 0
  u8:V u16:V u32:V u64:V   an integer: decimal, 0x or rand
  n0:u8 n0:u16 n0:u32      -1/modulus in that width
  secret-...               any input, made secret: secret-hex:01ff, secret-u8:rand";

const EXAMPLES: &str = "\
Examples:
  avrprof call ecc.elf mul160 out:40 secret:20 secret:20 --check mul
  avrprof call mont.S mont out:32 rand:32 rand:32 rand:32 u8:8 n0:u32 --check mont
  avrprof call fast.S compress inout:32 secret:64 --link plain.c --against compress_plain";

pub fn execute(arguments: Arguments) -> Result<Status, Error> {
    let Arguments { input, function, arguments, options, machine, output, detail } = arguments;
    let files = arguments.iter().filter_map(|text| Some(text.split_once("file:")?.1.into()));
    let destination = output.open(&Format::ALL, input.paths().chain(files))?;
    let arguments = arguments.iter().map(|text| text.parse());
    let arguments = arguments.collect::<Result<Vec<Argument>, _>>()?;
    let is_kept = !destination.is_on_screen();
    let options = call::Options { machine, invocation: input.invocation(is_kept), ..options };
    let image = input.load(&options.machine, &options.called(&function))?;

    let report = call::call(&image, &function, &arguments, &options, &Terminal::default())?;
    detail.conclude(report, &image, &[], &destination)
}

/// Shows how far the runs have got, and what the function prints.
#[derive(Default)]
struct Terminal(Mutex<Option<(u64, Progress)>>);

impl Terminal {
    /// The line of progress, and the number of runs that it counts towards.
    fn line(&self) -> MutexGuard<'_, Option<(u64, Progress)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Monitor for Terminal {
    fn progress(&self, done: u64, runs: u64) -> bool {
        let mut line = self.line();
        // The first run is made before it is known how many there will be.
        line.take_if(|(total, _)| *total != runs);
        line.get_or_insert_with(|| (runs, Progress::new("runs", Some(runs)))).1.update(done);
        !interrupted()
    }

    fn output(&self, bytes: &[u8]) {
        self.line().take();
        let end: &[u8] = if bytes.is_empty() || bytes.ends_with(b"\n") { b"" } else { b"\n" };
        _ = io::stderr().write_all(&[bytes, end].concat());
    }
}
