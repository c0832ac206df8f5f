//! `avrprof call`

use std::io::{self, Write};
use std::num::NonZero;
use std::sync::{Mutex, MutexGuard, PoisonError};

use avrprof_check as call;
use avrprof_check::{Argument, CheckName, Expectation, Modulus, Monitor, Operation, ReturnType};
use avrprof_render::Format;
use avrprof_run::units;
use clap::Args;

use super::shared::{
    Detail, Error, InputOptions, MachineOptions, Output, Progress, Status, interrupted,
};

/// Call one function, with no test harness: count its cycles, and check that it is right
///
/// Every call is checked for keeping the ABI and for staying within its memory. A comparison
/// checks the result on thousands of hard operands, and a secret argument checks that the time
/// does not depend on it.
#[derive(Args)]
#[command(after_help = ARGUMENTS, after_long_help = format!("{ARGUMENTS}\n\n{EXAMPLES}"))]
pub struct Arguments {
    #[command(flatten)]
    input: InputOptions,

    /// The function or label to call
    function: String,

    /// Its arguments, in the forms below
    #[arg(value_name = "ARG")]
    arguments: Vec<String>,

    #[command(flatten)]
    checks: Checks,

    #[command(flatten)]
    runs: Runs,

    #[command(flatten)]
    machine: MachineOptions,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    detail: Detail,
}

#[derive(Args)]
#[command(next_help_heading = "Checks")]
struct Checks {
    /// Compare the result with mul, add or sub on the buffers (result, a, b); sqr on (result, a);
    /// mont, mod-add or mod-sub on (result, a, b, modulus); mont-reduce on (result, t, modulus);
    /// or modexp on (result, base, exponent, modulus)
    #[arg(long, value_name = "OPERATION")]
    check: Option<Operation>,

    /// Work modulo this number, written with its most significant digit first
    #[arg(long, value_name = "HEX")]
    modulus: Option<Modulus>,

    /// Accept any result that is congruent to the right one
    #[arg(long)]
    partly_reduced: bool,

    /// Expect these bytes in argument I, counting from 0; may be given more than once
    #[arg(long, value_name = "I=HEX")]
    expect: Vec<Expectation>,

    /// Compare with what this function writes and returns
    #[arg(long, value_name = "FUNCTION")]
    against: Option<String>,

    /// What that function returns: void, u8, u16, u32 or u64 [default: from debugging information,
    /// or else guessed from its code]
    #[arg(long, value_name = "TYPE")]
    returns: Option<ReturnType>,

    /// Do not compare this static variable with that function's; may be given more than once
    #[arg(long, value_name = "VARIABLE", value_delimiter = ',')]
    scratch: Vec<String>,

    /// Turn off result, abi, memory or constant-time; may be given more than once
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    skip_check: Vec<CheckName>,

    /// Accept a branch on a secret where there is evidence that both sides take the same time
    #[arg(long)]
    allow_balanced: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Runs")]
struct Runs {
    /// How many calls [default: 1; with a comparison or a secret 10,000, or what fits 10^9 cycles]
    #[arg(long, value_name = "N", value_parser = units::count)]
    runs: Option<u64>,

    /// Where operands and garbage come from
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = units::count)]
    seed: u64,

    /// Draw uniform operands alone, with no hard cases, as for an average time
    #[arg(long)]
    uniform: bool,

    /// Move the buffers N bytes down from the top of RAM, to cross a multiple of 256 elsewhere
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = offset)]
    offset: u8,

    /// Give up on a call after N cycles, with status 124 [default: 10^10]
    #[arg(long, value_name = "N", value_parser = units::count)]
    max_cycles: Option<u64>,

    /// Use up to N threads; the report is the same with any number [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = threads)]
    jobs: Option<NonZero<usize>>,
}

fn offset(text: &str) -> Result<u8, &'static str> {
    let bytes = units::count(text).ok().and_then(|bytes| bytes.try_into().ok());
    bytes.ok_or("expected a number of bytes from 0 to 255")
}

fn threads(text: &str) -> Result<NonZero<usize>, &'static str> {
    text.trim().parse().map_err(|_| "expected a number of threads, 1 or more")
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
    let Arguments { input, function, arguments, checks, runs, machine, output, detail } = arguments;
    let input = input.input();
    let files = arguments.iter().filter_map(|text| Some(text.split_once("file:")?.1.into()));
    let destination = output.open(&Format::ALL, input.paths().chain(files))?;
    let arguments = arguments.iter().map(|text| text.parse());
    let arguments = arguments.collect::<Result<Vec<Argument>, _>>()?;
    let options = call::Options {
        machine: machine.options(),
        check: checks.check,
        modulus: checks.modulus,
        partly_reduced: checks.partly_reduced,
        expect: checks.expect,
        against: checks.against,
        returns: checks.returns,
        scratch: checks.scratch,
        skip_checks: checks.skip_check,
        allow_balanced: checks.allow_balanced,
        runs: runs.runs,
        seed: runs.seed,
        uniform: runs.uniform,
        offset: runs.offset,
        max_cycles: runs.max_cycles,
        threads: runs.jobs,
        figures_only: false,
        without_addresses: false,
        invocation: input.words(destination.format != Format::Text || destination.path.is_some()),
    };
    let called: Vec<_> = [&function].into_iter().chain(&options.against).map(|n| &**n).collect();
    let image = input.load(&options.machine, &called)?;

    let report = call::call(&image, &function, &arguments, &options, &Terminal::default())?;
    detail.conclude(report, &image, &destination)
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
