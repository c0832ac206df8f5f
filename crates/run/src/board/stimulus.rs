//! Reads the levels of pins, and analog values, from a waveform in the VCD format.

use std::collections::HashMap;
use std::path::Path;

use avrprof_image::limits::FILE_BYTES;
use avrprof_sim::Part;
use avrprof_sim::board::{AnalogValue, Drive};
use avrprof_sim::part::{Analog, Pin};
use vcd::{Command, IdCode, Parser, Value};

use super::names;
use crate::{Error, ErrorKind, files};

#[derive(Default)]
pub(super) struct Stimulus {
    /// Both are in order of time.
    pub drives: Vec<Drive>,
    pub analog: Vec<(u64, Analog, AnalogValue)>,
    /// The signals that drive nothing.
    pub unused: Vec<String>,
}

#[derive(Clone, Copy)]
enum Input {
    Pin(Pin),
    Analog(Analog),
}

struct Reader<'a> {
    part: &'a Part,
    frequency: u64,
    /// Several signals may share one code.
    inputs: HashMap<IdCode, Vec<Input>>,
    /// A step of the file's time, as a fraction of a second.
    timescale: Option<(u128, u128)>,
    has_definitions: bool,
    timestamp: u64,
    cycle: u64,
    stimulus: Stimulus,
}

pub(super) fn read(path: &Path, part: &Part, frequency: u64) -> Result<Stimulus, Error> {
    // The parser needs white space after the last word.
    let text = files::decode(&files::read(path, FILE_BYTES)?).into_owned() + "\n";
    let (inputs, stimulus) = Default::default();
    let mut reader = Reader {
        part,
        frequency,
        inputs,
        timescale: None,
        has_definitions: false,
        timestamp: 0,
        cycle: 0,
        stimulus,
    };
    let (mut parser, path) = (Parser::new(text.as_bytes()), path.display());
    let invalid = |error: Error| error.of_kind(ErrorKind::InvalidFile);
    while let Some(command) = parser.next() {
        let command = command.map_err(|error| {
            invalid(Error::new(format!("{path} is damaged, or is no VCD file: {error}")))
        })?;
        reader
            .take(command)
            .map_err(|error| invalid(error.at(format!("{path}, line {}", parser.line()))))?;
    }
    if !reader.has_definitions {
        Err(invalid(Error::new(format!(
            "{path} is damaged, or is no VCD file: it has no `$enddefinitions`"
        ))))
    } else if reader.inputs.values().all(Vec::is_empty) {
        let message = format!("no signal in {path} is named after a pin");
        Err(invalid(Error::new(message).help("name its signals like `PB5`, or like `ADC0`")))
    } else {
        Ok(reader.stimulus)
    }
}

impl Reader<'_> {
    fn take(&mut self, command: Command) -> Result<(), Error> {
        match command {
            Command::Timescale(0, _) => return Err(Error::new("its `$timescale` is 0")),
            Command::Timescale(count, unit) => {
                self.timescale = Some((count.into(), unit.divisor().into()))
            }
            Command::VarDef(_, bits, code, name, _) => {
                let input = self.input(&name, bits)?;
                self.inputs.entry(code).or_default().extend(input);
            }
            Command::Enddefinitions => self.has_definitions = true,
            Command::Timestamp(timestamp) => self.advance(timestamp)?,
            Command::ChangeScalar(code, value) => {
                self.change(code, Some(value), code_of([value]))?
            }
            Command::ChangeVector(code, bits) => {
                self.change(code, bits.iter().last(), code_of(bits.iter()))?
            }
            Command::ChangeReal(code, volts) => {
                let microvolts = (volts * 1e6).round() as u32;
                self.change(code, None, Some(AnalogValue::Microvolts(microvolts)))?;
            }
            Command::ChangeString(code, _) => self.change(code, None, None)?,
            _ => {}
        }
        Ok(())
    }

    /// A name that only looks like that of an input is a mistake, and not another signal.
    fn input(&mut self, name: &str, bits: u32) -> Result<Option<Input>, Error> {
        let upper = name.to_ascii_uppercase();
        let stem = upper.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_numbered = stem.len() < upper.len();
        if is_numbered && matches!(stem.as_bytes(), [b'P', b'A'..=b'Z']) {
            let pin = names::pin(self.part, name)?;
            let too_wide =
                || Error::new(format!("the signal {pin} has {bits} bits, and a pin has one"));
            (bits == 1).then_some(Some(Input::Pin(pin))).ok_or_else(too_wide)
        } else if is_numbered && ["ADC", "AIN"].contains(&stem) || upper == "AREF" {
            Ok(Some(Input::Analog(names::input(self.part, name)?)))
        } else {
            // A waveform that `--vcd` wrote has the handlers too.
            self.stimulus
                .unused
                .extend(self.part.vector_named(name).is_none().then(|| format!("{name:.40}")));
            Ok(None)
        }
    }

    fn advance(&mut self, timestamp: u64) -> Result<(), Error> {
        let (count, divisor) =
            self.timescale.ok_or_else(|| Error::new("a time comes before any `$timescale`"))?;
        if timestamp < self.timestamp {
            return Err(Error::new(format!(
                "time goes back from {} to {timestamp}",
                self.timestamp
            )));
        }
        let cycles =
            (u128::from(timestamp) * count).saturating_mul(self.frequency.into()).div_ceil(divisor);
        (self.timestamp, self.cycle) = (timestamp, cycles.try_into().unwrap_or(u64::MAX));
        Ok(())
    }

    /// Gives a signal a new value, which is `level` to a pin and `analog` to an analog input.
    fn change(
        &mut self,
        code: IdCode,
        level: Option<Value>,
        analog: Option<AnalogValue>,
    ) -> Result<(), Error> {
        let unknown = || Error::new(format!("no signal has been declared with the code `{code}`"));
        for &input in self.inputs.get(&code).ok_or_else(unknown)? {
            match (input, level, analog) {
                (Input::Pin(pin), Some(level), _) => {
                    let level =
                        matches!(level, Value::V0 | Value::V1).then_some(level == Value::V1);
                    self.stimulus.drives.push(Drive { time: self.cycle, pin, level });
                }
                (Input::Pin(pin), None, _) => {
                    return Err(Error::new(format!("{pin} is given a value that is no bit")));
                }
                (Input::Analog(input), _, Some(value)) => {
                    names::analog(self.part, &input.to_string(), value)?;
                    self.stimulus.analog.push((self.cycle, input, value));
                }
                // An input whose value is unknown keeps the one that it has.
                (Input::Analog(_), _, None) => {}
            }
        }
        Ok(())
    }
}

/// The number that `bits` spell, highest first, if all of them are known.
fn code_of(bits: impl IntoIterator<Item = Value>) -> Option<AnalogValue> {
    let append = |code: u16, bit| {
        matches!(bit, Value::V0 | Value::V1)
            .then(|| code.saturating_mul(2) | u16::from(bit == Value::V1))
    };
    bits.into_iter().try_fold(0, append).map(AnalogValue::Code)
}
