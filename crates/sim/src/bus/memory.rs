//! What an access finds where there is no plain RAM: external RAM, a watchpoint, or nothing.

use std::ops::RangeInclusive;

use avrprof_isa::DataAddress;
use avrprof_parts::io::{Bit, ExternalBusSpec};
use rustc_hash::FxHashSet;

use crate::config::Config;
use crate::state::{Access, State};

const SECTOR_UNIT_BYTES: u16 = 0x2000;

pub struct Memory {
    pub ram: RangeInclusive<DataAddress>,
    /// Whether external RAM may differ from the bus's snapshot.
    pub external_ram_written: bool,
    external_bus: Option<&'static ExternalBusSpec>,
    /// The watched bytes outside `ram`. Inside it, they are the bytes that are not plain.
    watched: FxHashSet<(DataAddress, Access)>,
}

impl Memory {
    pub fn new(config: &Config) -> Self {
        Self {
            ram: config.ram(),
            external_ram_written: false,
            external_bus: config.part.io.external_bus.as_ref(),
            watched: FxHashSet::default(),
        }
    }

    /// The wait states at `address`, if it is external RAM. While the external bus is enabled, that
    /// fills the data space above the internal RAM.
    pub fn wait_states(&self, address: DataAddress, data: &[u8]) -> Option<u8> {
        let bus = self.external_bus?;
        let is_upper = address.0 >= u16::from(Bit::gather(&bus.boundary, data)) * SECTOR_UNIT_BYTES;
        let waits = Bit::gather(if is_upper { &bus.upper_waits } else { &bus.lower_waits }, data);
        (bus.enable.is_set(data) && address > *self.ram.end()).then_some(waits)
    }

    pub fn watch(
        &mut self,
        state: &mut State,
        addresses: RangeInclusive<DataAddress>,
        access: Access,
        on: bool,
    ) {
        let ram = &self.ram;
        let in_ram = *addresses.start().max(ram.start())..=*addresses.end().min(ram.end());
        if !in_ram.is_empty() {
            state.set_plain(in_ram, access, !on);
        }
        if !ram.contains(addresses.start()) || !ram.contains(addresses.end()) {
            for address in (addresses.start().0..=addresses.end().0).map(DataAddress) {
                _ = self.watched.remove(&(address, access));
                self.watched.extend(on.then_some((address, access)));
            }
        }
    }

    /// Whether an access that is not plain is watched.
    #[inline]
    pub fn is_watched(&self, address: DataAddress, access: Access) -> bool {
        self.ram.contains(&address) || self.watched.contains(&(address, access))
    }
}
