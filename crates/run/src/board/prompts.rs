//! Holds serial input back until the firmware asks for it.

use avrprof_sim::{Line, Received};

use crate::search::Search;

/// A line ends in LF, in CR, or in both. The search for the next prompt starts as the first of
/// those is sent, so neither the echo of a line nor an earlier prompt can release the next.
pub(super) struct Prompted {
    line: Box<dyn Line>,
    /// What the next byte waits for.
    awaited: Option<Search>,
    /// What each later line will wait for.
    between_lines: Option<Search>,
    /// A byte that has been taken from `line` and not yet sent.
    held: Option<u8>,
    follows_return: bool,
}

impl Prompted {
    pub fn new(line: Box<dyn Line>, first: Option<Search>, between_lines: Option<Search>) -> Self {
        Self { line, awaited: first, between_lines, held: None, follows_return: false }
    }
}

impl Line for Prompted {
    fn receive(&mut self) -> Received {
        let byte = match self.held.take().map_or_else(|| self.line.receive(), Received::Byte) {
            Received::Byte(byte) => byte,
            other => return other,
        };
        let completes_ending = self.follows_return && byte == b'\n';
        if self.awaited.is_some() && !completes_ending {
            self.held = Some(byte);
            return Received::Withheld;
        }
        if matches!(byte, b'\r' | b'\n') && !completes_ending {
            self.awaited.clone_from(&self.between_lines);
        }
        self.follows_return = byte == b'\r';
        Received::Byte(byte)
    }

    fn wait(&mut self) {
        self.line.wait();
    }

    fn hear(&mut self, printed: &[u8]) -> bool {
        let has_come = |search: &mut Search| {
            search.hear(0, printed);
            search.found
        };
        self.awaited.take_if(has_come).is_some()
    }
}
