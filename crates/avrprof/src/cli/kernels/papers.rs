//! `avrprof papers`

use std::path::Path;

use avrprof_papers::published::{self, Filter, NoMatch};
use avrprof_papers::rerun;
use clap::Args;

use super::{FORMATS, conclude, until_interrupted};
use crate::cli::shared::{Error, Output, Status, output};

/// Rerun the papers' tables on avrprof's own kernels
///
/// Builds each kernel, runs it on the simulator, checks its results, and prints our figures beside
/// the published ones. The status is 1 if a result is wrong or a target is missed.
#[derive(Args)]
#[command(after_long_help = EXAMPLES, mut_arg("format", output::among(FORMATS)))]
pub struct Arguments {
    /// A paper, a table or a method, or a part of its name; join several with `/`
    filter: Option<String>,

    /// Fail on known gaps too
    #[arg(long)]
    strict: bool,

    #[command(flatten)]
    output: Output,
}

const EXAMPLES: &str = "\
Examples:
  avrprof papers
  avrprof papers karatsuba
  avrprof papers hutter-wenger/mix --format json";

pub fn execute(arguments: Arguments) -> Result<Status, Error> {
    let filter =
        arguments.filter.as_deref().map(Filter::new).transpose().map_err(explain_filter)?;
    let filter = filter.unwrap_or_default();
    let destination = arguments.output.open(FORMATS, None::<&Path>)?;
    let rerun = rerun::rerun(&filter, arguments.strict, until_interrupted());
    destination.report(&rerun, avrprof_render::papers::document)?;
    Ok(conclude(&destination, rerun.interrupted, &rerun.failures))
}

fn explain_filter(error: NoMatch) -> Error {
    let mut tables: Vec<_> = published::figures()
        .into_iter()
        .map(|figure| format!("{}/{}", figure.paper, figure.table))
        .collect();
    tables.dedup();
    Error::new(error).help(format!("name a method, or one of {}", tables.join(", ")))
}
