//! What is around the chip in a whole program's run.
//!
//! The options have `settings`, in which the user `names` pins. A `stimulus` gives more of those.
//! `prompts` hold serial input back, and the run may leave a `waveform`.

pub mod names;
mod prompts;
mod settings;
mod stimulus;
mod waveform;

use std::collections::BTreeMap;
use std::path::PathBuf;

use avrprof_report::wording::{grouped, listed};
use avrprof_report::{Warning, WarningKind};
use avrprof_sim::board::{AnalogValue, Board, Drive, RegisterFile, Waveform};
use avrprof_sim::part::Analog;
use avrprof_sim::{Line, Machine};
use prompts::Prompted;
pub use settings::{AnalogSetting, Bytes, I2cSetting, PinSetting, Supply};

use crate::search::Search;
use crate::units::{Span, Text};
use crate::{Error, Target, eeprom, hex, options, writing};

options! {
    /// What the user may put around the chip.
    #[command(next_help_heading = "Around the chip")]
    pub struct BoardOptions, listed by board_options {
        /// Drive a pin to 0 or 1, or let it go with z, as in PD4=0@10ms; may be given more than once
        #[arg(value_name = "PIN=LEVEL[@TIME]")]
        pub pin: Vec<PinSetting>,

        /// Give an analog input a code or a voltage, as in ADC0=512 or ADC0=2.5V@10ms; may be given
        /// more than once
        #[arg(value_name = "INPUT=VALUE[@TIME]")]
        pub analog: Vec<AnalogSetting>,

        /// The supply voltage, against which other voltages are converted [default: 5V]
        #[arg(value_name = "VOLTS")]
        pub vcc: Option<Supply>,

        /// The bytes that SPI receives, as hex:ef4018 or file:PATH; after them it receives 0xff
        #[arg(value_name = "BYTES")]
        pub spi: Option<Bytes>,

        /// Put a device of 256 registers on TWI, as in 0x48=hex:1234; may be given more than once
        #[arg(value_name = "ADDRESS=BYTES")]
        pub i2c: Vec<I2cSetting>,

        /// Drive pins from this VCD file, whose signals are named like PB5
        #[arg(value_name = "FILE")]
        pub stimulus: Option<PathBuf>,

        /// Write the pins and the interrupts to this VCD file
        #[arg(value_name = "FILE")]
        pub vcd: Option<PathBuf>,

        /// Start serial input once the firmware has printed TEXT
        #[arg(value_name = "TEXT", allow_hyphen_values = true)]
        pub input_after: Option<Text>,

        /// Hold each later line of input back until the firmware has printed TEXT again
        #[arg(value_name = "TEXT", allow_hyphen_values = true)]
        pub input_line_after: Option<Text>,

        /// Load the EEPROM from this file, raw or in Intel HEX, and never write the file
        #[arg(value_name = "FILE")]
        pub eeprom_in: Option<PathBuf>,
    }
}

impl BoardOptions {
    /// The files that are read.
    pub(crate) fn inputs_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let bytes = self.spi.iter_mut().chain(self.i2c.iter_mut().map(|it| &mut it.registers));
        bytes.filter_map(Bytes::path_mut).chain(&mut self.stimulus).chain(&mut self.eeprom_in)
    }
}

/// Those options with their files read, and their names and times resolved for one target.
pub struct Surroundings {
    options: BoardOptions,
    /// Both are in order of time.
    drives: Vec<Drive>,
    analog: Vec<(u64, Analog, AnalogValue)>,
    spi: Option<Vec<u8>>,
    i2c: BTreeMap<u8, Vec<u8>>,
    eeprom: Option<Vec<u8>>,
    unused_signals: Vec<String>,
}

impl Surroundings {
    pub(crate) fn new(options: &BoardOptions, target: &Target) -> Result<Self, Error> {
        let (part, frequency) = (target.config().part, target.frequency());
        let stimulus = options.stimulus.as_ref().map(|path| stimulus::read(path, part, frequency));
        let stimulus::Stimulus { mut drives, mut analog, unused } =
            stimulus.transpose()?.unwrap_or_default();
        let cycle = |time: Option<Span>| time.map_or(0, |time| time.cycles(frequency));
        for PinSetting { name, value, time } in &options.pin {
            drives.push(Drive { time: cycle(*time), pin: names::pin(part, name)?, level: *value });
        }
        for AnalogSetting { name, value, time } in &options.analog {
            analog.push((cycle(*time), names::analog(part, name, *value)?, *value));
        }
        drives.sort_by_key(|drive| drive.time);
        analog.sort_by_key(|&(time, ..)| time);
        let eeprom = options.eeprom_in.as_ref().map(|path| {
            let mut eeprom = target.machine().bus.eeprom().to_vec();
            eeprom::read(path, &mut eeprom).map(|_| eeprom)
        });
        options.vcd.as_deref().map(writing::check_writable).transpose()?;
        Ok(Self {
            options: options.clone(),
            drives,
            analog,
            spi: options.spi.as_ref().map(Bytes::read).transpose()?,
            i2c: i2c_devices(&options.i2c)?,
            eeprom: eeprom.transpose()?,
            unused_signals: unused,
        })
    }

