//! The figures that can be gated, and how much each may grow.

use std::fmt;
use std::str::FromStr;

use avrprof_report::figures::Figures;
use avrprof_run::option_value;
use avrprof_run::units::{self, UnitError};
use schemars::JsonSchema;
use serde::Deserialize;

const MILLIONTHS_PER_PERCENT: u64 = 10_000;

/// A value for any of the figures.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "{T}s")]
pub struct Metrics<T> {
    pub cycles: Option<T>,
    pub stack_bytes: Option<T>,
    pub code_bytes: Option<T>,
    /// The tables and variables that the code uses, in flash and RAM together.
    pub data_bytes: Option<T>,
    /// The instructions of each class. A class is gated only if it is named.
    pub mix: Option<Classes<T>>,
    /// What the class `other` is made of. Like those below, these are gated only if they are named.
    pub other: Option<Others<T>>,
    /// The longest latency of the case's interrupt.
    pub latency: Option<T>,
    /// The events that the case's interrupt missed.
    pub missed: Option<T>,
    /// The longest span with interrupts off.
    pub interrupts_off: Option<T>,
    /// The cycles of the whole run that do not pass asleep.
    pub awake_cycles: Option<T>,
    /// The most RAM in use at once: static data, heap and stack.
    pub ram_bytes: Option<T>,
}

/// A value for any part of the class `other`.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "{T}ByKind")]
pub struct Others<T> {
    branch: Option<T>,
    call: Option<T>,
    arithmetic: Option<T>,
    logic: Option<T>,
    r#move: Option<T>,
    io: Option<T>,
    rest: Option<T>,
}

/// A value for any of the classes of instruction.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "{T}ByClass")]
pub struct Classes<T> {
    load: Option<T>,
    store: Option<T>,
    mul: Option<T>,
    add: Option<T>,
    movw: Option<T>,
    stack: Option<T>,
    other: Option<T>,
}

impl<T: Copy> Metrics<T> {
    /// The value for the figure that a report calls `name`. One that has a floor has none.
    pub fn get(&self, name: &str) -> Option<T> {
        match name {
            "cycles" => self.cycles,
            "stack_bytes" => self.stack_bytes,
            "code_bytes" => self.code_bytes,
            "data_bytes" => self.data_bytes,
            "mix.load" => self.mix?.load,
            "mix.store" => self.mix?.store,
            "mix.mul" => self.mix?.mul,
            "mix.add" => self.mix?.add,
            "mix.movw" => self.mix?.movw,
            "mix.stack" => self.mix?.stack,
            "mix.other" => self.mix?.other,
            "other.branch" => self.other?.branch,
            "other.call" => self.other?.call,
            "other.arithmetic" => self.other?.arithmetic,
            "other.logic" => self.other?.logic,
            "other.move" => self.other?.r#move,
            "other.io" => self.other?.io,
            "other.rest" => self.other?.rest,
            "latency" => self.latency,
            "missed" => self.missed,
            "interrupts_off" => self.interrupts_off,
            "awake_cycles" => self.awake_cycles,
            "ram_bytes" => self.ram_bytes,
            _ => None,
        }
    }
}

/// Each figure's key in the configuration, with its value, in the order of a report.
pub(crate) fn values(figures: &Figures) -> Vec<(String, u64)> {
    let mut values = vec![
        ("cycles".into(), figures.cycles),
        ("stack_bytes".into(), figures.stack_bytes.into()),
        ("code_bytes".into(), figures.code_bytes.into()),
    ];
    values.extend(figures.mix.entries().map(|(class, count)| (format!("mix.{class}"), count)));
    values.extend(figures.data_bytes.map(|bytes| ("data_bytes".into(), bytes.into())));
    values
}

/// A floor on coverage, in whole percent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Percent(pub u64);

impl FromStr for Percent {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        let percent =
            text.trim().trim_end_matches('%').trim_end().parse().ok().filter(|&it| it <= 100);
        percent.map(Self).ok_or(UnitError(r#"a whole percentage, such as 80 or "80%""#))
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.0)
    }
}

option_value!(number Percent, "examples": [80, "80%"]);

/// How much a figure may grow over its baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Absolute(u64),
    Millionths(u64),
    Any,
}

impl Limit {
    /// What holds where the configuration names no limit.
    pub const DEFAULTS: Metrics<Self> = {
        let none = Some(Self::Absolute(0));
        Metrics {
            cycles: none,
            stack_bytes: none,
            code_bytes: none,
            data_bytes: none,
            mix: None,
            other: None,
            latency: None,
            missed: None,
            interrupts_off: None,
            awake_cycles: None,
            ram_bytes: None,
        }
    };

    /// The most that is allowed of a figure whose baseline is `base`.
    pub fn most(self, base: u64) -> Option<u64> {
        let growth = match self {
            Self::Absolute(growth) => growth,
            Self::Millionths(share) => {
                (u128::from(base) * u128::from(share) / 1_000_000).try_into().unwrap_or(u64::MAX)
            }
            Self::Any => return None,
        };
        Some(base.saturating_add(growth))
    }
}

impl FromStr for Limit {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        let limit = match text.trim().strip_suffix('%').map(str::trim_end) {
            Some(percent) => units::scaled(percent, MILLIONTHS_PER_PERCENT).map(Self::Millionths),
            None if text.trim().eq_ignore_ascii_case("any") => Some(Self::Any),
            None => units::count(text).ok().map(Self::Absolute),
        };
        limit.ok_or(UnitError(
            r#"a whole number such as 2_500, a percentage such as "0.5%", or "any""#,
        ))
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Absolute(growth) => write!(f, "{growth}"),
            Self::Millionths(share) => {
                write!(f, "{}%", share as f64 / MILLIONTHS_PER_PERCENT as f64)
            }
            Self::Any => f.write_str("any"),
        }
    }
}

option_value!(number Limit, "examples": [10, "0.5%", "any"]);
