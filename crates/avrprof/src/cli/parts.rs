//! `avrprof parts`

use std::path::Path;

use avrprof_render::Format;
use avrprof_report::FORMAT;
use avrprof_report::parts::{ListedPart, PartList};
use avrprof_sim::part::io::Model;
use avrprof_sim::{Part, part};
use clap::Args;

use super::shared::{Error, Output, Status, output};

const FORMATS: &[Format] =
    &[Format::Text, Format::Json, Format::Html, Format::Markdown, Format::Csv];

/// List the parts that are simulated, and what is modelled on each
#[derive(Args)]
#[command(after_long_help = EXAMPLES, mut_arg("format", output::among(FORMATS)))]
pub struct Arguments {
    /// A piece of a part's name, or the name of a core
    filter: Option<String>,

    #[command(flatten)]
    output: Output,
}

const EXAMPLES: &str = "\
Examples:
  avrprof parts atmega4809
  avrprof parts tiny
  avrprof parts avrxm --format json";

pub fn execute(arguments: Arguments) -> Result<Status, Error> {
    let filter = arguments.filter.unwrap_or_default().trim().to_lowercase();
    let matches = |part: &&Part| {
        part.name.contains(&filter) || part.core.to_string().eq_ignore_ascii_case(&filter)
    };
    let parts: Vec<_> = part::all().filter(matches).map(listed).collect();
    if parts.is_empty() {
        let near = avrprof_image::did_you_mean(&filter, part::all().map(|part| part.name.as_str()));
        let help = near.unwrap_or_else(|| "`avrprof parts` lists them all".to_owned());
        return Err(Error::new(format!("no part matches `{filter}`")).help(help));
    }
    let destination = arguments.output.open(FORMATS, None::<&Path>)?;
    let document = |list: &_| avrprof_render::parts::document(list, &filter);
    destination.report(&PartList { format: FORMAT, parts }, document)?;
    Ok(Status::Success)
}

fn listed(part: &Part) -> ListedPart {
    let names = |is_modelled: bool| {
        let units = part.io.units.iter();
        let units =
            units.filter(|unit| matches!(unit.model, Model::Unmodelled { .. }) != is_modelled);
        let mut names: Vec<_> = units.flat_map(|unit| unit.names.clone()).collect();
        names.sort();
        names
    };
    ListedPart {
        name: part.name.clone(),
        core: part.core,
        flash: part.flash_bytes,
        ram: part.ram_bytes,
        eeprom: part.eeprom_bytes,
        modelled: names(true),
        not_modelled: names(false),
    }
}
