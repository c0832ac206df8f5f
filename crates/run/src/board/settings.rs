//! The values of the options that describe a board, such as `PD4=0@10ms`.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use avrprof_image::limits::FILE_BYTES;
use avrprof_sim::board::AnalogValue;

use crate::units::{self, Span};
use crate::{Error, files, hex, option_value};

/// `NAME=VALUE@TIME`. Whether the part has that name is found out later.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Setting<V> {
    pub name: String,
    pub value: V,
    /// Without one, the value holds from the start.
    pub time: Option<Span>,
}

/// The level to which the board drives a pin, or with `None` lets it go.
pub type PinSetting = Setting<Option<bool>>;
pub type AnalogSetting = Setting<AnalogValue>;

impl<V> Setting<V> {
    fn parse(text: &str, expected: &str, value: impl Fn(&str) -> Option<V>) -> Result<Self, Error> {
        let (setting, time) =
            text.split_once('@').map_or((text, None), |(it, time)| (it, Some(time)));
        let parts =
            setting.split_once('=').and_then(|(name, text)| Some((name, value(text.trim())?)));
        let (name, value) = parts.ok_or_else(|| Error::new(format!("expected {expected}")))?;
        let time = time
            .map(str::parse)
            .transpose()
            .map_err(|error| Error::new(format!("after `@`, {error}")))?;
        Ok(Self { name: name.trim().to_owned(), value, time })
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, value: impl fmt::Display) -> fmt::Result {
        write!(f, "{}={value}", self.name)?;
        self.time.iter().try_for_each(|time| write!(f, "@{time}"))
    }
}

impl FromStr for PinSetting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text, "a pin and 0, 1 or z, such as PD4=0 or PD4=z@10ms", |level| match level {
            "0" => Some(Some(false)),
            "1" => Some(Some(true)),
            "z" | "Z" => Some(None),
            _ => None,
        })
    }
}

impl fmt::Display for PinSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, self.value.map_or('z', |is_high| if is_high { '1' } else { '0' }))
    }
}

option_value!(text PinSetting, "examples": ["PD4=0", "PD4=z@10ms"]);

impl FromStr for AnalogSetting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(
            text,
            "an input and a code or a voltage, such as ADC0=512 or ADC0=2.5V@10ms",
            |value| {
                let code = || Some(AnalogValue::Code(units::count(value).ok()?.try_into().ok()?));
                units::voltage(value).map(AnalogValue::Microvolts).or_else(code)
            },
        )
    }
}

impl fmt::Display for AnalogSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value {
            AnalogValue::Code(code) => self.write(f, code),
            AnalogValue::Microvolts(microvolts) => self.write(f, Supply(microvolts)),
        }
    }
}

option_value!(text AnalogSetting, "examples": ["ADC0=512", "ADC0=2.5V@10ms"]);

/// The supply voltage in microvolts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Supply(pub u32);

impl FromStr for Supply {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let microvolts = units::voltage(text).or_else(|| units::voltage(&format!("{text}V")));
        let supply = microvolts.filter(|it| (500_000..=6_000_000).contains(it)).map(Self);
        supply.ok_or_else(|| Error::new("expected a voltage from 0.5V to 6V, such as 3.3V"))
    }
}

impl fmt::Display for Supply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}V", f64::from(self.0) / 1e6)
    }
}

option_value!(number Supply, "type": ["number", "string"], "examples": [5, "3.3V"]);

/// `hex:DIGITS` or `file:PATH`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Bytes {
    Given(Vec<u8>),
    File(PathBuf),
}

impl Bytes {
    pub fn read(&self) -> Result<Vec<u8>, Error> {
        match self {
            Self::Given(bytes) => Ok(bytes.clone()),
            Self::File(path) => files::read(path, FILE_BYTES),
        }
    }

    pub fn path_mut(&mut self) -> Option<&mut PathBuf> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

impl FromStr for Bytes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim_start().split_once(':') {
            Some(("hex", "")) => Ok(Self::Given(Vec::new())),
            Some(("hex", digits)) => hex::decode(digits).map(Self::Given),
            Some(("file", path)) if !path.is_empty() => Ok(Self::File(path.into())),
            _ => Err(Error::new("expected bytes as hex:ef4018 or file:PATH")),
        }
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Given(bytes) => write!(f, "hex:{}", hex::encode(bytes)),
            Self::File(path) => write!(f, "file:{}", path.display()),
        }
    }
}

option_value!(text Bytes, "examples": ["hex:ef4018", "file:flash.bin"]);

/// A device on TWI, with the first contents of its registers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct I2cSetting {
    pub address: u8,
    pub registers: Bytes,
}

impl FromStr for I2cSetting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts = text
            .split_once('=')
            .and_then(|(address, rest)| Some((units::count(address).ok()?, rest)));
        match parts {
            Some((address @ ..0x80, rest)) => {
                Ok(Self { address: address as u8, registers: rest.parse()? })
            }
            Some(_) => {
                Err(Error::new("expected an address of 7 bits, without the bit for reading"))
            }
            None => Err(Error::new("expected an address and bytes, such as 0x48=hex:1234")),
        }
    }
}

impl fmt::Display for I2cSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#04x}={}", self.address, self.registers)
    }
}

option_value!(text I2cSetting, "examples": ["0x48=hex:1234", "0x50=file:eeprom.bin"]);
