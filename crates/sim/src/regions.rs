//! The stretches of a run that the firmware marks by name.

use rustc_hash::FxHashMap;

use crate::flash::Flash;
use crate::host::WarningKind;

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
    /// How long the pass that is open has lasted at the thread time `now`.
    pub fn open_cycles(&self, now: u64) -> Option<u64> {
        (self.open > 0).then(|| now.saturating_sub(self.started))
    }
}

#[derive(Default)]
pub(crate) struct Regions {
    /// In the order in which they were first met.
    pub all: Vec<Region>,
    /// By the address of a name, of which each marker has its own copy.
    indices: FxHashMap<u16, Option<usize>>,
}

fn region_name(text: &[u8]) -> String {
    match text.split_at_checked(MAX_NAME_BYTES) {
        Some((kept, [_, ..])) => format!("{}…", String::from_utf8_lossy(kept)),
        _ => String::from_utf8_lossy(text).into_owned(),
    }
}

/// A `name` is the flash address of a string, and `now` is the time of the running thread.
impl Regions {
    pub fn begin(&mut self, flash: &Flash, name: u16, now: u64) -> Result<(), WarningKind> {
        let region = self.region(flash, name)?;
        if region.open == 0 {
            region.started = now;
        }
        region.open += 1;
        Ok(())
    }

    pub fn end(&mut self, flash: &Flash, name: u16, now: u64) -> Result<(), WarningKind> {
        let region = self.region(flash, name)?;
        let open = region.open.checked_sub(1);
        region.open = open.ok_or_else(|| WarningKind::RegionNotOpen(region.name.clone()))?;
        if region.open == 0 {
            let cycles = now.saturating_sub(region.started);
            region.min_cycles =
                if region.count == 0 { cycles } else { region.min_cycles.min(cycles) };
            region.max_cycles = region.max_cycles.max(cycles);
            region.total_cycles += cycles;
            region.count += 1;
        }
        Ok(())
    }

    pub fn abandon_open(&mut self) {
        self.all.iter_mut().for_each(|region| region.open = 0);
    }

    fn region(&mut self, flash: &Flash, name: u16) -> Result<&mut Region, WarningKind> {
        let Self { all, indices } = self;
        let index = *indices.entry(name).or_insert_with(|| {
            let name = region_name(flash.text(name));
            all.iter().position(|region| region.name == name).or_else(|| {
                (all.len() < MAX_REGIONS).then(|| {
                    all.push(Region { name, ..Region::default() });
                    all.len() - 1
                })
            })
        });
        Ok(&mut all[index.ok_or(WarningKind::TooManyRegions(MAX_REGIONS))?])
    }
}
