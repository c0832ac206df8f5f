//! The run of a whole program, put together step by step.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use avrprof_image::Image;
use avrprof_run::board::BoardOptions;
use avrprof_run::{Conditions, MachineOptions, RunOptions, Target, writing};

use super::devices::{Devices, I2cDevice, PinDevice, Shared, SpiDevice};
use super::error::Error;
use super::report::Report;
use super::watcher::Watcher;

/// A program that is ready to [`run`](Self::run). Its other methods attach devices, or are the
/// options of `avrprof profile` that have their names.
///
/// With no limit, an endless program runs for ever.
#[derive(Clone, Debug)]
pub struct Run<'a> {
    image: &'a Image,
    paths: &'a [PathBuf],
    machine: &'a MachineOptions,
    options: RunOptions,
    board: BoardOptions,
    devices: Devices,
    input: Option<Vec<u8>>,
    cancelled: Arc<AtomicBool>,
    /// The first option that could not be read.
    error: Option<Error>,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        image: &'a Image,
        paths: &'a [PathBuf],
        machine: &'a MachineOptions,
        error: Option<Error>,
    ) -> Self {
        Self {
            image,
            paths,
            machine,
            options: RunOptions::default(),
            board: BoardOptions::default(),
            devices: Devices::default(),
            input: None,
            cancelled: Arc::default(),
            error,
        }
    }

    avrprof_run::run_options!(method, options);
    avrprof_run::board_options!(method, board);
    option_by_name!(options, board);

    /// The bytes that the firmware receives on its USARTs, in place of the file of
    /// [`input`](Self::input).
    #[must_use]
    pub fn input_bytes(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(bytes.into()), ..self }
    }

    /// Ends the run soon after another thread sets `flag`. The report then has not passed.
    #[must_use]
    pub fn cancelled_by(self, flag: Arc<AtomicBool>) -> Self {
        Self { cancelled: flag, ..self }
    }

    /// Attaches `device` to SPI. Keep a clone of the `Arc` to look at the device after the run.
    #[must_use]
    pub fn spi_device(mut self, device: Arc<Mutex<impl SpiDevice + 'static>>) -> Self {
        self.devices.spi = Some(Shared(device));
        self
    }

    /// Attaches `device` to TWI, at an `address` of 7 bits.
    #[must_use]
    pub fn i2c_device(mut self, address: u8, device: Arc<Mutex<impl I2cDevice + 'static>>) -> Self {
        self.devices.i2c.push((address, Shared(device)));
        self
    }

    /// Attaches `device` to a `pin`, such as `PB2`.
    #[must_use]
    pub fn pin_device(mut self, pin: &str, device: Arc<Mutex<impl PinDevice + 'static>>) -> Self {
        self.devices.pins.push((pin.to_owned(), Shared(device)));
        self
    }

    /// Runs the program from reset.
    pub fn run(mut self) -> Result<Report, Error> {
        self.error.take().map_or(Ok(()), Err)?;
        self.report().map_err(Error::of)
    }

    fn report(self) -> Result<Report, avrprof_run::Error> {
        let target = Target::new(self.image.clone(), self.machine)?;
        let options = RunOptions { board: self.board, ..self.options };
        if let Some(path) = &options.board.vcd {
            writing::check_spares("waveform", path, self.paths.iter().chain(&options.inputs()))?;
        }
        let conditions = Conditions::new(&options, &target)?;
        let mut board = conditions.surroundings.board(&target);
        let mistake = self.devices.attach(&mut board, target.config().part)?;
        let input = match self.input {
            Some(bytes) => bytes,
            None => options.read_input()?.unwrap_or_default(),
        };
        let mut watcher = Watcher::new(self.cancelled);
        let finished = conditions.run_on(&target, board, input, &mut watcher)?;
        mistake.get().cloned().map_or(Ok(()), Err)?;
        Ok(Report::new(finished.report, self.image, watcher.into_output()))
    }
}
