//! The run of a whole program, put together step by step.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use avrprof_image::Image;
use avrprof_report::Stop;
use avrprof_run::board::BoardOptions;
use avrprof_run::{Conditions, MachineOptions, Observer, RunOptions, Target};

use super::devices::{Devices, I2cDevice, PinDevice, Shared, SpiDevice};
use super::error::Error;
use super::report::Report;

/// A program that prints for ever must not fill the memory.
const MOST_OUTPUT_BYTES: usize = 64 << 20;

/// A program that is ready to [`run`](Self::run). Its other methods attach devices, or are the
/// options of `avrprof profile` that have their names.
///
/// With no limit, an endless program runs for ever.
#[derive(Clone, Debug)]
pub struct Run<'a> {
    image: &'a Image,
    machine: &'a MachineOptions,
    options: RunOptions,
    board: BoardOptions,
    devices: Devices,
    /// The first option that could not be read.
    error: Option<Error>,
}

impl<'a> Run<'a> {
    pub(super) fn new(image: &'a Image, machine: &'a MachineOptions, error: Option<Error>) -> Self {
        Self {
            image,
            machine,
            options: RunOptions::default(),
            board: BoardOptions::default(),
            devices: Devices::default(),
            error,
        }
    }

    avrprof_run::run_options!(method, options);
    avrprof_run::board_options!(method, board);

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
        let conditions = Conditions::new(&options, &target)?;
        let mut board = conditions.surroundings.board(&target);
        let mistake = self.devices.attach(&mut board, target.config().part)?;
        let mut output = Output(Vec::new());
        let finished = conditions.run_on(
            &target,
            board,
            options.read_input()?.unwrap_or_default(),
            &mut output,
        )?;
        mistake.get().cloned().map_or(Ok(()), Err)?;
        Ok(Report::new(finished.report, self.image, output.0))
    }
}

struct Output(Vec<u8>);

impl Observer for Output {
    fn output(&mut self, bytes: &[u8]) -> ControlFlow<Stop> {
        self.0.extend(bytes.iter().take(MOST_OUTPUT_BYTES - self.0.len()));
        ControlFlow::Continue(())
    }
}
