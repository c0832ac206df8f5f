//! What passes between the firmware and whoever runs it: output, input, warnings and stops.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use avrprof_isa::{Instruction, WordAddress};

use crate::board::Board;
use crate::stop::{Fault, FaultKind, Stop};

/// With more output than this waiting, the machine stops to have it taken.
const MAX_UNTAKEN_BYTES: usize = 1 << 22;

/// The source of what the firmware receives.
pub trait Line: Send {
    fn receive(&mut self) -> Received;

    /// Blocks until there may be more to receive, or for a moment at most.
    fn wait(&mut self) {}

    /// Is told what the firmware prints. Returns whether it has been waiting for that.
    fn hear(&mut self, _printed: &[u8]) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Received {
    Byte(u8),
    NothingYet,
    /// There is more, which waits for something that the firmware has yet to print.
    Withheld,
    End,
}

impl Line for std::vec::IntoIter<u8> {
    fn receive(&mut self) -> Received {
        self.next().map_or(Received::End, Received::Byte)
    }
}

/// Something that may make a run differ from the chip's, and the instruction that first caused it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub address: WordAddress,
    pub kind: WarningKind,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WarningKind {
    #[error("{0} is not modelled: its registers only hold what is written to them")]
    Unmodelled(&'static str),
    #[error("a USART was given a byte while its buffer was full; the chip would have lost it")]
    TransmitterOverrun,
    #[error(
        "input had to wait for a USART's full buffer; without flow control, the chip would have lost some"
    )]
    ReceiverOverrun,
    #[error(
        "a protected register was written without the key in CCP, so the chip ignores the write"
    )]
    ProtectedWrite,
    #[error("a store to mapped flash changes nothing here, as self-programming is not modelled")]
    FlashStore,
    #[error("SPM does nothing here, as it is outside the boot section")]
    SpmOutsideBoot,
    #[error(
        "a unit was written while the power reduction register has it off, so the chip ignores the write"
    )]
    PoweredOff,
    #[error("the watchdog timed out and reset the chip")]
    WatchdogReset,
    #[error("interrupt vector {0} has no handler, so the program starts again")]
    NoHandler(u8),
    #[error("the firmware waits for ever for {0}")]
    WaitsForEver(&'static str),
    #[error("SLEEP does nothing here, as the sleep enable bit is clear; simavr would sleep")]
    SleepNotEnabled,
    #[error("the instruction set manual leaves the result of `{0}` undefined")]
    UndefinedResult(Instruction),
    #[error("BREAK does nothing here, as on a chip with no debugger attached")]
    Break,
    #[error("avrtest's call {0} is not supported, and does nothing")]
    UnknownCall(u8),
    #[error("avrtest's call 4 with r24 = {0} is not supported, and does nothing")]
    UnknownCounter(u8),
    #[error("region `{0}` ends without having begun")]
    RegionNotOpen(String),
    #[error("there are too many regions; only the first {0} are measured")]
    TooManyRegions(usize),
}

#[derive(Default)]
pub(crate) struct Input {
    /// `None` once it has ended.
    line: Option<Box<dyn Line>>,
    /// The machine last stopped for want of input.
    awaited: bool,
    is_withheld: bool,
    /// The line has just heard what it was waiting for.
    pub is_released: bool,
}

/// The requests for one interrupt. Latencies are cycles from a request to the start of its entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Requests {
    pub taken: u64,
    pub missed: u64,
    pub min_latency: u64,
    pub max_latency: u64,
    /// The cycle of the first request that waited so long.
    pub max_latency_at: u64,
    /// In a profile, for how long a request that is still pending has waited.
    pub waiting: u64,
}

impl Requests {
    pub(crate) fn take(&mut self, latency: u64, cycle: u64) {
        self.taken += 1;
        self.min_latency = if self.taken == 1 { latency } else { self.min_latency.min(latency) };
        if self.taken == 1 || latency > self.max_latency {
            (self.max_latency, self.max_latency_at) = (latency, cycle - latency);
        }
    }
}

impl Input {
    pub fn next(&mut self) -> Option<u8> {
        match self.line.as_mut()?.receive() {
            Received::Byte(byte) => return Some(byte),
            Received::NothingYet => {}
            Received::Withheld => self.is_withheld = true,
            Received::End => self.line = None,
        }
        None
    }

