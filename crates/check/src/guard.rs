//! The memory guard, which holds every run to its permissions at full speed.
//!
//! The machine traps accesses to inputs, guard bytes, free memory and I/O, and nothing else costs
//! time. A trap is logged, and its address is then left open for the rest of the run. So the stack
//! traps only where it grows.

use std::ops::Range;

use avrprof_isa::{DataAddress, Flow, WordAddress};
use avrprof_sim::{Access, Machine};

use crate::accesses::{AccessLog, DataAccess, ViolationKind, is_io};
use crate::layout::{Layout, Zone};

pub struct Guard<'a> {
    layout: &'a Layout,
    /// What is open when a run starts.
    kept: Openings,
    open: Openings,
    pub log: AccessLog<'a>,
    /// The instruction that took the return address, unless that was open.
    pub returned_by: Option<WordAddress>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Openings {
    /// The free memory that is still watched, between heap and stack.
    between: Range<usize>,
    bytes: Vec<(usize, Access)>,
}

impl Openings {
    pub fn none(layout: &Layout) -> Self {
        Self { between: layout.free.clone(), bytes: Vec::new() }
    }

    /// The free memory that neither stack nor heap has written.
    pub fn spare_bytes(&self) -> usize {
        self.between.len()
    }
}

impl<'a> Guard<'a> {
    pub fn new(layout: &'a Layout, machine: &mut Machine) -> Self {
        let (open, log) = (Openings::none(layout), AccessLog::new(layout, layout.free.end));
        let mut guard = Self { layout, kept: open.clone(), open, log, returned_by: None };
        // The machine may come from a call with another layout.
        for access in [Access::Read, Access::Write] {
            watch(machine, layout.free.start..layout.frame.end, access, false);
        }
        guard.raise(machine);
        guard
    }

    /// What the last run left open.
    pub fn openings(&self) -> Openings {
        self.open.clone()
    }

    pub fn keep(&mut self, openings: Openings, machine: &mut Machine) {
        self.kept = openings;
        self.close(machine);
    }

    /// Forgets the last run.
    pub fn close(&mut self, machine: &mut Machine) {
        if self.open != self.kept {
            self.raise(machine);
        }
        // Writes that pass through an opening are not seen, and may have extended the stack.
        let Openings { between, bytes } = &self.kept;
        let unseen = bytes.iter().map(|&(address, _)| address).filter(|at| between.contains(at));
        self.log = AccessLog::new(self.layout, unseen.fold(between.end, usize::min));
        self.returned_by = None;
    }

    fn raise(&mut self, machine: &mut Machine) {
        let layout = self.layout;
        self.open.clone_from(&self.kept);
        watch(machine, 0..layout.ram_start, Access::Write, true);
        if let Some(window) = machine.config().mapped_flash() {
            machine.watch(window, Access::Write, true);
        }
        watch(machine, layout.free.clone(), Access::Write, false);
        watch(machine, self.open.between.clone(), Access::Write, true);
        watch(machine, layout.frame.start..layout.frame.start + 1, Access::Read, true);
        watch(machine, layout.guarded.clone(), Access::Read, true);
        watch(machine, layout.guarded.clone(), Access::Write, true);
        for buffer in &layout.buffers {
            watch(machine, buffer.bytes.clone(), Access::Read, false);
            watch(machine, buffer.bytes.clone(), Access::Write, !buffer.writable);
        }
        for &(address, access) in &self.open.bytes {
            watch(machine, address..address + 1, access, false);
        }
    }

    /// The instruction at `by` has just made a watched access.
    pub fn trapped(
        &mut self,
        machine: &mut Machine,
        by: WordAddress,
        address: usize,
        access: Access,
    ) {
        let sp = usize::from(machine.state.sp);
        let trapped = DataAccess { by, address, direction: access, sp, is_atomic: false };
        self.log.note(machine, trapped);
        let instruction = machine.program.flash.instruction(by);
        if is_io(machine, address) && instruction.is_some_and(|it| it.pointer().is_some()) {
            self.log.add(machine, ViolationKind::StoreBelowRam, trapped);
        }
        let (between, heap_end) = (&mut self.open.between, self.log.heap_end(machine));
        let opened = match self.layout.zone(address) {
            Zone::Free if address < heap_end => {
                let end = heap_end.min(between.end);
                std::mem::replace(&mut between.start, end)..end
            }
            Zone::Free if address > sp && self.layout.free.contains(&(sp + 1)) => {
                let start = (sp + 1).clamp(between.start, between.end);
                start..std::mem::replace(&mut between.end, start)
            }
            zone => {
                if matches!(zone, Zone::Frame) {
                    if instruction.is_none_or(|reader| reader.flow() != Flow::Return) {
                        return;
                    }
                    self.returned_by = Some(by);
                }
                self.open.bytes.push((address, access));
                address..address + 1
            }
        };
        watch(machine, opened, access, false);
    }
}

fn watch(machine: &mut Machine, addresses: Range<usize>, access: Access, on: bool) {
    if !addresses.is_empty() {
        let [first, last] = [addresses.start, addresses.end - 1].map(|at| DataAddress(at as u16));
        machine.watch(first..=last, access, on);
    }
}
