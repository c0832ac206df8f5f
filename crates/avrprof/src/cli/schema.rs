//! `avrprof schema`

use avrprof_gate::ConfigFile;
use avrprof_report::Report;
use avrprof_report::baseline::Baseline;
use clap::{Args, ValueEnum};
use schemars::schema_for;

use super::shared::{Error, Status, files};

/// Print the JSON Schema of one of avrprof's files
#[derive(Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Arguments {
    /// Which file
    file: SchemaKind,
}

const EXAMPLES: &str = "\
Examples:
  avrprof schema config > avrprof.schema.json";

#[derive(Clone, Copy, ValueEnum)]
enum SchemaKind {
    /// avrprof.toml
    Config,
    /// avrprof-baseline.json
    Baseline,
    /// The JSON report of `profile` and `call`
    Report,
}

pub fn execute(arguments: Arguments) -> Result<Status, Error> {
    let schema = match arguments.file {
        SchemaKind::Config => schema_for!(ConfigFile),
        SchemaKind::Baseline => schema_for!(Baseline),
        SchemaKind::Report => schema_for!(Report),
    };
    files::print(&format!("{:#}\n", schema.as_value()))?;
    Ok(Status::Success)
}
