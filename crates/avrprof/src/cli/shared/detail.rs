//! How much of a profile is shown.

use avrprof_image::Image;
use avrprof_render::Format;
use avrprof_render::profile::{self, Options};
use avrprof_report::Report;
use avrprof_run::{coverage, source_lines};
use clap::Args;

use super::output::Destination;
use super::{Error, Status};

/// `--function` lists this many instructions without `--annotate`. More would bury the figures.
const UNASKED_LISTING: usize = 200;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Detail {
    /// Add the disassembly of the hottest functions, with counts, loops and source lines
    #[arg(long)]
    annotate: bool,

    #[command(flatten)]
    pub top: Top,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Top {
    /// Show this many functions, and other tables in proportion; 0 shows all
    #[arg(long, value_name = "N", default_value_t = Options::default().top)]
    top: usize,
}

impl Top {
    pub fn rows(&self) -> usize {
        if self.top == 0 { usize::MAX } else { self.top }
    }
}

impl Detail {
    /// Writes the report of a run of `image`, with source lines if the format shows them. Its
    /// functions are narrowed to `focus`, if that names any.
    pub fn conclude(
        &self,
        mut report: Report,
        image: &Image,
        focus: &[String],
        destination: &Destination,
    ) -> Result<Status, Error> {
        match destination.format {
            Format::Csv | Format::Folded | Format::Svg => {}
            // `genhtml` opens each file, from whichever folder it is run in.
            Format::Lcov => {
                report.coverage = coverage::of(&report, image, |path| match path.full.exists() {
                    true => path.full.display().to_string(),
                    false => path.relative.clone(),
                });
            }
            _ => coverage::add(&mut report, image),
        }
        if !focus.is_empty() {
            report.narrow(focus);
        }
        if !matches!(destination.format, Format::Csv | Format::Folded | Format::Svg | Format::Lcov)
        {
            source_lines::add(&mut report, image);
        }
        self.write(&report, destination)?;
        destination.tell_of_trouble(&report);
        Ok(Status::of(&report))
    }

    pub fn write(&self, report: &Report, destination: &Destination) -> Result<(), Error> {
        if destination.format == Format::Lcov {
            coverage::check_any(&report.coverage, &report.program)?;
        }
        let short = !report.focus.is_empty() && report.addresses.len() <= UNASKED_LISTING;
        let options = Options { top: self.top.rows(), annotate: self.annotate || short };
        destination.write_with(|out| profile::write(out, report, destination.layout(), options))
    }
}
