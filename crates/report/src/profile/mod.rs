//! The report of `profile` and `call`: the one model that every format renders.
//!
//! Addresses are byte addresses in flash. Functions are referred to by name, and no two functions
//! of a report share one. A report holds no time of day, absolute path or host speed, so the same
//! input gives the same bytes.

mod call;
mod code;
mod compact;
mod coverage;
mod firmware;
mod mix;
mod stop;
mod tree;
mod warning;

use std::collections::BTreeMap;

pub use call::*;
pub use code::*;
pub use compact::*;
pub use coverage::*;
pub use firmware::*;
pub use mix::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use stop::*;
pub use tree::*;
pub use warning::*;

use crate::{FORMAT, ReportKind};

/// Where the cycles of one run, or of one call, went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The version of this format.
    pub format: u32,
    /// The command that made it. Reports of avrprof 0.1.0 do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<ReportKind>,
    /// The part, in lower case.
    pub mcu: String,
    /// The name of the file that ran, without its folder.
    #[serde(default)]
    pub program: String,
    /// The clock in hertz, which turns cycles into time; 0 if unknown.
    #[serde(default)]
    pub frequency: u64,
    /// How the simulated part differs from a real one: enlarged memory, an extension.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// What may make the figures differ from the chip's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    /// Why the run ended.
    pub stop: Stop,
    /// Each of the user's conditions that the run did not meet, such as a text that never came.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<String>,
    /// The calls under way when the run ended, innermost first. Given for a fault, a limit or a
    /// failure.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub backtrace: Vec<Place>,
    /// All cycles, those asleep included.
    pub cycles: u64,
    /// The cycles spent asleep.
    pub sleep_cycles: u64,
    /// The cycles of the oscillator, if the firmware divided it so that they are more than `cycles`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub oscillator_cycles: Option<u64>,
    /// The instructions executed.
    pub instructions: u64,
    /// The most stack in use at once.
    pub stack_bytes: u32,
    /// For `profile` the flash image; for `call` the function and all that it can reach or did run.
    pub code_bytes: u32,
    /// The tables and variables that this code uses. Reports of avrprof 0.1.0 do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data_bytes: Option<DataBytes>,
    /// The instructions executed, by class.
    pub mix: Mix,
    /// What `mix.other` is made of. Reports of avrprof 0.1.0 do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub other: Option<OtherMix>,
    /// For a program, its use of memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<Memory>,
    /// For a program, its interrupts in the order of their vectors.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interrupts: Option<Vec<Interrupt>>,
    /// For a program that enabled interrupts, the longest that it then held them back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interrupts_off: Option<InterruptsOff>,
    /// For a program, its tasks in the order in which they started.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<Task>,
    /// For `call`, the figures without the frame that the calling convention forces.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Body>,
    /// The instructions executed, by mnemonic as avr-objdump spells it.
    pub mnemonics: BTreeMap<String, Executions>,
    /// The loads and stores executed, by addressing mode: `ld X+`, `std Y+q`, `lds`, `push`.
    #[serde(default)]
    pub addressing: BTreeMap<String, Executions>,
    /// The functions of `--function`, to which `functions`, `addresses` and `loops` are narrowed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub focus: Vec<String>,
    /// With `--bounds`, what no run can exceed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bounds: Option<Box<crate::bound::Bounds>>,
    /// The functions that ran, most self cycles first.
    pub functions: Vec<Function>,
    /// The instructions that ran, in order of address.
    pub addresses: Vec<Address>,
    /// The loops that repeated, most cycles first.
    #[serde(default)]
    pub loops: Vec<Loop>,
    /// Who called whom.
    #[serde(default)]
    pub edges: Vec<Edge>,
    /// Cycles by chain of calls.
    #[serde(default)]
    pub call_tree: CallTree,
    /// The chain of calls that reached `stack_bytes`, outermost first. A function's recursive
    /// calls are one entry.
    #[serde(default)]
    pub deepest_stack: Vec<StackFrame>,
    /// The regions that the firmware marked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<Region>,
    /// The source files that `addresses` refer to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<SourceFile>,
    /// For firmware that has a line table, the coverage of each source file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub coverage: Vec<CoveredFile>,
    /// For `call`, the runs and the buffers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<Call>,
    /// With `--sweep`, the figures at each value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sweep: Vec<SweepPoint>,
    /// The cycles per byte and the fixed cost that the sweep shows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sweep_fit: Option<SweepFit>,
    /// For `call`, the checks that ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checks: Option<Vec<Check>>,
}

