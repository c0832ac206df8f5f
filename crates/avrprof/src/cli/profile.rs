//! `avrprof profile`

use avrprof_image::Image;
use avrprof_isa::ByteAddress;
use avrprof_render::Format;
use avrprof_report::Report;
use clap::Args;

use super::shared::{Console, Detail, Error, Firmware, Output, Status, warn};

/// Run firmware and report where the cycles went
///
/// The report goes to stdout, and what the firmware prints to stderr.
#[derive(Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Arguments {
    /// Report on this function alone; may be given more than once
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,

    /// Show the bounds of `avrprof bound` beside the measurements
    #[arg(long)]
    bounds: bool,

    #[command(flatten)]
    answers: avrprof_bound::Options,

    #[command(flatten)]
    firmware: Firmware,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    detail: Detail,
}

const EXAMPLES: &str = "\
Examples:
  avrprof profile ecc.elf
  avrprof profile ecc.elf --function mul160
  avrprof profile sketch.elf --stop-after 2s -o profile.html";

pub fn execute(arguments: Arguments) -> Result<Status, Error> {
    let Arguments { function: names, bounds, answers, firmware, output, detail } = arguments;
    let destination = output.open(&Format::ALL, firmware.paths()?)?;
    let target = firmware.load()?;
    let focus = names.iter().map(|name| target.image().find(name));
    let focus = focus.collect::<Result<Vec<_>, _>>()?;

    let has_bounds = bounds || answers != Default::default();
    let bounds = has_bounds.then(|| avrprof_bound::bound(&target, None, &answers)).transpose()?;

    let mut report = firmware.run(&target, &mut Console::beside(&destination))?;
    if let Some(mut bounds) = bounds {
        avrprof_bound::add_measured(&mut bounds, &report);
        report.bounds = Some(bounds.into());
    }
    let focus = names_in(&report, target.image(), &focus);
    detail.conclude(report, target.image(), &focus, &destination)
}

fn names_in(report: &Report, image: &Image, addresses: &[ByteAddress]) -> Vec<String> {
    let mut names = Vec::new();
    for &address in addresses {
        match report.function_at(address.0) {
            Some(function) => names.push(function.name.clone()),
            None => {
                let name = image.functions().place(address);
                warn(format!("`{name}` never ran"));
                names.push(name);
            }
        }
    }
    names
}
