//! Counts one run's loads and stores by buffer and over time.

use std::collections::BTreeMap;

use avrprof_report::{BufferAccesses, Timeline};
use avrprof_sim::Access;

use crate::layout::Zone;
use crate::plan::Plan;
use crate::step::{Reach, Step};

/// Loads and stores.
type Counts = [u32; 2];

pub struct Recorder {
    cycles_per_bin: u64,
    started: Option<u64>,
    column: u32,
    column_end: u64,
    /// By address, within the present column. One more stands for all that lie beyond.
    counts: Vec<Counts>,
    touched: Vec<usize>,
    /// The columns so far, as (column, address, counts).
    cells: Vec<(u32, usize, Counts)>,
    flash_loads: u64,
}

/// What accesses are listed under, in the order of the list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Region {
    Argument(usize),
    Stack,
    Static,
    Other,
}

impl Recorder {
    pub fn new(cycles: u64, addresses: usize) -> Self {
        Self {
            cycles_per_bin: cycles.div_ceil(Timeline::COLUMNS.into()).max(1),
            started: None,
            column: 0,
            column_end: 0,
            counts: vec![[0; 2]; addresses + 1],
            touched: Vec::new(),
            cells: Vec::new(),
            flash_loads: 0,
        }
    }

    /// `step` starts at the cycle `now`.
    #[inline]
    pub fn follow(&mut self, now: u64, step: &Step) {
        if now >= self.column_end {
            self.end_column();
            let started = *self.started.get_or_insert(now);
            let column = (now - started) / self.cycles_per_bin;
            self.column = column as u32;
            self.column_end = started + (column + 1) * self.cycles_per_bin;
        }
        match step.memory {
            Some(Reach::Data(address, access)) => self.record(address, access),
            Some(Reach::Flash(_)) => self.flash_loads += 1,
            None => {}
        }
    }

    fn record(&mut self, address: usize, access: Access) {
        let address = address.min(self.counts.len() - 1);
        if self.counts[address] == [0; 2] {
            self.touched.push(address);
        }
        self.counts[address][access as usize] += 1;
    }

    fn end_column(&mut self) {
        for address in self.touched.drain(..) {
            self.cells.push((self.column, address, std::mem::take(&mut self.counts[address])));
        }
    }

    /// Every buffer, and whatever else was reached. The function used `stack_bytes` of stack.
    pub fn finish(&mut self, plan: &Plan, stack_bytes: u32) -> Vec<BufferAccesses> {
        self.end_column();
        let layout = &plan.layout;
        let stack = layout.free.end.saturating_sub(stack_bytes as usize)..layout.frame.end;
        let static_start = layout.static_data.first().map_or(0, |run| run.start);
        let mut regions = BTreeMap::<_, Vec<_>>::new();
        regions.extend(layout.buffers.iter().map(|b| (Region::Argument(b.argument), Vec::new())));
        for &(column, address, counts) in &self.cells {
            let (region, offset) = match layout.zone(address) {
                Zone::Buffer(it) => (Region::Argument(it.argument), address - it.bytes.start),
                _ if stack.contains(&address) => (Region::Stack, stack.end - 1 - address),
                Zone::Static => (Region::Static, address.saturating_sub(static_start)),
                _ => (Region::Other, 0),
            };
            regions.entry(region).or_default().push((column, offset, counts));
        }
        let describe = |(region, cells): (Region, Vec<_>)| {
            let reach = cells.iter().map(|&(_, offset, _)| offset + 1).max().unwrap_or(0);
            let (name, argument, bytes) = match region {
                Region::Argument(at) => (plan.typed[at].label(), Some(at), layout.buffer(at).len()),
                Region::Stack => ("stack".into(), None, stack.len()),
                Region::Static => ("static data".into(), None, reach),
                Region::Other => ("other".into(), None, 0),
            };
            let total = |access: Access| {
                cells
                    .iter()
                    .map(move |(_, _, counts): &(_, _, Counts)| u64::from(counts[access as usize]))
            };
            BufferAccesses {
                name,
                argument: argument.map(|index| index as u32),
                bytes: bytes as u32,
                loads: total(Access::Read).sum(),
                stores: total(Access::Write).sum(),
                timeline: if bytes > 0 {
                    self.timeline(bytes, &cells)
                } else {
                    Timeline::default()
                },
            }
        };
        let flash = (self.flash_loads > 0).then(|| BufferAccesses {
            name: "flash".into(),
            loads: self.flash_loads,
            ..BufferAccesses::default()
        });
        regions.into_iter().map(describe).chain(flash).collect()
    }

    fn timeline(&self, bytes: usize, cells: &[(u32, usize, Counts)]) -> Timeline {
        let bytes_per_bin = (bytes as u32).div_ceil(Timeline::ROWS);
        let bin = |access: Access| {
            let mut bins = BTreeMap::<_, u32>::new();
            for &(column, offset, counts) in cells.iter().filter(|c| c.2[access as usize] > 0) {
                let row = offset as u32 / bytes_per_bin;
                *bins.entry((column, row)).or_default() += counts[access as usize];
            }
            bins.into_iter().map(|((column, row), count)| [column, row, count]).collect()
        };
        let (loads, stores) = (bin(Access::Read), bin(Access::Write));
        Timeline { cycles_per_bin: self.cycles_per_bin, bytes_per_bin, loads, stores }
    }
}
