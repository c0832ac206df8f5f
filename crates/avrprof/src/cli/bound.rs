//! `avrprof bound`

use avrprof_render::Format;
use avrprof_report::bound::{Bounds, Verdict};
use avrprof_run::input::Input;
use avrprof_run::units::Count;
use avrprof_run::{Conditions, MachineOptions, RunOptions, Target, Unobserved};
use clap::Args;

use super::shared::output::Destination;
use super::shared::{Error, Output, Status, output};

const FORMATS: &[Format] =
    &[Format::Text, Format::Json, Format::Html, Format::Markdown, Format::Csv];
/// The length of the run whose figures stand beside the bounds.
const RUN_CYCLES: Count = Count(10_000_000);

/// Bound the stack and the cycles over every path, from the machine code alone
///
/// Without FUNCTION the stack is the whole program's, with its interrupts. What the code does not say
/// is listed with the option that answers it. The status is 0 if the stack is bounded and fits, 1 if it
/// may not fit, and 3 if a bound is missing.
#[derive(Args)]
#[command(after_long_help = EXAMPLES, mut_arg("format", output::among(FORMATS)))]
pub struct Arguments {
    #[command(flatten)]
    input: Input,

    /// The function or handler to bound
    function: Option<String>,

    #[command(flatten)]
    requirements: avrprof_bound::Requirements,

    #[command(flatten)]
    options: avrprof_bound::Options,

    #[command(flatten)]
    machine: MachineOptions,

    #[command(flatten)]
    output: Output,
}

const EXAMPLES: &str = "\
Examples:
  avrprof bound sketch.elf
  avrprof bound motor.elf control_step --cycles --loop pid.c:41=8
  avrprof bound parser.elf --recursion parse_value=6 --calls dispatch=on_get,on_put";

pub fn execute(arguments: Arguments) -> Result<Status, Error> {
    let Arguments { input, function, requirements, options, machine, output } = arguments;
    let destination = output.open(FORMATS, input.paths())?;
    let target = Target::new(input.load(&machine, function.as_slice())?, &machine)?;
    let mut bounds = avrprof_bound::bound(&target, function.as_deref(), &options)?
        .needing_cycles(requirements.cycles);
    if function.is_none() || target.image().symbol("main").is_some() {
        let limit = RunOptions { max_cycles: Some(RUN_CYCLES), ..RunOptions::default() };
        let run = Conditions::new(&limit, &target)
            .and_then(|it| it.run(&target, Vec::new(), &mut Unobserved));
        // The bounds hold whether or not the program can run here.
        run.iter().for_each(|run| avrprof_bound::add_measured(&mut bounds, &run.report));
    }
    write(&destination, &bounds)?;
    Ok(match bounds.verdict {
        Verdict::Fits => Status::Success,
        Verdict::MayNotFit => Status::CheckFailed,
        Verdict::Unknown => Status::Undecided,
    })
}

pub(super) fn write(destination: &Destination, bounds: &Bounds) -> Result<(), Error> {
    let is_whole = destination.format == Format::Html;
    destination.report(bounds, |bounds| avrprof_render::bound::document(bounds, is_whole))
}
