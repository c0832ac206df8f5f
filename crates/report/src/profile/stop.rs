//! How a run ended, and where.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Why a run ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "reason", rename_all = "lowercase")]
pub enum Stop {
    /// The called function returned.
    #[default]
    Returned,
    /// The firmware exited.
    Exit {
        /// The status that it gave.
        code: i32,
    },
    /// The firmware went to sleep, and nothing can wake it.
    Sleep,
    /// The firmware entered a loop that nothing can end.
    Halt,
    /// The user's condition for stopping was met.
    Requested,
    /// The firmware printed a text of `--fail-on`, or reached a symbol of `--fail-at`.
    Failed,
    /// The user pressed Ctrl-C.
    Interrupted,
    /// The cycle limit was reached.
    Limit,
    /// The firmware did something that no correct program does.
    Fault {
        /// What happened.
        message: String,
        /// The instruction at fault.
        address: u32,
    },
}

/// An instruction, by address and by function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    /// The instruction's address.
    pub address: u32,
    /// The function that holds it.
    pub function: String,
    /// Bytes from the start of that function.
    pub offset: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            0 => f.write_str(&self.function),
            offset => write!(f, "{}+{offset:#x}", self.function),
        }
    }
}
