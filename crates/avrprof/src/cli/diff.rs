//! `avrprof diff`

use std::path::{Path, PathBuf};

use avrprof_analysis::diff::{Change, Diff, Figures, Side};
use avrprof_analysis::report::{Report, Stop};
use avrprof_analysis::saved::Saved;
use avrprof_image::{Cause, Image};
use avrprof_render::diff::{FORMATS, render};
use clap::Args;

use super::shared::{Console, Failure, Output, RunOptions, Status, interrupted, output};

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

    /// The most rows in a table; 0 shows all
    #[arg(long, value_name = "N", default_value_t = avrprof_render::profile::Options::default().top)]
    top: usize,
}

const EXAMPLES: &str = "\
Examples:
  avrprof diff before.elf after.elf
  avrprof diff before.json after.json --format markdown";

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let Arguments { old, new, options, output, top } = arguments;
    let destination = output.open(FORMATS, [&old, &new])?;
    // Both are read before either runs, so that a mistyped name costs no wait.
    let (old_source, new_source) = (Source::read(&old)?, Source::read(&new)?);
    let keeps_idle_code =
        matches!((&old_source, &new_source), (Source::Image(_), Source::Image(_)));
    let names = tell_apart(&old, &new);
    let sides = Change {
        old: old_source.measure(names.old, &options, keeps_idle_code)?,
        new: new_source.measure(names.new, &options, keeps_idle_code)?,
    };

    let top = if top == 0 { usize::MAX } else { top };
    destination.write(&render(&Diff::between(&sides), destination.format, top)?)?;
    let was_cut_short =
        [sides.old, sides.new].iter().any(|side| side.report.stop == Stop::Interrupted)
            && interrupted();
    Ok(if was_cut_short { Status::Interrupted } else { Status::Success })
}

enum Source {
    Image(Image),
    Saved(Box<Report>),
}

impl Source {
    fn read(path: &Path) -> Result<Self, Failure> {
        let file = avrprof_image::read_file(path)?;
        match Image::parse(path, file.clone()) {
            Err(error) if matches!(error.cause, Cause::UnknownFormat) => {
                Ok(Self::Saved(Saved::from_reader(path, &file[..])?.report()?.into()))
            }
            image => Ok(Self::Image(image?)),
        }
    }

    /// A saved report lists only what ran, so code that did not is kept only between two images.
    fn measure(
        self,
        file: String,
        options: &RunOptions,
        keeps_idle_code: bool,
    ) -> Result<Side, Failure> {
        let (report, image) = match self {
            Self::Saved(report) => (*report, None),
            Self::Image(image) => {
                let target = options.target(image.clone())?;
                (options.run(&target, &mut Console::silent())?, Some(image))
            }
        };
        let figures = match image.filter(|_| keeps_idle_code) {
            Some(image) => Figures::of_program(&report, &image),
            None => Figures::of(&report),
        };
        Ok(Side { file, report, figures })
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
