//! Values as people type them: `2_500`, `1e9`, `60k`, `16MHz`, `1.5 s`.

use std::fmt;
use std::str::FromStr;

use crate::option_value;

const NANOSECONDS_PER_SECOND: u64 = 1_000_000_000;

/// Each unit's spellings in lower case, and what it multiplies by.
type Units = [(&'static [&'static str], u64)];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {0}")]
pub struct UnitError(pub &'static str);

/// A count, of cycles or of runs. Here `k` is 1000.
pub fn count(text: &str) -> Result<u64, UnitError> {
    let units: &Units = &[(&[""], 1), (&["k"], 1000), (&["m"], 1_000_000), (&["g"], 1_000_000_000)];
    quantity(text, units).ok_or(UnitError("a whole number, such as 2500, 2_500, 1e9 or 10M"))
}

/// A size in bytes. Here `k` is 1024.
pub fn size(text: &str) -> Result<u32, UnitError> {
    let units: &Units =
        &[(&["", "b"], 1), (&["k", "kb", "kib"], 1 << 10), (&["m", "mb", "mib"], 1 << 20)];
    let bytes = quantity(text, units).and_then(|bytes| bytes.try_into().ok());
    bytes.ok_or(UnitError("a size, such as 8192, 60k or 4M"))
}

/// A frequency in hertz.
pub fn frequency(text: &str) -> Result<u64, UnitError> {
    let units: &Units = &[
        // `L` and `UL` come along when F_CPU is copied from a Makefile.
        (&["", "hz", "l", "ul"], 1),
        (&["k", "khz"], 1000),
        (&["m", "mhz"], 1_000_000),
        (&["g", "ghz"], 1_000_000_000),
    ];
    let hertz = quantity(text, units).filter(|hertz| (1..=u32::MAX.into()).contains(hertz));
    hertz.ok_or(UnitError("a frequency, such as 16000000, 16MHz or 7.3728MHz"))
}

/// A voltage in microvolts. It needs its unit.
pub fn voltage(text: &str) -> Option<u32> {
    quantity(text, &[(&["v"], 1_000_000), (&["mv"], 1000)])?.try_into().ok()
}

/// Declares the value of an option that is a number with a reader such as [`count`].
#[macro_export]
macro_rules! numbers {
    ($($(#[$doc:meta])* $name:ident($number:ty) = $read:ident, $examples:tt;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $number);

        impl std::str::FromStr for $name {
            type Err = $crate::units::UnitError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $read(text).map(Self)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }

        $crate::option_value!(number $name, "examples": $examples);
    )*};
}

numbers! {
    /// A [`count`].
    Count(u64) = count, [2500, "10M"];
    /// A [`size`].
    Size(u32) = size, [8192, "60k"];
    /// A [`frequency`].
    Frequency(u64) = frequency, [16000000, "16MHz"];
}

/// What firmware may print, as the user typed it. It is not empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Text(String);

impl Text {
    pub fn bytes(&self) -> Vec<u8> {
        bytes(&self.0)
    }
}

impl FromStr for Text {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        (!text.is_empty()).then(|| Self(text.into())).ok_or(UnitError("a text that is not empty"))
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

option_value!(text Text, "minLength": 1);

/// The bytes of `text`, in which `\n`, `\r`, `\t`, `\\` and `\x04` each stand for one.
fn bytes(text: &str) -> Vec<u8> {
    let digit = |digit: &u8| char::from(*digit).to_digit(16).map(|value| value as u8);
    let mut bytes = Vec::new();
    let mut rest = text.as_bytes();
    loop {
        let (byte, length) = match rest {
            [] => return bytes,
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', b'x', high, low, ..]
                if let (Some(high), Some(low)) = (digit(high), digit(low)) =>
            {
                (high << 4 | low, 4)
            }
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// A length of simulated time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Span {
    Cycles(u64),
    Nanoseconds(u64),
}

impl Span {
    /// The cycles that fit in this span on a clock of `hertz`.
    pub fn whole_cycles(self, hertz: u64) -> u64 {
        match self {
            Self::Cycles(cycles) => cycles,
            Self::Nanoseconds(time) => {
                let cycles =
                    u128::from(time) * u128::from(hertz) / u128::from(NANOSECONDS_PER_SECOND);
                cycles.try_into().unwrap_or(u64::MAX)
            }
        }
    }

    /// The cycles that cover this span on a clock of `hertz`.
    pub fn cycles(self, hertz: u64) -> u64 {
        match self {
            Self::Cycles(cycles) => cycles,
            Self::Nanoseconds(time) => (u128::from(time) * u128::from(hertz))
                .div_ceil(NANOSECONDS_PER_SECOND.into())
                .try_into()
                .unwrap_or(u64::MAX),
        }
    }
}

impl FromStr for Span {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        let units: &Units = &[
            (&["ns"], 1),
            (&["us", "µs", "μs"], 1000),
            (&["ms"], 1_000_000),
            (&["s", "sec"], NANOSECONDS_PER_SECOND),
            (&["min"], 60 * NANOSECONDS_PER_SECOND),
            (&["h"], 3600 * NANOSECONDS_PER_SECOND),
        ];
        // `5m` could be five minutes or five million cycles.
        let cycles = count(text).ok().filter(|_| !text.trim_end().ends_with('m'));
        let time = || quantity(text, units).map(Self::Nanoseconds);
        let span = cycles.map(Self::Cycles).or_else(time);
        span.ok_or(UnitError("cycles or a time, such as 1000000, 5M, 250ms, 1.5s or 5min"))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cycles(cycles) => write!(f, "{cycles}"),
            Self::Nanoseconds(time) => {
                let units = [(NANOSECONDS_PER_SECOND, "s"), (1_000_000, "ms"), (1000, "us")];
                let whole = units.into_iter().find(|&(size, _)| time.is_multiple_of(size));
                let (size, unit) = whole.unwrap_or((1, "ns"));
                write!(f, "{}{unit}", time / size)
            }
        }
    }
}

option_value!(number Span, "examples": [1000000, "250ms"]);

/// How long to wait, by the clock on the wall.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Timeout(pub std::time::Duration);

impl FromStr for Timeout {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        let units: &Units = &[
            (&["ms"], 1),
            (&["", "s", "sec"], 1000),
            (&["m", "min"], 60_000),
            (&["h"], 3_600_000),
        ];
        let time =
            quantity(text, units).filter(|&time| time > 0).map(std::time::Duration::from_millis);
        time.map(Self).ok_or(UnitError("a time above zero, such as 500ms, 60s or 5min"))
    }
}

impl fmt::Display for Timeout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}s", self.0.as_secs_f64())
    }
}

