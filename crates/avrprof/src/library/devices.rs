//! The devices that a test can attach to the chip.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use avrprof_run::board::names;
use avrprof_sim::Part;
use avrprof_sim::board::{self, Board, Drive};

/// A device on SPI. To know when it is selected, make it a [`PinDevice`] too.
pub trait SpiDevice: Send {
    /// Takes the byte that the chip sends, and gives the one that the chip receives meanwhile.
    fn transfer(&mut self, byte: u8) -> u8;
}

/// A device on TWI. The methods that return `bool` say whether it acknowledges.
pub trait I2cDevice: Send {
    /// Is told that the chip has sent its address, in order to read or else to write.
    fn start(&mut self, _is_read: bool) -> bool {
        true
    }

    /// Takes a byte that the chip writes.
    fn write(&mut self, byte: u8) -> bool;

    /// Gives a byte that the chip reads.
    fn read(&mut self) -> u8;

    /// Is told of the stop condition.
    fn stop(&mut self) {}
}

/// A device that watches a pin, and may drive any pins in answer.
pub trait PinDevice: Send {
    /// Is told the level of its pin at the start, and at each change.
    fn changed(&mut self, is_high: bool, cycle: u64, pins: &mut Pins);
}

/// The pins of the chip, as a [`PinDevice`] drives them. A `cycle` counts from the start of the run,
/// and one that has already begun stands for the next. An unknown pin makes the run an error.
#[derive(Debug)]
pub struct Pins(Vec<(String, Option<bool>, u64)>);

impl Pins {
    /// Drives `pin`, such as `PD2`, from `cycle` on.
    pub fn drive(&mut self, pin: &str, is_high: bool, cycle: u64) {
        self.0.push((pin.to_owned(), Some(is_high), cycle));
    }

    /// Lets `pin` go from `cycle` on.
    pub fn release(&mut self, pin: &str, cycle: u64) {
        self.0.push((pin.to_owned(), None, cycle));
    }
}

/// A user's device, which the user can look at after the run.
pub(super) struct Shared<D: ?Sized>(pub Arc<Mutex<D>>);

impl<D: ?Sized> Shared<D> {
    fn get(&self) -> MutexGuard<'_, D> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<D: ?Sized> Clone for Shared<D> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<D: ?Sized> fmt::Debug for Shared<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Device")
    }
}

impl board::SpiDevice for Shared<dyn SpiDevice> {
    fn transfer(&mut self, byte: u8) -> u8 {
        self.get().transfer(byte)
    }
}

impl board::I2cDevice for Shared<dyn I2cDevice> {
    fn start(&mut self, is_read: bool) -> bool {
        self.get().start(is_read)
    }

    fn write(&mut self, byte: u8) -> bool {
        self.get().write(byte)
    }

    fn read(&mut self) -> u8 {
        self.get().read()
    }

    fn stop(&mut self) {
        self.get().stop();
    }
}

/// Where a run leaves the first mistake that a device makes.
pub(super) type Mistake = Arc<OnceLock<avrprof_run::Error>>;

struct OnPin {
    device: Shared<dyn PinDevice>,
    part: &'static Part,
    mistake: Mistake,
}

impl board::PinDevice for OnPin {
    fn changed(&mut self, level: bool, time: u64) -> Vec<Drive> {
        let mut pins = Pins(Vec::new());
        self.device.get().changed(level, time, &mut pins);
        let drive = |(name, level, time): (String, _, _)| {
            let pin = names::pin(self.part, &name).map_err(|error| self.mistake.set(error));
            Some(Drive { time, pin: pin.ok()?, level })
        };
        pins.0.into_iter().filter_map(drive).collect()
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Devices {
    pub spi: Option<Shared<dyn SpiDevice>>,
    pub i2c: Vec<(u8, Shared<dyn I2cDevice>)>,
    pub pins: Vec<(String, Shared<dyn PinDevice>)>,
}

impl Devices {
    pub fn attach(
        self,
        board: &mut Board,
        part: &'static Part,
    ) -> Result<Mistake, avrprof_run::Error> {
        let (mistake, refusal) = (Mistake::default(), avrprof_run::Error::new);
        if self.spi.is_some_and(|device| board.spi.replace(Box::new(device)).is_some()) {
            return Err(refusal("`--spi` does not go with a device on SPI".to_owned()));
        }
        for (address, device) in self.i2c {
            if address >= 0x80 || board.has_i2c(address) {
                return Err(refusal(format!("{address:#04x} is no free address of 7 bits on TWI")));
            }
            board.attach_i2c(address, Box::new(device));
        }
        for (name, device) in self.pins {
            board.attach_to_pin(
                names::pin(part, &name)?,
                Box::new(OnPin { device, part, mistake: mistake.clone() }),
            );
        }
        Ok(mistake)
    }
}
