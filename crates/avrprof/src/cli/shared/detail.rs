//! How much of a profile is shown.

use avrprof_analysis::report::Report;
use avrprof_analysis::source;
use avrprof_image::Image;
use avrprof_render::Format;
use avrprof_render::profile::{Options, render};
use clap::Args;

use super::Failure;
use super::output::Destination;

/// `--function` lists this many instructions without `--annotate`. More would bury the figures.
const UNASKED_LISTING: usize = 200;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Detail {
    /// Add the disassembly of the hottest functions, with counts, loops and source lines
    #[arg(long)]
    annotate: bool,

    /// Show this many functions, and other tables in proportion; 0 shows all
    #[arg(long, value_name = "N", default_value_t = Options::default().top)]
    top: usize,
}

impl Detail {
    /// Writes the report of a run of `image`, with source lines if the format shows them.
    pub fn write_run(
        &self,
        report: &mut Report,
        image: &Image,
        destination: &Destination,
    ) -> Result<(), Failure> {
        if !matches!(destination.format, Format::Csv | Format::Folded | Format::Svg) {
            source::annotate(report, image);
        }
        self.write(report, destination)?;
        destination.tell_of_trouble(report);
        Ok(())
    }

    pub fn top(&self) -> usize {
        if self.top == 0 { usize::MAX } else { self.top }
    }

    pub fn write(&self, report: &Report, destination: &Destination) -> Result<(), Failure> {
        let short = !report.focus.is_empty() && report.addresses.len() <= UNASKED_LISTING;
        let options = Options { top: self.top(), annotate: self.annotate || short };
        destination.write(&render(report, destination.format, options))
    }
}
