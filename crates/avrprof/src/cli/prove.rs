//! `avrprof prove`

use avrprof_check::{self as call, Calls};
use avrprof_render::Format;
use avrprof_report::proof::Verdict;
use avrprof_run::MachineOptions;
use avrprof_run::input::Input;
use clap::Args;

use super::shared::{Error, Output, Stages, Status, interrupted, output};

const FORMATS: &[Format] =
    &[Format::Text, Format::Json, Format::Html, Format::Markdown, Format::Csv];

/// Prove that a function is right for every input, or find one on which it fails
///
/// It takes the arguments and the options of `call`, where `rand:` and `secret:` stand for every
/// value. The properties are result, abi, memory and constant-time. The status is 0 if all are
/// proved, 1 if one is refuted, and 3 if one is unknown.
#[derive(Args)]
#[command(after_long_help = EXAMPLES, mut_arg("format", output::among(FORMATS)))]
pub struct Arguments {
    #[command(flatten)]
    input: Input,

    /// The function or label to prove
    function: String,

    /// Its arguments, as `avrprof call --help` lists them
    #[arg(value_name = "ARG")]
    arguments: Vec<String>,

    #[command(flatten)]
    proving: avrprof_prove::Options,

    #[command(flatten)]
    options: call::Options,

    #[command(flatten)]
    machine: MachineOptions,

    #[command(flatten)]
    output: Output,
}

const EXAMPLES: &str = "\
Examples:
  avrprof prove mul256.S mul256 out:64 secret:32 secret:32 --check mul
  avrprof prove mont.S mont out:32 secret:32 secret:32 rand:32 u8:8 n0:u32 --check mont
  avrprof prove field.c fe_mul out:32 rand:32 rand:32 --check mul --modulus 2^255-19 --partly-reduced
  avrprof prove ladder.elf x25519 out:32 secret:32 rand:32 --timeout 5min";

pub fn execute(arguments: Arguments) -> Result<Status, Error> {
    let Arguments { input, function, arguments, proving, options, machine, output } = arguments;
    options.validate_for_proof()?;
    let options = call::Options { machine, input: input.clone(), ..options };
    let calls = Calls::new(&arguments, options.clone())?;
    let destination = output.open(FORMATS, calls.inputs())?;
    let calls = calls.invoked_as(input.invocation(!destination.is_on_screen()));
    let image = input.load(&options.machine, &options.called(&function, &arguments))?;

    let proof = avrprof_prove::prove(&calls, &image, &function, &proving, &Stages::default())?;
    destination.report(&proof, avrprof_render::proof::document)?;
    Ok(match proof.verdict {
        Verdict::Proved => Status::Success,
        Verdict::Refuted => Status::CheckFailed,
        Verdict::Unknown if interrupted() => Status::Interrupted,
        Verdict::Unknown => Status::Undecided,
    })
}

impl avrprof_prove::Follower for Stages {
    fn progress(&self, unit: &'static str, done: u64, total: Option<u64>) -> bool {
        self.update(unit, done, total);
        !interrupted()
    }
}
