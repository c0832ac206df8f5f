//! Warnings, and the kinds by which a baseline records them and `allow_warnings` accepts them.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Place;

/// Something that the reader of a report should know. It changes no exit status, but the gate
/// fails a case that has a kind of warning that its baseline lacks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Warning {
    /// What sort of thing happened.
    #[serde(default)]
    pub kind: WarningKind,
    /// What happened.
    pub message: String,
    /// Where it first happened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
}

impl Warning {
    /// A warning about no instruction in particular.
    pub fn new(kind: WarningKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), place: None }
    }

    /// The same warning, about the instruction at `place`.
    pub fn at(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.place.iter().try_for_each(|place| write!(f, " (at {place})"))
    }
}

macro_rules! warning_kinds {
    ($($(#[$attribute:meta])* $kind:ident = $name:literal,)*) => {
        /// The sort of a warning. Baselines hold these names, so a name never changes.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        pub enum WarningKind {
            $($(#[$attribute])* #[serde(rename = $name)] $kind,)*
        }

        impl WarningKind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// Its name in JSON and in `allow_warnings`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }
    };
}

warning_kinds! {
    /// The program started again: by the watchdog, by an interrupt that has no handler, or by a
    /// jump to address 0.
    Reset = "reset",
    /// The run ended before it reached `--stop-on` or `--stop-at`.
    MissedStop = "missed-stop",
    /// A pass through a region began and never ended.
    OpenRegion = "open-region",
    /// A region ended without having begun.
    UnopenedRegion = "unopened-region",
    /// The firmware has more regions than are measured.
    TooManyRegions = "too-many-regions",
    /// The firmware waits for something that will never come.
    EndlessWait = "endless-wait",
    /// The firmware uses hardware, or a call of avrtest, that is not simulated.
    NotModelled = "not-modelled",
    /// A USART was given a byte, to send or to receive, that the chip would have lost.
    Overrun = "overrun",
    /// The chip ignores a write to a protected register, since CCP was not written before it.
    ProtectedWrite = "protected-write",
    /// The chip ignores an `SPM` outside the boot section, or a write to a unit that is switched off.
    IgnoredWrite = "ignored-write",
    /// Serial input waited for a text that never came, or a signal of the stimulus drives nothing.
    UnusedInput = "unused-input",
    /// `SLEEP` ran while sleeping was not enabled.
    SleepDisabled = "sleep-disabled",
    /// The file seems to have been built for another part.
    WrongPart = "wrong-part",
    /// The symbols are those of other code.
    WrongSymbols = "wrong-symbols",
    /// The report leaves out some detail, since there was too much of it.
    Truncated = "truncated",
    /// The type that the reference function returns had to be guessed.
    GuessedReturnType = "guessed-return-type",
    /// The arguments do not fit the function's prototype.
    WrongArguments = "wrong-arguments",
    /// The start-up code did not give static data its initial values.
    UninitializedData = "uninitialized-data",
    /// The function never wrote one of its `out:` buffers.
    UnwrittenOutput = "unwritten-output",
    /// The result is wrong for an operand above the modulus.
    AboveModulus = "above-modulus",
    /// The function does not give its callers their interrupt flag back.
    InterruptFlag = "interrupt-flag",
    /// The function stores through a pointer into the registers or the I/O space.
    IoStore = "io-store",
    /// An instruction has operands for which the manual leaves the result undefined.
    UndefinedOperands = "undefined-operands",
    /// Something that was to be checked could not be.
    NotChecked = "not-checked",
    /// Any other warning of the check `result`.
    Result = "result",
    /// Any other warning of the check `abi`.
    Abi = "abi",
    /// Any other warning of the check `memory`.
    Memory = "memory",
    /// Any other warning of the check `constant-time`.
    ConstantTime = "constant-time",
    /// The report is from avrprof 0.1.0, which gave no kinds, or has a kind from a later release.
    #[default]
    #[serde(other)]
    Other = "other",
}

impl WarningKind {
    /// The kind that has this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }
}
