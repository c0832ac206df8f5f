//! Sorts a run's accesses to memory into those that are allowed and those that are not.

use std::collections::BTreeMap;

use avrprof_isa::{DataAddress, WordAddress};
use avrprof_sim::{Access, Area, Machine};

use crate::layout::{Layout, Zone};
use crate::step::callers;

/// A write this far below SP, or below other such writes, is a careless use of the stack. One
/// that is further away has gone astray.
const STACK_REACH: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ViolationKind {
    WriteToInput,
    StrayWrite,
    WriteToFlash,
    ReadPastBuffer,
    WriteBelowSp,
    ReadBelowSp,
    /// A store through a pointer into the registers or I/O, as through a null pointer.
    StoreBelowRam,
    /// The same through a pointer that the code spells out, so that it is probably meant.
    ConstantStoreBelowRam,
    NullLoad,
}

/// An access that a function should not make.
#[derive(Clone)]
pub struct Violation {
    pub kind: ViolationKind,
    pub access: DataAccess,
    pub callers: Vec<WordAddress>,
}

/// One access to the data space.
#[derive(Clone, Copy)]
pub struct DataAccess {
    pub by: WordAddress,
    pub address: usize,
    pub direction: Access,
    /// After the access.
    pub sp: usize,
    /// Whether the function has turned interrupts off.
    pub is_atomic: bool,
}

/// The doubtful accesses of one run.
pub struct AccessLog<'a> {
    layout: &'a Layout,
    /// The first of each kind by each instruction.
    found: BTreeMap<(ViolationKind, WordAddress), Violation>,
    /// The writes to free memory below SP. Only the whole run shows which were stack or heap.
    loose: BTreeMap<(usize, WordAddress), Violation>,
    /// The lowest address that is taken for stack.
    stack_start: usize,
    heap_end: usize,
}

impl<'a> AccessLog<'a> {
    pub fn new(layout: &'a Layout, stack_start: usize) -> Self {
        let (found, loose) = (BTreeMap::new(), BTreeMap::new());
        Self { layout, found, loose, stack_start, heap_end: 0 }
    }

    /// As far as the heap has reached in this run.
    pub fn heap_end(&mut self, machine: &Machine) -> usize {
        self.heap_end = self.heap_end.max(self.layout.heap_end(machine));
        self.heap_end
    }

    pub fn add(&mut self, machine: &mut Machine, kind: ViolationKind, access: DataAccess) {
        let violation = || Violation { kind, access, callers: callers(machine) };
        self.found.entry((kind, access.by)).or_insert_with(violation);
    }

    /// Adds `access` if its address alone shows that it is wrong.
    pub fn note(&mut self, machine: &mut Machine, access: DataAccess) {
        let kind = match (self.layout.zone(access.address), access.direction) {
            (Zone::Buffer(it), Access::Write) if !it.writable => ViolationKind::WriteToInput,
            (Zone::Guard, Access::Read) => ViolationKind::ReadPastBuffer,
            (Zone::Guard, Access::Write) => ViolationKind::StrayWrite,
            (Zone::Elsewhere, Access::Write)
                if area(machine, access.address) == Some(Area::Flash) =>
            {
                ViolationKind::WriteToFlash
            }
            (Zone::Free, Access::Write) => return self.note_free_write(machine, access),
            _ => return,
        };
        self.add(machine, kind, access);
    }

    fn note_free_write(&mut self, machine: &mut Machine, access: DataAccess) {
        let DataAccess { by, address, sp, .. } = access;
        // A function may have switched to a stack in static data.
        let is_on_stack = self.layout.free.contains(&(sp + 1));
        if is_on_stack {
            self.stack_start = self.stack_start.min(sp + 1);
        }
        if is_on_stack && address > sp || address < self.heap_end(machine) {
            return;
        }
        let kind = ViolationKind::StrayWrite;
        let stray = || Violation { kind, access, callers: callers(machine) };
        self.loose.entry((address, by)).or_insert_with(stray);
        if address + STACK_REACH >= self.stack_start {
            // It may bring earlier writes within reach.
            let before = self.stack_start;
            for (&(earlier, _), _) in self.loose.range(..(before, by)).rev() {
                if earlier + STACK_REACH < self.stack_start || earlier < self.heap_end {
                    break;
                }
                self.stack_start = self.stack_start.min(earlier);
            }
            let lowest = if self.stack_start < before { self.stack_start } else { address };
            machine.profiler.calls.stack().note_write_below_sp(lowest as u16);
        }
    }

    /// All that the run, which is over, should not have done.
    pub fn violations(&mut self, machine: &Machine) -> Vec<Violation> {
        if !self.loose.is_empty() {
            self.sort_loose_writes(machine);
        }
        std::mem::take(&mut self.found).into_values().collect()
    }

    fn sort_loose_writes(&mut self, machine: &Machine) {
        let heap_end = self.heap_end(machine);
        for mut write in self.loose.split_off(&(heap_end, WordAddress(0))).into_values().rev() {
            if write.access.address + STACK_REACH >= self.stack_start {
                self.stack_start = self.stack_start.min(write.access.address);
                write.kind = ViolationKind::WriteBelowSp;
            }
            if write.kind == ViolationKind::StrayWrite || !write.access.is_atomic {
                self.found.entry((write.kind, write.access.by)).or_insert(write);
            }
        }
    }
}

fn area(machine: &Machine, address: usize) -> Option<Area> {
    machine.area(DataAddress(address as u16))
}

/// Whether `address` is that of a register, of the processor or of a peripheral.
pub fn is_io(machine: &Machine, address: usize) -> bool {
    area(machine, address) == Some(Area::Io)
}
