//! The values of the configuration that may be a number or a text with a unit.

use std::borrow::Cow;

use avrprof_run::units;
use avrprof_run::units::Span;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};
use toml::Value;

const MILLIONTHS_PER_PERCENT: u64 = 10_000;

/// How much a figure may grow over its baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Absolute(u64),
    Millionths(u64),
    Any,
}

impl Limit {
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

    fn parse(text: &str) -> Result<Self, &'static str> {
        let limit = match text.trim().strip_suffix('%').map(str::trim_end) {
            Some(percent) => units::scaled(percent, MILLIONTHS_PER_PERCENT).map(Self::Millionths),
            None if text.trim().eq_ignore_ascii_case("any") => Some(Self::Any),
            None => units::count(text).ok().map(Self::Absolute),
        };
        limit.ok_or(
            r#"expected a whole number such as 2_500, a percentage such as "0.5%", or "any""#,
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frequency(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Duration(pub Span);

/// Gives each type the reader that the command line has for it, and a schema.
macro_rules! typed_values {
    ($($name:ident: $parse:expr, $examples:tt;)*) => {$(
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let value = Value::deserialize(deserializer)?;
                $parse(&as_typed(&value)).map_err(|error| de::Error::custom(format!("{error}, not {value}")))
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": ["integer", "string"], "minimum": 0, "examples": $examples})
            }
        }
    )*};
}

typed_values! {
    Limit: Limit::parse, [10, "0.5%", "any"];
    Count: |text: &str| units::count(text).map(Count), [2500, "10M"];
    Size: |text: &str| units::size(text).map(Size), [8192, "60k"];
    Frequency: |text: &str| units::frequency(text).map(Frequency), [16000000, "16MHz"];
    Duration: |text: &str| text.parse().map(Duration), [1000000, "250ms"];
}

fn as_typed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        // `1e9` is a float to TOML. A small one may be a percentage, or a thousand as `1.000`.
        Value::Float(number) if *number >= 1e3 => number.to_string(),
        other => other.to_string(),
    }
}
