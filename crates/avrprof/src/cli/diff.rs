//! `avrprof diff`

use std::path::{Path, PathBuf};

use avrprof_gate::diff;
use avrprof_image::limits::FILE_BYTES;
use avrprof_image::{Cause, Image};
use avrprof_render::diff::{FORMATS, render};
use avrprof_report::diff::Change;
use avrprof_report::{Report, Stop};
use avrprof_run::files;
use avrprof_run::saved::Saved;
use clap::Args;

use super::shared::{Console, Error, Output, RunOptions, Status, Top, interrupted, output};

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
    let Arguments { old, new, options, output, top } = arguments;
    let destination = output.open(FORMATS, [&old, &new])?;
    // Both are read before either runs, so that a mistyped name costs no wait.
    let sources = Change { old: Source::read(&old)?, new: Source::read(&new)? };
    // A saved report lists only what ran, so code that did not is kept only between two images.
    let images = sources.old.image().zip(sources.new.image()).map(|(old, new)| Change { old, new });
    let reports = Change { old: sources.old.run(&options)?, new: sources.new.run(&options)? };

    let files = tell_apart(&old, &new);
    let was_cut_short =
        [&reports.old, &reports.new].iter().any(|run| run.stop == Stop::Interrupted)
            && interrupted();
    let diff = if was_cut_short {
        diff::of_code(files, &reports, images)
    } else {
        diff::between(files, &reports, images)
    };
    destination.write(&render(&diff, destination.format, top.rows()).map_err(Error::new)?)?;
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

    fn run(&self, options: &RunOptions) -> Result<Report, Error> {
        match self {
            Self::Saved(report) => Ok(Report::clone(report)),
            Self::Image(image) => {
                options.run(&options.target(image.clone())?, &mut Console::silent())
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
