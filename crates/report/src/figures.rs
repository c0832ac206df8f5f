//! The few figures of a report that are worth comparing, and so worth keeping in a baseline.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DataBytes, Function, Mix, Report, is_zero, unique};

/// What one run, or one call, cost.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Figures {
    /// The cycles that it took.
    pub cycles: u64,
    /// The most stack that it used.
    pub stack_bytes: u32,
    /// The size of its code.
    pub code_bytes: u32,
    /// The size of its tables and variables, in flash and RAM together. avrprof 0.1.0 did not
    /// measure it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data_bytes: Option<u32>,
    /// The instructions that it executed, by class.
    pub mix: Mix,
    /// Each function's share, by name.
    #[serde(deserialize_with = "unique::map")]
    pub functions: BTreeMap<String, Share>,
}

/// One function's figures. Those that are zero are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Share {
    /// How often it was entered.
    #[serde(skip_serializing_if = "is_zero")]
    pub calls: u64,
    /// The cycles of its own instructions.
    #[serde(skip_serializing_if = "is_zero")]
    pub self_cycles: u64,
    /// The same with its callees.
    #[serde(skip_serializing_if = "is_zero")]
    pub total_cycles: u64,
    /// The most stack that it and its callees used.
    #[serde(skip_serializing_if = "is_zero")]
    pub stack_bytes: u64,
    /// Its size.
    #[serde(skip_serializing_if = "is_zero")]
    pub code_bytes: u64,
}

impl From<&Function> for Share {
    fn from(function: &Function) -> Self {
        Self {
            calls: function.calls,
            self_cycles: function.self_cycles,
            total_cycles: function.total_cycles,
            stack_bytes: function.stack_bytes.into(),
            code_bytes: function.code_bytes.into(),
        }
    }
}

impl Figures {
    pub fn of(report: &Report) -> Self {
        let Report { cycles, stack_bytes, code_bytes, mix, .. } = *report;
        let shares =
            report.functions.iter().map(|function| (function.name.clone(), function.into()));
        let data_bytes = report.data_bytes.map(DataBytes::total);
        Self { cycles, stack_bytes, code_bytes, data_bytes, mix, functions: shares.collect() }
    }
}
