//! What is around the chip: levels on its pins, voltages, and devices on SPI and TWI.
//!
//! A board outlasts a reset. Its times are cycles of the oscillator since power-on.

mod devices;
mod waveform;

use std::collections::{BTreeMap, VecDeque};

use avrprof_parts::{Analog, Pin, PinSet};
pub(crate) use devices::I2cBus;
pub use devices::{Drive, I2cDevice, PinDevice, RegisterFile, SpiDevice};
pub use waveform::{Change, Signal, Waveform};

use crate::clock::NEVER;
use crate::pins::Drivers;

/// What an analog input is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AnalogValue {
    /// The result of a conversion, whatever the reference.
    Code(u16),
    Microvolts(u32),
}

pub struct Board {
    pub supply_microvolts: u32,
    pub spi: Option<Box<dyn SpiDevice>>,
    pub(crate) i2c: I2cBus,
    pub(crate) waveform: Option<Waveform>,
    /// The pins whose every change has to be known, for the waveform or for a device.
    pub(crate) observed: PinSet,
    /// The pins that `schedule` has changes for, and perhaps some that it has had.
    pub(crate) changing: PinSet,
    drivers: Drivers,
    /// In order of time.
    schedule: VecDeque<Drive>,
    analog: BTreeMap<Analog, Vec<(u64, AnalogValue)>>,
    /// Each device, with its pin and the level that it was last told of.
    pin_devices: Vec<(Pin, Option<bool>, Box<dyn PinDevice>)>,
}

impl Default for Board {
    fn default() -> Self {
        Self {
            supply_microvolts: 5_000_000,
            spi: None,
            i2c: I2cBus::default(),
            waveform: None,
            observed: 0,
            changing: 0,
            drivers: Drivers::default(),
            schedule: VecDeque::new(),
            analog: BTreeMap::new(),
            pin_devices: Vec::new(),
        }
    }
}

impl Board {
    /// Of two for one pin and time, the later call holds. Calls are quickest in order of time.
    pub fn drive(&mut self, drive: Drive) {
        self.changing |= drive.pin.mask();
        self.schedule.insert(self.schedule.partition_point(|it| it.time <= drive.time), drive);
    }

    pub fn set_analog(&mut self, input: Analog, value: AnalogValue, time: u64) {
        let values = self.analog.entry(input).or_default();
        values.insert(values.partition_point(|it| it.0 <= time), (time, value));
    }

    pub fn attach_i2c(&mut self, address: u8, device: Box<dyn I2cDevice>) {
        self.i2c.devices.push((address, device));
    }

    pub fn has_i2c(&self, address: u8) -> bool {
        self.i2c.devices.iter().any(|&(own, _)| own == address)
    }

    pub fn attach_to_pin(&mut self, pin: Pin, device: Box<dyn PinDevice>) {
        self.observed |= pin.mask();
        self.pin_devices.push((pin, None, device));
    }

    /// Starts a waveform of `pins`, and of the handlers.
    pub fn record(&mut self, pins: PinSet) {
        self.observed |= pins;
        self.waveform = Some(Waveform::new(pins));
    }

    pub fn take_waveform(&mut self) -> Option<Waveform> {
        self.waveform.take()
    }

    pub fn is_recording(&self) -> bool {
        self.waveform.is_some()
    }

    pub(crate) fn has_pin_devices(&self) -> bool {
        !self.pin_devices.is_empty()
    }

    /// Makes the changes that are due by `time`. Returns the drivers, and when they next change.
    pub(crate) fn drivers_at(&mut self, time: u64) -> (Drivers, u64) {
        while let Some(drive) = self.schedule.pop_front_if(|drive| drive.time <= time) {
            self.drivers.set(drive.pin, drive.level);
        }
        self.changing = if self.schedule.is_empty() { 0 } else { self.changing };
        (self.drivers, self.schedule.front().map_or(NEVER, |drive| drive.time))
    }

    /// What `input` has been given by `time`, and when that next changes.
    pub(crate) fn analog_at(&self, input: Analog, time: u64) -> (Option<AnalogValue>, u64) {
        let values = self.analog.get(&input).map_or(&[][..], Vec::as_slice);
        let (past, future) = values.split_at(values.partition_point(|it| it.0 <= time));
        (past.last().map(|it| it.1), future.first().map_or(NEVER, |it| it.0))
    }

    /// Shows the waveform and the devices the pins as they are. Returns whether a device has seen a
    /// change.
    pub(crate) fn notice(&mut self, levels: PinSet, floating: PinSet, time: u64) -> bool {
        if let Some(waveform) = &mut self.waveform {
            waveform.note_pins(levels, floating, time);
        }
        let (mut drives, mut has_seen) = (Vec::new(), false);
        for (pin, told, device) in &mut self.pin_devices {
            let level = levels & pin.mask() != 0;
            if told.replace(level) != Some(level) {
                drives.extend(device.changed(level, time));
                has_seen = true;
            }
        }
        // An answer takes at least a cycle, so that two devices cannot stop the clock.
        drives.into_iter().for_each(|it| self.drive(Drive { time: it.time.max(time + 1), ..it }));
        has_seen
    }
}
