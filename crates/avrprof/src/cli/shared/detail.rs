//! How much of a profile the formats for people show.

use avrprof_render::profile::Options;
use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Detail {
    /// The most rows in a table; 0 shows all
    #[arg(long, value_name = "N", default_value_t = Options::default().top)]
    top: usize,

    /// Add the disassembly of what ran, with counts and cycles
    #[arg(long)]
    annotate: bool,
}

impl Detail {
    pub fn options(&self) -> Options {
        Options { top: if self.top == 0 { usize::MAX } else { self.top }, annotate: self.annotate }
    }
}
