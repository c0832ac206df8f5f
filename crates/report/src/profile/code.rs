//! Figures by function, by instruction and by loop, and the source lines behind them.

use std::collections::BTreeMap;

use avrprof_isa::{ByteAddress, Features, Instruction, decode_with};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Mix, Name, Words};

/// For a count that JSON leaves out while it is zero.
pub(crate) fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// One function's share of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Function {
    /// Demangled, and unique within the report.
    pub name: String,
    /// Its first instruction.
    #[serde(default)]
    pub address: u32,
    /// Whether it ran as an interrupt handler.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interrupt: bool,
    /// How often it was entered.
    pub calls: u64,
    /// How many of those calls the end of the run cut short. A recursion counts once.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unfinished_calls: u64,
    /// The cycles of its own instructions.
    pub self_cycles: u64,
    /// The same with its callees. Recursion counts once.
    pub total_cycles: u64,
    /// The fastest call, callees included.
    pub min_cycles: u64,
    /// The slowest call, callees included.
    pub max_cycles: u64,
    /// The most stack that it and its callees used, without its own return address.
    pub stack_bytes: u32,
    /// The symbol's size, or for size 0 the distance to the next function.
    pub code_bytes: u32,
    /// Its own instructions executed, by class.
    pub mix: Mix,
}

/// One instruction that ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Address {
    /// Where it is.
    pub address: u32,
    /// How often it ran.
    pub count: u64,
    /// The cycles of all those times.
    pub cycles: u64,
    /// For a branch or a skip, how often it was taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub taken: Option<u64>,
    /// Its machine code: one word or two.
    #[serde(default)]
    #[schemars(with = "Vec<u16>")]
    pub words: Words,
    /// Whether those words are the short `LDS` or `STS` of AVRrc. Other cores read them otherwise.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reduced_core: bool,
    /// Where a branch, jump or call leads, if it gets there round the end of flash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wraps_to: Option<u32>,
    /// The function whose `self_cycles` include it.
    #[serde(default)]
    #[schemars(with = "String")]
    pub function: Name,
    /// The line that it was compiled from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLine>,
}

impl Address {
    /// What `words` decode to.
    pub fn instruction(&self) -> Option<Instruction> {
        let next = self.words.get(1).copied().unwrap_or(0);
        let own = if self.reduced_core { Features::REDUCED } else { Features::empty() };
        decode_with(*self.words.first()?, next, own.recognized())
    }

    /// The instruction with its count, as [`OtherMix::of`](super::OtherMix::of) takes them.
    pub fn executions(&self) -> Option<(Instruction, u64)> {
        Some((self.instruction()?, self.count))
    }

    /// Where a direct branch, jump or call leads.
    pub fn target(&self) -> Option<u32> {
        let unwrapped = self.instruction()?.target(ByteAddress(self.address).word())?;
        Some(self.wraps_to.unwrap_or(unwrapped.byte().0))
    }
}

/// A stretch of code that a backward branch or jump repeated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Loop {
    /// The function that holds it.
    #[schemars(with = "String")]
    pub function: Name,
    /// The target of the backward branch.
    pub start: u32,
    /// The last instruction that branches back to `start`.
    pub end: u32,
    /// How often the instruction at `start` ran.
    pub iterations: u64,
    /// The cycles of the instructions from `start` through `end`, without callees.
    pub cycles: u64,
}

/// A line of source code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourceLine {
    /// An index into the report's `sources`.
    pub file: u32,
    /// The line's number, from 1.
    pub line: u32,
    /// The inlined functions that the line is in, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<String>")]
    pub inlined: Vec<Name>,
}

/// A source file, with those of its lines that ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourceFile {
    /// Relative to the folder of the compilation.
    pub path: String,
    /// The text by line number. Empty if the file could not be read.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lines: BTreeMap<u32, String>,
}
