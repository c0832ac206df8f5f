//! `avrprof call`

use std::io::{self, Write};
use std::ops::ControlFlow;

use avrprof_check as call;
use avrprof_check::{Calls, Monitor};
use avrprof_render::Format;
use avrprof_report::Stop;
use avrprof_run::input::Input;
use avrprof_run::{Limits, MachineOptions, Observer};
use clap::Args;

use super::debug::Debugging;
use super::shared::{Detail, Error, Output, Stages, Status, files, interrupted};

/// Call one function, with no test harness: count its cycles, and check that it is right
///
/// Every call is checked for keeping the ABI and for staying within its memory. A comparison
/// checks the result on thousands of hard operands, and a secret argument checks that the time
/// does not depend on it.
#[derive(Args)]
#[command(after_help = format!("{ARGUMENTS}\n\n{MORE}"))]
#[command(after_long_help = format!("{ARGUMENTS}\n{MORE_ARGUMENTS}\n\n{EXAMPLES}"))]
#[command(mut_args = |it| if it.get_help_heading() == Some("Debugging") { it.hide_short_help(true) } else { it })]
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

    #[command(flatten)]
    debugging: Debugging,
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

const MORE_ARGUMENTS: &str = concat!(
    "  i8:-5 to i64:V           a signed integer\n",
    "  null, addr:SYMBOL        a null pointer, and the address of a symbol\n",
    "  hex:01+secret:16         one buffer made of parts\n",
    "  Z=out:64, r16=u8:3       any argument, in that register or pair",
);

const MORE: &str =
    "`--help` adds the options for secrets, results, fields, conventions and debugging.";

const EXAMPLES: &str = "\
Examples:
  avrprof call ecc.elf mul160 out:40 secret:20 secret:20 --check mul
  avrprof call mont.S mont out:32 rand:32 rand:32 rand:32 u8:8 n0:u32 --check mont
  avrprof call fast.S compress inout:32 secret:64 --link plain.c --against compress_plain
  avrprof call hash.c crypto_hash out:32 'hex:{Msg}' 'u64:{len Msg}' --vectors KAT.txt --expect '0={MD}'
  avrprof call hash.c crypto_hash out:32 'secret:{m}' 'u64:{m}' --sweep m=16,64,1536";

pub fn execute(arguments: Arguments) -> Result<Status, Error> {
    let Arguments { input, function, arguments, options, machine, output, detail, debugging } =
        arguments;
    let options =
        call::Options { machine, input: input.clone(), replays: debugging.is_asked(), ..options };
    let calls = Calls::new(&arguments, options.clone())?;
    let mut paths: Vec<_> = calls.inputs().into_iter().chain(calls.saved()).collect();
    for (what, path) in debugging.paths() {
        files::claim(what, path, &mut paths)?;
    }
    let destination = output.open(&Format::ALL, paths)?;
    let calls = calls.invoked_as(input.invocation(!destination.is_on_screen()));
    let image = input.load(&options.machine, &options.called(&function, &arguments))?;

    let called = calls.make(&image, &function, &Terminal::default())?;
    if let Some((target, mut machine)) = called.replay {
        let max_cycles = Some(options.max_cycles());
        debugging.run(
            &target,
            &mut machine,
            &Limits { max_cycles, ..Limits::default() },
            &mut Replay,
        )?;
    }
    detail.conclude(called.report, &image, &[], &destination)
}

/// Follows the run that is made again for a trace or a debugger. What it prints has been shown.
struct Replay;

impl Observer for Replay {
    fn progress(&mut self, _cycles: u64) -> ControlFlow<Stop> {
        if interrupted() {
            ControlFlow::Break(Stop::Interrupted)
        } else {
            ControlFlow::Continue(())
        }
    }
}

/// Shows how far the runs have got, and what the function prints.
#[derive(Default)]
struct Terminal(Stages);

impl Monitor for Terminal {
    fn progress(&self, done: u64, runs: u64) -> bool {
        self.0.update("runs", done, Some(runs));
        !interrupted()
    }

    fn output(&self, bytes: &[u8]) {
        self.0.clear();
        let end: &[u8] = if bytes.is_empty() || bytes.ends_with(b"\n") { b"" } else { b"\n" };
        _ = io::stderr().write_all(&[bytes, end].concat());
    }
}
