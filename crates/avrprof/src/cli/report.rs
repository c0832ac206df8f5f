//! `avrprof report`

use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use avrprof_image::did_you_mean;
use avrprof_image::limits::FILE_BYTES;
use avrprof_papers::compare::{MOST_METHODS, MOST_RESULTS};
use avrprof_render::{Format, Unsupported, diff, gate, papers, proof};
use avrprof_report::{Report, ReportKind};
use avrprof_run::files;
use avrprof_run::saved::Saved;
use clap::Args;

use super::kernels;
use super::shared::{Detail, Error, Output, Status, output};

/// Those of a profile, and those that only a gate's report has.
static FORMATS: LazyLock<Vec<Format>> = LazyLock::new(|| {
    let of_gate = gate::FORMATS.iter().filter(|format| !Format::ALL.contains(format));
    Format::ALL.iter().chain(of_gate).copied().collect()
});

/// Render a saved report in another format
///
/// The JSON of `profile`, `call`, `prove`, `papers`, `compare`, `gate` or `diff` holds all that any format
/// shows, so neither the firmware nor its sources are needed.
#[derive(Args)]
#[command(after_long_help = EXAMPLES, mut_arg("format", output::among(&FORMATS)))]
pub struct Arguments {
    /// A report that was saved as JSON, or - for standard input
    #[arg(value_name = "SAVED.json")]
    file: PathBuf,

    /// Report on this function alone; may be given more than once
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    detail: Detail,
}

const EXAMPLES: &str = "\
Examples:
  avrprof report run.json -o run.html
  avrprof report run.json --function mul160 --annotate
  avrprof report run.json -o callgrind.out.1
  avrprof report gate.json --format github
  avrprof report papers.json --format latex";

pub fn execute(arguments: Arguments) -> Result<Status, Error> {
    let Arguments { file, function: names, output, detail } = arguments;
    let destination = output.open(&FORMATS, [&file])?;
    let saved = if file == Path::new("-") {
        let name = Path::new("standard input");
        Saved::new(name, files::read_from(name, io::stdin(), FILE_BYTES)?)?
    } else {
        Saved::new(&file, files::read(&file, FILE_BYTES)?)?
    };
    if !names.is_empty() && !saved.kind.is_of_a_run() {
        return Err(Error::new("`--function` needs a report of `profile` or `call`"));
    }
    if saved.kind != ReportKind::Gate && !Format::ALL.contains(&destination.format) {
        return Err(Error::new(Unsupported(destination.format)));
    }
    match saved.kind {
        ReportKind::Papers => {
            let rerun = saved.parse_within(&[("cells", 1000), ("experiments", 1000)])?;
            destination.report(&rerun, papers::document)?;
        }
        ReportKind::Compare => {
            let comparison = saved.parse_within(&[
                ("methods", MOST_METHODS),
                ("bits", MOST_RESULTS),
                ("results", MOST_RESULTS),
            ])?;
            destination.report(&comparison, kernels::compare::document)?;
        }
        ReportKind::Prove => destination.report(&saved.parse()?, proof::document)?,
        ReportKind::Bound => super::bound::write(&destination, &saved.parse()?)?,
        ReportKind::Gate => {
            let rendered = gate::render(&saved.gate()?, destination.layout());
            destination.write(&rendered.map_err(Error::new)?)?;
        }
        ReportKind::Diff => {
            let rendered = diff::render(&saved.parse()?, destination.layout(), detail.top.rows());
            destination.write(&rendered.map_err(Error::new)?)?;
        }
        ReportKind::Profile | ReportKind::Call => {
            let mut report = saved.report()?;
            if !names.is_empty() {
                let names = names
                    .iter()
                    .map(|name| name_in(&report, name))
                    .collect::<Result<Vec<_>, _>>()?;
                report.narrow(&names);
            }
            detail.write(&report, &destination)?;
        }
    }
    Ok(Status::Success)
}

fn name_in(report: &Report, name: &str) -> Result<String, Error> {
    if let Some(function) = report.function(name) {
        return Ok(function.name.clone());
    }
    let help = did_you_mean(name, report.functions.iter().map(|function| function.name.as_str()));
    Err(Error::new(format!("no function `{name}` in this report")).maybe_help(help))
}
