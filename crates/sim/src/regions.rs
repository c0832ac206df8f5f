//! The stretches of a run that the firmware marks by name.

use rustc_hash::FxHashMap;

use crate::{Machine, WarningKind};

const MAX_REGIONS: usize = 4096;
const MAX_NAME_BYTES: usize = 2048;

/// Its cycles are counted like a function's: without handlers or sleep, and recursion once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub name: String,
    /// The passes that reached their end.
    pub count: u64,
    pub total_cycles: u64,
    pub min_cycles: u64,
    pub max_cycles: u64,
    /// How many more times it has begun than ended.
    pub open: u64,
    started: u64,
}

impl Region {
    /// How long the pass that is open has lasted at the [`Machine::thread_time`] `now`.
    pub fn open_cycles(&self, now: u64) -> Option<u64> {
        (self.open > 0).then(|| now.saturating_sub(self.started))
    }
}

#[derive(Default)]
pub(crate) struct Regions {
    all: Vec<Region>,
    /// By the address of a name, of which each marker has its own copy.
    indices: FxHashMap<u16, Option<usize>>,
}

impl Regions {
    pub fn abandon_open(&mut self) {
        self.all.iter_mut().for_each(|region| region.open = 0);
    }
}

fn region_name(text: &[u8]) -> String {
    match text.split_at_checked(MAX_NAME_BYTES) {
        Some((kept, [_, ..])) => format!("{}…", String::from_utf8_lossy(kept)),
        _ => String::from_utf8_lossy(text).into_owned(),
    }
}

impl Machine {
    /// The clock of regions, which leaves out sleep, handlers and other threads.
    pub fn thread_time(&mut self) -> u64 {
        let time = self.awake_cycles();
        self.calls.stack().thread_time(time)
    }

    /// In the order in which they were first met.
    pub fn regions(&self) -> &[Region] {
        &self.regions.all
    }

    pub(crate) fn begin_region(&mut self, name: u16) {
        let now = self.thread_time();
        let Some(region) = self.region(name) else { return };
        if region.open == 0 {
            region.started = now;
        }
        region.open += 1;
    }

    pub(crate) fn end_region(&mut self, name: u16) {
        let now = self.thread_time();
        let Some(region) = self.region(name) else { return };
        let Some(open) = region.open.checked_sub(1) else {
            let warning = WarningKind::RegionNotOpen(region.name.clone());
            return self.warn(warning);
        };
        region.open = open;
        if open == 0 {
            let cycles = now.saturating_sub(region.started);
            region.min_cycles =
                if region.count == 0 { cycles } else { region.min_cycles.min(cycles) };
            region.max_cycles = region.max_cycles.max(cycles);
            region.total_cycles += cycles;
            region.count += 1;
        }
    }

    fn region(&mut self, name: u16) -> Option<&mut Region> {
        let Regions { all, indices } = &mut self.regions;
        let index = *indices.entry(name).or_insert_with(|| {
            let name = region_name(&self.program.flash.text(name));
            all.iter().position(|region| region.name == name).or_else(|| {
                (all.len() < MAX_REGIONS).then(|| {
                    all.push(Region { name, ..Region::default() });
                    all.len() - 1
                })
            })
        });
        if index.is_none() {
            self.warn(WarningKind::TooManyRegions(MAX_REGIONS));
        }
        Some(&mut self.regions.all[index?])
    }
}
