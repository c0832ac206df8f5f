//! The devices that can be attached to SPI, to TWI and to a pin.

use avrprof_parts::Pin;

/// What a bus reads while no device drives it.
const IDLE: u8 = 0xff;

/// From `time` on, the board drives `pin` to a level, or with `None` lets it go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Drive {
    pub time: u64,
    pub pin: Pin,
    pub level: Option<bool>,
}

pub trait PinDevice: Send {
    /// Is told the level of its pin at the start, and at each change.
    fn changed(&mut self, level: bool, time: u64) -> Vec<Drive>;
}

pub trait SpiDevice: Send {
    /// Takes the byte that the chip sends, and gives the one that it receives meanwhile.
    fn transfer(&mut self, byte: u8) -> u8;
}

impl SpiDevice for std::vec::IntoIter<u8> {
    fn transfer(&mut self, _: u8) -> u8 {
        self.next().unwrap_or(IDLE)
    }
}

/// The methods that return `bool` say whether the device acknowledges.
pub trait I2cDevice: Send {
    fn start(&mut self, is_read: bool) -> bool;
    fn write(&mut self, byte: u8) -> bool;
    fn read(&mut self) -> u8;
    fn stop(&mut self) {}
}

/// A device of 256 registers. The first byte written selects one, and each access moves on.
pub struct RegisterFile {
    registers: [u8; Self::REGISTERS],
    selected: u8,
    awaits_selection: bool,
}

impl RegisterFile {
    pub const REGISTERS: usize = 256;

    /// The registers past `first` start as zero.
    pub fn new(first: &[u8]) -> Self {
        let registers = std::array::from_fn(|index| first.get(index).copied().unwrap_or(0));
        Self { registers, selected: 0, awaits_selection: false }
    }

    fn next(&mut self) -> &mut u8 {
        let index = usize::from(self.selected);
        self.selected = self.selected.wrapping_add(1);
        &mut self.registers[index]
    }
}

impl I2cDevice for RegisterFile {
    fn start(&mut self, is_read: bool) -> bool {
        self.awaits_selection = !is_read;
        true
    }

    fn write(&mut self, byte: u8) -> bool {
        match std::mem::take(&mut self.awaits_selection) {
            true => self.selected = byte,
            false => *self.next() = byte,
        }
        true
    }

    fn read(&mut self) -> u8 {
        *self.next()
    }
}

#[derive(Default)]
pub struct I2cBus {
    /// Each with its address of 7 bits.
    pub devices: Vec<(u8, Box<dyn I2cDevice>)>,
    /// The one that has acknowledged its address.
    addressed: Option<usize>,
}

impl I2cBus {
    /// Sends the byte after a start condition, whose lowest bit asks to read.
    pub fn address(&mut self, byte: u8) -> bool {
        let index = self.devices.iter().position(|&(address, _)| address == byte >> 1);
        self.addressed = index.filter(|&index| self.devices[index].1.start(byte & 1 != 0));
        self.addressed.is_some()
    }

    pub fn write(&mut self, byte: u8) -> bool {
        self.addressed.is_some_and(|index| self.devices[index].1.write(byte))
    }

    pub fn read(&mut self) -> u8 {
        self.addressed.map_or(IDLE, |index| self.devices[index].1.read())
    }

    pub fn stop(&mut self) {
        self.addressed.take().into_iter().for_each(|index| self.devices[index].1.stop());
    }
}