    /// The board for a run of `target`, to which a caller may add devices.
    pub fn board(&self, target: &Target) -> Board {
        let mut board = Board::default();
        self.options.vcc.into_iter().for_each(|supply| board.supply_microvolts = supply.0);
        self.drives.iter().for_each(|&drive| board.drive(drive));
        self.analog.iter().for_each(|&(time, input, value)| board.set_analog(input, value, time));
        board.spi = self.spi.clone().map(|bytes| Box::new(bytes.into_iter()) as _);
        for (&address, registers) in &self.i2c {
            board.attach_i2c(address, Box::new(RegisterFile::new(registers)));
        }
        if self.options.vcd.is_some() {
            board.record(target.config().part.pins());
        }
        board
    }

    /// A machine on `board`, whose serial input comes down `line`.
    pub fn machine(&self, target: &Target, board: Board, line: Box<dyn Line>) -> Machine {
        let mut machine = target.machine();
        machine.attach(board);
        self.eeprom.iter().for_each(|bytes| machine.bus.eeprom_mut().copy_from_slice(bytes));
        machine.host.connect(match self.prompts() {
            [None, None] => line,
            [first, between_lines] => Box::new(Prompted::new(line, first, between_lines)),
        });
        machine
    }

    fn prompts(&self) -> [Option<Search>; 2] {
        [&self.options.input_after, &self.options.input_line_after]
            .map(|it| it.as_ref().map(Search::new))
    }

    /// Writes the waveform of a run that is over, and warns of what was lost.
    pub(crate) fn finish(&self, machine: &mut Machine) -> Result<Vec<Warning>, Error> {
        let mut warnings = Vec::new();
        if !self.unused_signals.is_empty() {
            let message = format!(
                "no pin is named {}, so that part of the stimulus drives nothing",
                listed(&self.unused_signals)
            );
            warnings.push(Warning::new(WarningKind::UnusedInput, message));
        }
        if machine.host.has_withheld_input() {
            let mut prompts =
                Vec::from_iter(self.prompts().into_iter().flatten().map(|it| it.quoted));
            prompts.dedup();
            let message = format!(
                "some input was never sent, as it still waits for the firmware to print {}",
                prompts.join(" or ")
            );
            warnings.push(Warning::new(WarningKind::UnusedInput, message));
        }
        if let Some((path, recorded)) =
            self.options.vcd.as_ref().zip(machine.host.board.take_waveform())
        {
            writing::write_atomically_with(path, |out| {
                waveform::write(out, &recorded, machine.config(), machine.elapsed())
            })?;
            if recorded.is_full() {
                let message = format!(
                    "the waveform ends after {} changes",
                    grouped(Waveform::MOST_CHANGES as u64)
                );
                warnings.push(Warning::new(WarningKind::Truncated, message));
            }
        }
        Ok(warnings)
    }

    /// All that decides what the firmware sees, in words that do not depend on how it was given.
    /// Baselines store them, so they may never change.
    pub fn description(&self) -> [(&'static str, Option<String>); 8] {
        let joined = |words: Vec<String>| (!words.is_empty()).then(|| words.join(" "));
        let pin = |&Drive { time, pin, level }| {
            PinSetting { name: pin.to_string(), value: level, time: Some(Span::Cycles(time)) }
                .to_string()
        };
        let analog = |&(time, input, value): &(_, Analog, _)| {
            AnalogSetting { name: input.to_string(), value, time: Some(Span::Cycles(time)) }
                .to_string()
        };
        let device = |(address, registers): (_, &Vec<u8>)| {
            format!("{address:#04x}={}", hex::encode(registers))
        };
        [
            ("pin", joined(self.drives.iter().map(pin).collect())),
            ("analog", joined(self.analog.iter().map(analog).collect())),
            ("vcc", self.options.vcc.map(|supply| supply.to_string())),
            ("spi", self.spi.as_deref().map(hex::encode)),
            ("i2c", joined(self.i2c.iter().map(device).collect())),
            ("input_after", self.options.input_after.as_ref().map(Text::to_string)),
            ("input_line_after", self.options.input_line_after.as_ref().map(Text::to_string)),
            ("eeprom_in", self.eeprom.as_deref().map(hex::encode)),
        ]
    }
}

fn i2c_devices(settings: &[I2cSetting]) -> Result<BTreeMap<u8, Vec<u8>>, Error> {
    let mut devices = BTreeMap::new();
    for I2cSetting { address, registers } in settings {
        let registers = registers.read()?;
        if registers.len() > RegisterFile::REGISTERS {
            let (given, most) = (registers.len(), RegisterFile::REGISTERS);
            return Err(Error::new(format!(
                "`--i2c` gives the device at {address:#04x} {given} bytes, and it has {most} registers"
            )));
        }
        if devices.insert(*address, registers).is_some() {
            return Err(Error::new(format!("`--i2c` puts two devices at {address:#04x}")));
        }
    }
    Ok(devices)
}