impl Report {
    /// An empty report in the current format.
    pub fn new(mcu: &str) -> Self {
        Self {
            format: FORMAT,
            kind: Some(ReportKind::Profile),
            mcu: mcu.to_owned(),
            ..Self::default()
        }
    }

    /// The time that the run took, in cycles of `frequency`.
    pub fn elapsed(&self) -> u64 {
        self.oscillator_cycles.unwrap_or(self.cycles)
    }

    /// The figures of the function called `name`, or of that interrupt's handler, if it ran.
    pub fn function(&self, name: &str) -> Option<&Function> {
        let named = |name: &str| self.functions.iter().find(|function| function.name == name);
        named(name).or_else(|| named(&self.interrupt(name)?.function))
    }

    /// The interrupt called `name`, which may end in `_vect`, if it was requested.
    pub fn interrupt(&self, name: &str) -> Option<&Interrupt> {
        let name = name.strip_suffix("_vect").unwrap_or(name);
        self.interrupts.iter().flatten().find(|it| it.name.eq_ignore_ascii_case(name))
    }

    /// The figures of the function that starts at `address`, or else ran the instruction there.
    pub fn function_at(&self, address: u32) -> Option<&Function> {
        let starting = self.functions.iter().find(|function| function.address == address);
        starting.or_else(|| self.function(&self.address(address)?.function))
    }

    /// The figures of the instruction at `address`, if it ran.
    pub fn address(&self, address: u32) -> Option<&Address> {
        Some(
            &self.addresses
                [self.addresses.binary_search_by_key(&address, |ran| ran.address).ok()?],
        )
    }

    /// Whether every check that ran passed.
    pub fn checks_passed(&self) -> bool {
        self.checks.iter().flatten().all(|check| check.passed)
    }

    /// Whether the run came to a good end, met the user's conditions and passed every check.
    pub fn passed(&self) -> bool {
        let ended_well = match self.stop {
            Stop::Exit { code } => code == 0,
            Stop::Limit | Stop::Fault { .. } | Stop::Interrupted | Stop::Failed => false,
            Stop::Returned | Stop::Sleep | Stop::Halt | Stop::Requested => true,
        };
        ended_well && self.failures.is_empty() && self.checks_passed()
    }

    /// Keeps only the named functions and their code. No top-level figure changes.
    pub fn narrow(&mut self, names: &[String]) {
        self.functions.retain(|function| names.contains(&function.name));
        let is_named = |function: &Name| names.iter().any(|name| function == name);
        self.addresses.retain(|address| is_named(&address.function));
        self.loops.retain(|found| is_named(&found.function));
        self.focus = names.to_vec();
    }
}

/// The size of tables and variables, by where they lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DataBytes {
    /// Tables that are read from flash.
    pub flash: u32,
    /// Static data. The initial values that start-up code copies there are not counted again.
    pub ram: u32,
}

impl DataBytes {
    /// Both together.
    pub fn total(self) -> u32 {
        self.flash.saturating_add(self.ram)
    }
}

/// A function's figures less its frame, which is how papers count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Body {
    /// Cycles, callees included.
    pub cycles: u64,
    /// Stack, without the frame's pushes.
    pub stack_bytes: u32,
    /// Code, without the frame's instructions.
    pub code_bytes: u32,
    /// The instructions executed, by class.
    pub mix: Mix,
}

/// A stretch of a run between two of the firmware's markers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Region {
    /// The name that the firmware gave it.
    pub name: String,
    /// How often it ran to its end.
    pub count: u64,
    /// The cycles of all those passes.
    pub total_cycles: u64,
    /// The fastest pass.
    pub min_cycles: u64,
    /// The slowest pass.
    pub max_cycles: u64,
    /// How long a pass had lasted that was still open when the run ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub open_cycles: Option<u64>,
}
