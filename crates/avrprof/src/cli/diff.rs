//! `avrprof diff`

use std::path::{Path, PathBuf};

use avrprof_gate::diff;
use avrprof_image::limits::FILE_BYTES;
use avrprof_image::{Cause, Image};
use avrprof_render::diff::{FORMATS, render};
use avrprof_report::diff::Change;
use avrprof_report::{Report, Stop};
use avrprof_run::saved::Saved;
use avrprof_run::{Conditions, MachineOptions, RunOptions, Target, files};
use clap::Args;

use super::shared::{Console, Error, Output, Status, Top, interrupted, output};

/// Show what changed between two saved reports, or two firmware files
///
/// Firmware files are run, both with the same options. The exit status is 0 whatever changed.
#[derive(Args)]
#[command(mut_arg("format", output::among(FORMATS)), after_long_help = EXAMPLES)]
pub struct Arguments {
    /// The JSON report of `profile` or `call`, or an ELF or Intel HEX file
    old: PathBuf,

    /// The same, after the change
    new: PathBuf,

    #[command(flatten)]
    machine: MachineOptions,

    #[command(flatten)]
    options: RunOptions,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    top: Top,
}

const EXAMPLES: &str = "\
Examples:
  avrprof diff before.elf after.elf
  avrprof diff before.json after.json --format markdown";

pub fn execute(arguments: Arguments) -> Result<Status, Error> {
    let Arguments { old, new, machine, options, output, top } = arguments;
    if options.board.vcd.is_some() {
        return Err(Error::new("`--vcd` records one run, and `diff` makes two")
            .help("use it with `run` or `profile`"));
    }
    let destination = output.open(FORMATS, [&old, &new].into_iter().chain(&options.inputs()))?;
    // Both are read before either runs, so that a mistyped name costs no wait.
    let sources = Change { old: Source::read(&old)?, new: Source::read(&new)? };
    // A saved report lists only what ran, so code that did not is kept only between two images.
    let images = sources.old.image().zip(sources.new.image()).map(|(old, new)| Change { old, new });
    let input = options.read_input()?.unwrap_or_default();
    let run = |source: &Source| source.run(&machine, &options, &input);
    let reports = Change { old: run(&sources.old)?, new: run(&sources.new)? };

    let files = tell_apart(&old, &new);
    let was_cut_short =
        [&reports.old, &reports.new].iter().any(|run| run.stop == Stop::Interrupted)
            && interrupted();
    let diff = if was_cut_short {
        diff::of_code(files, &reports, images)
    } else {
        diff::between(files, &reports, images)
    };
    destination.write(&render(&diff, destination.layout(), top.rows()).map_err(Error::new)?)?;
    Ok(if was_cut_short { Status::Interrupted } else { Status::Success })
}

enum Source {
    Image(Image),
    Saved(Box<Report>),
}

impl Source {
    fn read(path: &Path) -> Result<Self, Error> {
        let file = files::read(path, FILE_BYTES)?;
        match Image::parse(path, file.clone()) {
            Err(error) if matches!(error.cause, Cause::UnknownFormat) => {
                Ok(Self::Saved(Saved::new(path, file)?.report()?.into()))
            }
            image => Ok(Self::Image(image?)),
        }
    }

    fn image(&self) -> Option<&Image> {
        if let Self::Image(image) = self { Some(image) } else { None }
    }

    fn run(
        &self,
        machine: &MachineOptions,
        options: &RunOptions,
        input: &[u8],
    ) -> Result<Report, Error> {
        match self {
            Self::Saved(report) => Ok(Report::clone(report)),
            Self::Image(image) => {
                let target = Target::new(image.clone(), machine)?;
                let (conditions, mut console) =
                    (Conditions::new(options, &target)?, Console::silent());
                console.start(conditions.limits.stop_after);
                Ok(conditions.run(&target, input.to_vec(), &mut console)?.report)
            }
        }
    }
}

/// The shortest ends of the two paths that differ: `old/ecc.elf` and `new/ecc.elf`.
fn tell_apart(old: &Path, new: &Path) -> Change<String> {
    let paths = Change { old, new };
    let parts = paths.of(|path| path.iter().rev().collect::<Vec<_>>());
    let shared = parts.old.iter().zip(&parts.new).position(|(old, new)| old != new);
    let shared =
        shared.unwrap_or(if old == new { 0 } else { parts.old.len().min(parts.new.len()) });
    parts.of(|parts| parts.iter().take(shared + 1).rev().collect::<PathBuf>().display().to_string())
}
