//! What a machine is built from, apart from its flash contents.

use std::ops::{Range, RangeInclusive};

use avrprof_isa::{ByteAddress, Core, DataAddress, Features, Timing, WordAddress};
use avrprof_parts::Part;
use avrprof_parts::io::Generation;

use crate::clock::SHORTEST_START_UP;

#[derive(Clone, Debug)]
pub struct Config {
    pub part: &'static Part,
    pub timing: &'static Timing,
    pub flash_bytes: u32,
    pub ram_bytes: u32,
    /// Whether the core has the what-if instructions `umac` and `shacr`.
    pub mac_extension: bool,
    /// The first address after static data.
    pub static_end: DataAddress,
    /// Whether a stack that grows below that is a fault.
    pub checks_stack: bool,
    /// Where the allocator keeps the address at which the heap ends. The stack must not grow below
    /// that either.
    pub heap_pointer: Option<DataAddress>,
    /// Where functions start, in ascending order. Each runs to the start of the next.
    pub functions: Vec<WordAddress>,
    /// The clock in hertz, against which the EEPROM, the watchdog and a watch crystal are timed.
    pub frequency: u64,
    /// The cycles that the oscillator needs to start after power-down.
    pub start_up_cycles: u32,
    /// As the firmware can read them, the low byte first.
    pub fuses: Vec<u8>,
    /// Where a reset leads, and where the boot section starts. Both are 0 on a part without one.
    pub reset_address: WordAddress,
    pub boot_start: WordAddress,
    /// The EEPROM's first bytes. The rest are erased.
    pub eeprom: Vec<u8>,
    /// The I/O registers through which firmware for simavr prints and exits.
    pub console: Option<DataAddress>,
    pub command: Option<DataAddress>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    #[error("the program takes {program} bytes, and the flash holds {flash}: {} bytes too few", program - *flash as usize)]
    ProgramTooLarge { program: usize, flash: u32 },
    #[error("flash must be 2 to {most} bytes, not {0}", most = Config::MAX_FLASH_BYTES)]
    FlashSize(u32),
    #[error("RAM must be 1 to {most} bytes on this part, not {asked}")]
    RamSize { asked: u32, most: u32 },
    #[error("the EEPROM's contents take {contents} bytes, and this part's holds {eeprom}")]
    EepromTooLarge { contents: usize, eeprom: u32 },
}

impl Config {
    /// As far as `JMP` and `CALL` reach.
    pub const MAX_FLASH_BYTES: u32 = 8 << 20;

    /// The part as it is sold, running a program with no static data and no known functions.
    pub fn new(part: &'static Part) -> Self {
        Self {
            part,
            timing: part.core.timing(),
            flash_bytes: part.flash_bytes,
            ram_bytes: part.ram_bytes,
            mac_extension: false,
            static_end: DataAddress(part.ram_start),
            checks_stack: true,
            heap_pointer: None,
            functions: Vec::new(),
            frequency: 16_000_000,
            start_up_cycles: SHORTEST_START_UP,
            fuses: part.fuses.clone(),
            reset_address: WordAddress(0),
            boot_start: ByteAddress(part.boot().map_or(0, |boot| boot.starts.values[0])).word(),
            eeprom: Vec::new(),
            console: None,
            command: None,
        }
    }

    pub fn validate(&self, program: usize) -> Result<(), ConfigError> {
        let most = 0x10000 - u32::from(self.part.ram_start);
        if !(1..=most).contains(&self.ram_bytes) {
            Err(ConfigError::RamSize { asked: self.ram_bytes, most })
        } else if !(2..=Self::MAX_FLASH_BYTES).contains(&self.flash_bytes) {
            Err(ConfigError::FlashSize(self.flash_bytes))
        } else if program > self.flash_bytes as usize {
            Err(ConfigError::ProgramTooLarge { program, flash: self.flash_bytes })
        } else if self.eeprom.len() > self.part.eeprom_bytes as usize {
            let (contents, eeprom) = (self.eeprom.len(), self.part.eeprom_bytes);
            Err(ConfigError::EepromTooLarge { contents, eeprom })
        } else {
            Ok(())
        }
    }

    pub fn ram(&self) -> RangeInclusive<DataAddress> {
        let start = self.part.ram_start;
        DataAddress(start)..=DataAddress(start + (self.ram_bytes - 1) as u16)
    }

    /// The internal RAM that static data leaves to the heap and the stack. Its end is not part of it.
    pub fn free_ram(&self) -> Range<u32> {
        let (start, end) = (u32::from(self.part.ram_start), u32::from(self.ram().end().0) + 1);
        // Data that ends above the internal RAM was put in external RAM.
        Some(u32::from(self.static_end.0)).filter(|it| (start..=end).contains(it)).unwrap_or(start)
            ..end
    }

    /// The part of the window on flash that RAM leaves free, which is all of it on a real part.
    pub fn mapped_flash(&self) -> Option<RangeInclusive<DataAddress>> {
        let window = self.part.mapped_flash.as_ref()?;
        let start = self.ram().end().0.checked_add(1)?.max(*window.start());
        Some(DataAddress(start)..=DataAddress(*window.end())).filter(|free| !free.is_empty())
    }

    /// The first address above the I/O registers, and above the EEPROM if that lies among them.
    pub fn io_end(&self) -> DataAddress {
        let eeprom = self.part.mapped_eeprom.as_ref();
        DataAddress(eeprom.map_or(self.part.ram_start, |eeprom| eeprom.end() + 1))
    }

    /// SP after a reset. A part that starts it at the end of RAM does so with any size of RAM.
    pub fn reset_sp(&self) -> u16 {
        if self.part.io.generation == Generation::Older { 0 } else { self.ram().end().0 }
    }

    /// The bits of a byte address that the flash decodes.
    pub fn flash_mask(&self) -> u32 {
        self.flash_bytes.next_power_of_two() - 1
    }

    pub fn core(&self) -> Core {
        let Self { part, timing, .. } = *self;
        let (return_address_bytes, mask) = (part.return_address_bytes(), self.flash_mask());
        let rampz_mask = if part.has_far_data { u8::MAX } else { (mask >> 16) as u8 };
        let eind_mask = if return_address_bytes == 3 { (mask >> 17) as u8 } else { 0 };
        let mut features = part.features;
        if self.flash_bytes > Part::SMALL_FLASH_BYTES && features.contains(Features::FULL) {
            features |= Features::JMP;
        }
        features.set(Features::ELPM, rampz_mask != 0 && features.contains(Features::FULL));
        features.set(Features::EIND, return_address_bytes == 3);
        features.set(Features::MAC, self.mac_extension);
        let (version, has_far_data) = (part.core, part.has_far_data);
        Core {
            version,
            timing,
            features,
            return_address_bytes,
            rampz_mask,
            eind_mask,
            has_far_data,
        }
    }
}
