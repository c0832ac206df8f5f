//! The parts of a report that a test can read as fields.

use avrprof_report as model;

/// Instructions executed, in the classes by which papers count them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mix {
    /// LD, LDD, LDS, LPM and ELPM.
    pub load: u64,
    /// ST, STD and STS.
    pub store: u64,
    /// MUL, MULS, MULSU, FMUL, FMULS and FMULSU.
    pub mul: u64,
    /// ADD and ADC.
    pub add: u64,
    /// MOVW.
    pub movw: u64,
    /// PUSH and POP.
    pub stack: u64,
    /// All the rest.
    pub other: u64,
}

/// A call's figures less the frame that the calling convention forces, which is how papers count.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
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

/// The size of tables and variables, by where they lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DataBytes {
    /// Tables that are read from flash.
    pub flash: u32,
    /// Static data.
    pub ram: u32,
}

/// One function's share of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// How often it was entered.
    pub calls: u64,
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
    /// Its own size.
    pub code_bytes: u32,
    /// Its own instructions executed, by class.
    pub mix: Mix,
}

/// One interrupt's share of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interrupt {
    /// How often it was taken.
    pub count: u64,
    /// How often its event came while its flag was still set.
    pub missed: u64,
    /// The fewest cycles from its flag being set to the start of its entry.
    pub min_latency: u64,
    /// The most.
    pub max_latency: u64,
    /// The cycles of all its entries, without the handlers that it let in.
    pub total_cycles: u64,
    /// The fastest entry.
    pub min_cycles: u64,
    /// The slowest entry.
    pub max_cycles: u64,
}

/// One of the firmware's stacks. Its figures include the handlers that ran on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Task {
    /// The cycles that it ran.
    pub cycles: u64,
    /// The most of its stack that was in use.
    pub stack_bytes: u32,
}

/// A program's use of RAM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// `.data`, `.bss` and `.noinit`.
    pub static_bytes: u32,
    /// The largest that the heap has been.
    pub heap_bytes: u32,
    /// The fewest bytes that lay between the stack and the heap, or else the static data.
    pub min_free_bytes: u32,
}

impl Interrupt {
    pub(super) fn of(interrupt: &model::Interrupt) -> Self {
        let model::Interrupt {
            count,
            missed,
            min_latency,
            max_latency,
            total_cycles,
            min_cycles,
            max_cycles,
            ..
        } = *interrupt;
        Self { count, missed, min_latency, max_latency, total_cycles, min_cycles, max_cycles }
    }
}

impl Mix {
    pub(super) fn of(mix: model::Mix) -> Self {
        let model::Mix { load, store, mul, add, movw, stack, other } = mix;
        Self { load, store, mul, add, movw, stack, other }
    }
}

impl DataBytes {
    pub(super) fn of(model::DataBytes { flash, ram }: model::DataBytes) -> Self {
        Self { flash, ram }
    }
}

impl Body {
    pub(super) fn of(body: model::Body) -> Self {
        let model::Body { cycles, stack_bytes, code_bytes, mix } = body;
        Self { cycles, stack_bytes, code_bytes, mix: Mix::of(mix) }
    }
}

impl Function {
    pub(super) fn of(function: &model::Function) -> Self {
        Self {
            calls: function.calls,
            self_cycles: function.self_cycles,
            total_cycles: function.total_cycles,
            min_cycles: function.min_cycles,
            max_cycles: function.max_cycles,
            stack_bytes: function.stack_bytes,
            code_bytes: function.code_bytes,
            mix: Mix::of(function.mix),
        }
    }
}
