//! The map of the data space, and the accesses in it that are watched.

use std::ops::RangeInclusive;

use avrprof_isa::DataAddress;
use avrprof_parts::io::{ExternalBusSpec, Model};
use avrprof_parts::{Bit, Part};

use crate::config::Config;
use crate::flash::Flash;
use crate::state::{Access, Plain, State};

const SECTOR_UNIT_BYTES: u16 = 0x2000;
/// What one step of FLMAP moves the window on flash by.
const FLASH_BLOCK_BYTES: u32 = 0x8000;

/// What lies at a data address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    /// An I/O register, or one of the processor's own.
    Io,
    Eeprom,
    Ram,
    Flash,
    ExternalRam {
        wait_states: u8,
    },
}

pub struct Memory {
    pub ram: RangeInclusive<DataAddress>,
    /// Whether external RAM may differ from the bus's snapshot.
    pub external_ram_written: bool,
    /// The two bytes of the heap pointer. A write to them is never plain, so that it is noticed.
    pub heap_pointer: Option<[DataAddress; 2]>,
    /// The register that has FLMAP.
    pub flash_map: Option<usize>,
    part: &'static Part,
    io_end: DataAddress,
    flash: Option<RangeInclusive<DataAddress>>,
    /// The address in flash that the data space shows at the start of the window.
    mapped_block: Option<u32>,
    /// By [`Access`] and address.
    watched: [Vec<bool>; 2],
}

impl Memory {
    pub fn new(config: &Config) -> Self {
        let heap_pointer = config.heap_pointer.map(|low| [low, DataAddress(low.0.wrapping_add(1))]);
        Self {
            ram: config.ram(),
            heap_pointer: heap_pointer
                .filter(|bytes| bytes.iter().all(|at| config.ram().contains(at))),
            external_ram_written: false,
            flash_map: config.part.io.units.iter().find_map(|unit| match &unit.model {
                Model::Nvm(nvm) => nvm.flash_map,
                _ => None,
            }),
            part: config.part,
            io_end: config.io_end(),
            flash: config.mapped_flash(),
            mapped_block: None,
            watched: [(); 2].map(|()| vec![false; 1 << 16]),
        }
    }

    /// `None` where there is no memory.
    #[inline]
    pub fn area(&self, address: DataAddress, data: &[u8]) -> Option<Area> {
        if address < self.io_end {
            let is_eeprom =
                self.part.mapped_eeprom.as_ref().is_some_and(|it| it.contains(&address.0));
            Some(if is_eeprom { Area::Eeprom } else { Area::Io })
        } else if self.ram.contains(&address) {
            Some(Area::Ram)
        } else if self.flash.as_ref().is_some_and(|flash| flash.contains(&address)) {
            Some(Area::Flash)
        } else {
            // While the external bus is enabled, external RAM fills the rest of the data space.
            let bus = self.part.io.external_bus.as_ref().filter(|bus| bus.enable.is_set(data))?;
            Some(Area::ExternalRam { wait_states: wait_states(bus, address, data) })
        }
    }

    /// The address in flash that the data space shows at `address`, before it wraps.
    #[inline]
    pub fn flash_address(&self, address: DataAddress) -> Option<u32> {
        self.flash.as_ref().filter(|window| window.contains(&address))?;
        let start = *self.part.mapped_flash.as_ref()?.start();
        Some(self.mapped_block? + u32::from(address.0.checked_sub(start)?))
    }

    /// Copies flash into its window, unless the block that FLMAP selects is there already.
    pub fn map_flash(&mut self, state: &mut State, flash: &Flash) {
        let Some(window) = self.flash.clone() else { return };
        let block = self.flash_map.map_or(0, |at| u32::from(state.data[at] >> 4 & 3));
        let block = Some(block * FLASH_BLOCK_BYTES);
        if std::mem::replace(&mut self.mapped_block, block) != block {
            let bytes = &mut state.data[window.start().index()..=window.end().index()];
            let first = self.flash_address(*window.start()).unwrap_or(0);
            bytes.iter_mut().zip(first..).for_each(|(byte, from)| *byte = flash.byte(from));
        }
    }

    pub fn watch(
        &mut self,
        state: &mut State,
        addresses: RangeInclusive<DataAddress>,
        access: Access,
        on: bool,
    ) {
        let (first, last) = (*addresses.start(), *addresses.end());
        if first > last {
            return;
        }
        self.watched[access as usize][first.index()..=last.index()].fill(on);
        let flash = self.flash.as_ref().filter(|_| access == Access::Read);
        for (area, plain) in [(Some(&self.ram), access.into()), (flash, Plain::ReadFlash)] {
            let common = area.map(|area| first.max(*area.start())..=last.min(*area.end()));
            if let Some(common) = common.filter(|common| !common.is_empty()) {
                state.set_plain(common, plain, !on);
            }
        }
        for &address in self.heap_pointer.iter().flatten() {
            if access == Access::Write && addresses.contains(&address) {
                state.set_plain(address..=address, Plain::WriteRam, false);
            }
        }
    }

    #[inline]
    pub fn is_watched(&self, address: DataAddress, access: Access) -> bool {
        self.watched[access as usize][address.index()]
    }

    pub fn is_heap_pointer(&self, address: DataAddress) -> bool {
        self.heap_pointer.is_some_and(|bytes| bytes.contains(&address))
    }
}

fn wait_states(bus: &ExternalBusSpec, address: DataAddress, data: &[u8]) -> u8 {
    let is_upper = address.0 >= u16::from(Bit::gather(&bus.boundary, data)) * SECTOR_UNIT_BYTES;
    Bit::gather(if is_upper { &bus.upper_waits } else { &bus.lower_waits }, data)
}
