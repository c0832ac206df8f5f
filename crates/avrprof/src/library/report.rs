//! A report, with what a test asks of it.

use std::fmt;
use std::ops::Deref;

use avrprof_analysis::call::hex;
use avrprof_render::profile::{Options, render};

use crate::Format;
use crate::model::{self, Stop};

/// What a run showed. It dereferences to [`model::Report`], which has the figures (`cycles`,
/// `stack_bytes`, `functions`, ...), and it displays as the text that the command line prints.
#[derive(Clone, Debug, PartialEq)]
pub struct Report(pub(super) model::Report);

impl Report {
    /// Whether the command line would have ended with status 0: the run came to a good end, and
    /// every check passed.
    pub fn passed(&self) -> bool {
        let ended_well = match self.stop {
            Stop::Exit { code } => code == 0,
            Stop::Limit | Stop::Fault { .. } | Stop::Interrupted => false,
            Stop::Returned | Stop::Sleep | Stop::Halt | Stop::Requested => true,
        };
        ended_well && self.checks_passed()
    }

    /// The bytes of one of a call's buffers after the reported run. Buffers count from 0, in the
    /// order of the arguments.
    pub fn buffer(&self, index: usize) -> Option<Vec<u8>> {
        hex::decode(self.call.as_ref()?.buffers.get(index)?).ok()
    }

    /// What a called function returned, if its type has `N` bytes (1, 2, 4 or 8), little-endian:
    /// `report.returned().map(u16::from_le_bytes)`.
    pub fn returned<const N: usize>(&self) -> Option<[u8; N]> {
        let registers = hex::decode(&self.call.as_ref()?.returned).ok()?;
        // A value ends in r25, but for a single byte, which is in r24.
        let start = registers.len().checked_sub(N.next_multiple_of(2))?;
        registers[start..].first_chunk().copied()
    }

    /// The report as `--format` writes it, without colours.
    pub fn render(&self, format: Format) -> String {
        let rendered = render(self, format, Options::default());
        match format {
            Format::Text => anstream::adapter::strip_str(&rendered).to_string(),
            _ => rendered,
        }
    }
}

impl Deref for Report {
    type Target = model::Report;

    fn deref(&self) -> &model::Report {
        &self.0
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(Format::Text))
    }
}
