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
    /// The two bytes of the heap pointer. A write to them is never plain, so that it is noticed.
    pub heap_pointer: Option<[DataAddress; 2]>,
    external_bus: Option<&'static ExternalBusSpec>,
    /// The watched bytes that would not be plain anyway.
    watched: FxHashSet<(DataAddress, Access)>,
}

impl Memory {
    pub fn new(config: &Config) -> Self {
        let heap_pointer = config.heap_pointer.map(|low| [low, DataAddress(low.0.wrapping_add(1))]);
        Self {
            ram: config.ram(),
            heap_pointer: heap_pointer
                .filter(|bytes| bytes.iter().all(|at| config.ram().contains(at))),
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
        let mut note = |address| {
            _ = self.watched.remove(&(address, access));
            self.watched.extend(on.then_some((address, access)));
        };
        if !ram.contains(addresses.start()) || !ram.contains(addresses.end()) {
            (addresses.start().0..=addresses.end().0).map(DataAddress).for_each(&mut note);
        }
        for &address in self.heap_pointer.iter().flatten() {
            if access == Access::Write && addresses.contains(&address) {
                state.set_plain(address..=address, access, false);
                note(address);
            }
        }
    }

    /// Whether an access that is not plain is watched.
    #[inline]
    pub fn is_watched(&self, address: DataAddress, access: Access) -> bool {
        self.ram.contains(&address) && !self.writes_heap_pointer(address, access)
            || self.watched.contains(&(address, access))
    }

    pub fn writes_heap_pointer(&self, address: DataAddress, access: Access) -> bool {
        access == Access::Write && self.heap_pointer.is_some_and(|bytes| bytes.contains(&address))
    }
}