option_value!(number Timeout, "examples": [60, "5min"]);

fn quantity(text: &str, units: &Units) -> Option<u64> {
    let text = text.trim().to_lowercase();
    if let Some(digits) = text.strip_prefix("0x") {
        let takes_bare_numbers = units.iter().any(|(spellings, _)| spellings.contains(&""));
        return u64::from_str_radix(&digits.replace('_', ""), 16)
            .ok()
            .filter(|_| takes_bare_numbers);
    }
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let &(_, scale) = units.iter().find(|(spellings, _)| spellings.contains(&unit))?;
    scaled(number.trim_end(), scale)
}

/// The decimal `number` times `scale`, exactly, if that is a whole number.
pub fn scaled(number: &str, scale: u64) -> Option<u64> {
    let (mantissa, exponent) = number.split_once('e').unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    // In much of the world `1.000` is a thousand.
    if scale == 1 && !fraction.is_empty() && mantissa == number {
        return None;
    }
    let fraction = fraction.replace('_', "");
    let digits = whole.replace('_', "") + &fraction;
    if !digits.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let value = digits.parse::<u128>().ok()?.checked_mul(scale.into())?;
    let value = value.checked_mul(10u128.checked_pow(exponent.parse().ok()?)?)?;
    let divisor = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    value.is_multiple_of(divisor).then(|| (value / divisor).try_into().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_people_type_them() {
        for text in ["2500", "2_500", "2.5k", "2.5e3", "25E2", " 0x9C4 "] {
            assert_eq!(count(text), Ok(2500), "{text}");
        }
        for text in ["61440", "60k", "60K", "60 KiB", "0xf000"] {
            assert_eq!(size(text), Ok(61_440), "{text}");
        }
        for text in ["7372800", "7.3728MHz", "7372.8 kHz", "7.3728m", "7372800UL"] {
            assert_eq!(frequency(text), Ok(7_372_800), "{text}");
        }
    }

    #[test]
    fn doubtful_numbers_are_refused() {
        for text in ["", "k", "-1", "1,000", "1.000", "1.5", "1 000", "1e99", "2x", "1e-3", "."] {
            assert!(count(text).is_err(), "{text}");
        }
        assert!(size("4096M").is_err() && frequency("0Hz").is_err());
        assert!("5m".parse::<Span>().is_err());
    }

    #[test]
    fn escapes_stand_for_bytes() {
        assert_eq!(bytes(r"ok\r\n\x04\\n\q\xZ"), b"ok\r\n\x04\\n\\q\\xZ");
    }

    #[test]
    fn times_become_cycles() {
        let cycles = |text: &str| text.parse::<Span>().unwrap().cycles(16_000_000);
        assert_eq!(cycles("1.5s"), 24_000_000);
        assert_eq!(cycles("250 ms"), 4_000_000);
        assert_eq!(cycles("10µs"), 160);
        assert_eq!(cycles("1ns"), 1);
        assert_eq!(cycles("5M"), 5_000_000);
    }
}