    /// Waits a moment for the line, if the machine last stopped for want of input.
    pub fn wait_if_awaited(&mut self) {
        if let Some(line) = self.line.as_mut().filter(|_| std::mem::take(&mut self.awaited)) {
            line.wait();
        }
    }

    /// Whether more may come with no help from the firmware.
    pub fn is_open(&self) -> bool {
        self.line.is_some() && !self.is_withheld
    }
}

/// Memory that the firmware has declared secret or public.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Classified {
    pub addresses: Range<usize>,
    pub is_secret: bool,
}

#[derive(Default)]
pub struct Host {
    /// The machine stops as soon as the firmware may have printed one of these texts.
    pub stops_at_output: Vec<Vec<u8>>,
    /// Whether a wait that nothing can end lasts until the cycle limit, rather than end the run.
    pub runs_out_clock: bool,
    /// Whether the firmware is in such a wait.
    pub is_stuck: bool,
    pub board: Board,
    /// The firmware's declarations, which are listed only while this holds a list.
    pub classified: Option<Vec<Classified>>,
    /// A hash of all that the firmware has declared public.
    pub published: u64,
    /// By vector.
    pub(crate) requests: BTreeMap<u8, Requests>,
    pub(crate) input: Input,
    pub(crate) error_output: Vec<u8>,
    pub(crate) warnings: Vec<Warning>,
    /// Why the machine is to stop after the instruction in progress.
    pub(crate) stopping: Option<Stop>,
    /// The cycles and the instructions at which the firmware last reset avrtest's counters.
    pub(crate) counter_origins: [u64; 2],
    /// Whether avrtest's start-up code has made the call that it may make only once.
    pub(crate) has_started: bool,
    output: Vec<u8>,
}

impl Host {
    /// What the firmware has printed since this was last called.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    /// The same for what it has printed to standard error.
    pub fn take_error_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.error_output)
    }

    /// Gives the firmware its input. Without a line it has none.
    pub fn connect(&mut self, line: Box<dyn Line>) {
        self.input.line = Some(line);
    }

    /// Whether the firmware has looked for input that is being withheld.
    pub fn has_withheld_input(&self) -> bool {
        self.input.is_withheld
    }

    /// Each kind once, in the order in which they arose.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    pub(crate) fn warn(&mut self, address: WordAddress, kind: WarningKind) {
        if self.warnings.iter().all(|warning| warning.kind != kind) {
            self.warnings.push(Warning { address, kind });
        }
    }

    pub(crate) fn classify(&mut self, classified: Classified, contents: &[u8]) {
        if !classified.is_secret {
            let mut hasher = DefaultHasher::new();
            (self.published, contents).hash(&mut hasher);
            self.published = hasher.finish();
        }
        if let Some(list) = &mut self.classified {
            list.push(classified);
        }
    }

    pub(crate) fn print(&mut self, bytes: &[u8]) {
        self.output.extend_from_slice(bytes);
        let input = &mut self.input;
        if input.line.as_mut().is_some_and(|line| line.hear(bytes)) {
            (input.is_withheld, input.is_released) = (false, true);
        }
        // A text may have begun in the output that has been taken.
        let mut ends = (0..bytes.len()).map(|later| &self.output[..self.output.len() - later]);
        let is_awaited = |output: &[u8]| {
            self.stops_at_output.iter().any(|text| output.ends_with(text) || text.ends_with(output))
        };
        if ends.any(is_awaited) || input.is_released || self.output.len() > MAX_UNTAKEN_BYTES {
            self.stop(Stop::Output);
        }
    }

    /// Ends the run after the instruction in progress. The first fault outranks all else.
    pub(crate) fn stop(&mut self, stop: Stop) {
        match (self.stopping, stop) {
            (Some(Stop::Fault(_)), _) => {}
            (None, _) | (_, Stop::Fault(_)) => self.stopping = Some(stop),
            _ => {}
        }
    }

    pub(crate) fn fault(&mut self, address: WordAddress, kind: FaultKind) {
        self.stop(Stop::Fault(Fault { address, kind }));
    }

    pub(crate) fn await_input(&mut self) {
        self.input.awaited = true;
        self.stop(Stop::AwaitingInput);
    }

    /// Notes that the firmware waits at `address` for something that will never come.
    pub(crate) fn end_wait(&mut self, address: WordAddress, awaited: &'static str, stop: Stop) {
        self.warn(address, WarningKind::WaitsForEver(awaited));
        self.is_stuck = true;
        if !self.runs_out_clock {
            self.stop(stop);
        }
    }
}
