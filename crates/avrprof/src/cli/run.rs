//! `avrprof run`

use std::io::Write;

use avrprof_render::{Format, profile};
use clap::Args;

use super::shared::{Console, Error, Firmware, Output, Status, output, warn};

const FORMATS: &[Format] = &[Format::Text, Format::Json];

/// Run firmware
///
/// What the firmware prints goes to stdout, and a summary to stderr or to the output file. The
/// exit status is the firmware's own, if it gives one.
#[derive(Args)]
#[command(mut_arg("format", output::among(FORMATS)), after_long_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    firmware: Firmware,

    #[command(flatten)]
    output: Output,
}

const EXAMPLES: &str = r"Examples:
  avrprof run tests.elf
  avrprof run tests.hex --mcu atmega2560 --max-cycles 1e9
  avrprof run sketch.elf --stop-on 'done\n'";

pub fn execute(arguments: Arguments) -> Result<Status, Error> {
    let Arguments { firmware, output } = arguments;
    let destination = output.open(FORMATS, firmware.paths()?)?;
    let mut console = Console::stdout();
    let report = firmware.run(&firmware.load()?, &mut console)?;

    let result = match destination.format {
        Format::Json => avrprof_render::json(&report),
        _ => profile::brief(&report),
    };
    if destination.path.is_some() {
        destination.write(&result)?;
        destination.tell_of_trouble(&report);
    } else if !console.was_closed() {
        if destination.format == Format::Text {
            report.warnings.iter().for_each(warn);
        }
        _ = anstream::stderr().write_all(result.as_bytes());
    }
    Ok(Status::of(&report))
}
