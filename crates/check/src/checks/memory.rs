//! Where a function may read and write.

use std::collections::{BTreeMap, BTreeSet};

use avrprof_isa::WordAddress;
use avrprof_report::wording::counted;
use avrprof_report::{Finding, Severity, Stop};
use avrprof_sim::{Access, Machine};

use super::{Evidence, Examined, byte_ranges, finding, quote};
use crate::layout::{Layout, Zone};
use crate::plan::Plan;

/// A write this far below SP, or below other such writes, is a careless use of the stack. One
/// that is further away has gone astray.
const STACK_REACH: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    WriteToInput,
    StrayWrite,
    ReadPastBuffer,
    WriteBelowSp,
    ReadBelowSp,
}

#[derive(Clone, Copy)]
pub struct Trespass {
    kind: Kind,
    by: WordAddress,
    address: usize,
    sp: usize,
}

impl Trespass {
    pub fn severity(&self) -> Severity {
        if self.kind <= Kind::StrayWrite { Severity::Error } else { Severity::Warning }
    }
}

/// One access to the data space.
#[derive(Clone, Copy)]
pub struct Touch {
    pub by: WordAddress,
    pub address: usize,
    pub access: Access,
    /// After the access.
    pub sp: usize,
    /// Whether the function has turned interrupts off.
    pub shielded: bool,
}

/// The doubtful accesses of one run.
pub struct Log<'a> {
    layout: &'a Layout,
    /// The first of each kind by each instruction.
    found: BTreeMap<(Kind, WordAddress), Trespass>,
    /// The writes to free memory below SP. Only the whole run shows which were stack or heap.
    loose: BTreeMap<(usize, WordAddress), Touch>,
    /// The lowest address that is taken for stack.
    stack_start: usize,
    heap_end: usize,
}

impl<'a> Log<'a> {
    pub fn new(layout: &'a Layout, stack_start: usize) -> Self {
        let (found, loose) = (BTreeMap::new(), BTreeMap::new());
        Self { layout, found, loose, stack_start, heap_end: 0 }
    }

    /// As far as the heap has reached in this run.
    pub fn heap_end(&mut self, machine: &Machine) -> usize {
        self.heap_end = self.heap_end.max(self.layout.heap_end(machine));
        self.heap_end
    }

    pub fn add(&mut self, kind: Kind, by: WordAddress, address: usize, sp: usize) {
        self.found.entry((kind, by)).or_insert(Trespass { kind, by, address, sp });
    }

    pub fn note(&mut self, machine: &mut Machine, touch: Touch) {
        let Touch { by, address, access, sp, .. } = touch;
        let kind = match (self.layout.zone(address), access) {
            (Zone::Buffer(buffer), Access::Write) if !buffer.writable => Kind::WriteToInput,
            (Zone::Guard, Access::Read) => Kind::ReadPastBuffer,
            (Zone::Guard, Access::Write) => Kind::StrayWrite,
            (Zone::Free, Access::Write) => return self.note_free_write(machine, touch),
            _ => return,
        };
        self.add(kind, by, address, sp);
    }

    fn note_free_write(&mut self, machine: &mut Machine, touch: Touch) {
        // A function may have switched to a stack in static data.
        let is_on_stack = self.layout.free.contains(&(touch.sp + 1));
        if is_on_stack {
            self.stack_start = self.stack_start.min(touch.sp + 1);
        }
        if is_on_stack && touch.address > touch.sp || touch.address < self.heap_end(machine) {
            return;
        }
        self.loose.entry((touch.address, touch.by)).or_insert(touch);
        if touch.address + STACK_REACH >= self.stack_start {
            // It may bring earlier writes within reach.
            let before = self.stack_start;
            for (&(address, _), _) in self.loose.range(..(before, touch.by)).rev() {
                if address + STACK_REACH < self.stack_start || address < self.heap_end {
                    break;
                }
                self.stack_start = self.stack_start.min(address);
            }
            let lowest = if self.stack_start < before { self.stack_start } else { touch.address };
            machine.calls.stack().note_write_below_sp(lowest as u16);
        }
    }

    /// All that the run, which is over, should not have done.
    pub fn trespasses(&mut self, machine: &Machine) -> Vec<Trespass> {
        if self.found.is_empty() && self.loose.is_empty() {
            return Vec::new();
        }
        let heap_end = self.heap_end(machine);
        for (_, touch) in self.loose.split_off(&(heap_end, WordAddress(0))).into_iter().rev() {
            let is_stack = touch.address + STACK_REACH >= self.stack_start;
            if is_stack {
                self.stack_start = self.stack_start.min(touch.address);
            }
            let kind = if is_stack { Kind::WriteBelowSp } else { Kind::StrayWrite };
            if !is_stack || !touch.shielded {
                self.add(kind, touch.by, touch.address, touch.sp);
            }
        }
        self.found.values().copied().collect()
    }
}

pub fn conclude(plan: &Plan, evidence: &Evidence) -> (String, Vec<Finding>) {
    let mut named = BTreeSet::new();
    let trespasses = evidence.values().flat_map(|examined| &examined.outcome.trespasses);
    let distinct = trespasses.filter(|trespass| named.insert((trespass.kind, trespass.by)));
    let mut findings: Vec<_> = distinct.map(|trespass| describe(plan, trespass)).collect();
    findings.extend(evidence.values().find_map(|examined| unwritten(plan, examined)));
    findings.sort_by_key(|finding| finding.place.as_ref().map(|place| place.address));
    ("writes stay in outputs, stack, heap and static data".into(), findings)
}

fn describe(plan: &Plan, trespass: &Trespass) -> Finding {
    let Trespass { kind, by, address, sp } = *trespass;
    let below_sp = || format!("{address:#06x} with SP at {sp:#06x}");
    let deed = match kind {
        Kind::WriteToInput => format!("writes {}, which is an input", locate(plan, address)),
        Kind::StrayWrite => format!("writes {}", locate(plan, address)),
        Kind::ReadPastBuffer => format!("reads {}", locate(plan, address)),
        Kind::WriteBelowSp => {
            format!("keeps data below SP, where an interrupt would destroy it: {}", below_sp())
        }
        Kind::ReadBelowSp => {
            format!("reads data below SP, where an interrupt would destroy it: {}", below_sp())
        }
    };
    finding(plan, trespass.severity(), Some(by), format!("{} {deed}", quote(plan, by)))
}

/// An address by the buffer that it is in or next to.
fn locate(plan: &Plan, address: usize) -> String {
    let layout = &plan.layout;
    let distance = |bytes: &std::ops::Range<usize>| {
        bytes.start.saturating_sub(address).max((address + 1).saturating_sub(bytes.end))
    };
    let nearest = layout.buffers.iter().min_by_key(|buffer| distance(&buffer.bytes));
    let Some(buffer) = nearest.filter(|_| layout.guarded.contains(&address)) else {
        return format!("{address:#06x}, outside the buffers, stack, heap and static data");
    };
    let (name, bytes) =
        (plan.name(buffer.argument), counted(distance(&buffer.bytes) as u64, "byte"));
    match address.checked_sub(buffer.bytes.start) {
        Some(offset) if address < buffer.bytes.end => format!("byte {offset} of {name}"),
        Some(_) => format!("{bytes} past the end of {name}"),
        None => format!("{bytes} before the start of {name}"),
    }
}

fn unwritten(plan: &Plan, examined: &Examined) -> Option<Finding> {
    let result = plan.numbers.fresh_result(&plan.arguments)?;
    let returned = examined.outcome.run.stop == Stop::Returned;
    let inspector = examined.inspector.as_ref().filter(|_| returned)?;
    let bytes = plan.layout.buffer(result).enumerate();
    let missed: Vec<_> = bytes.filter(|&(_, at)| !inspector.has_written(at)).map(|b| b.0).collect();
    (!missed.is_empty()).then(|| {
        let message = format!(
            "the function leaves {} of {} unwritten",
            byte_ranges(&missed),
            plan.name(result)
        );
        finding(plan, Severity::Error, examined.returned_by, message)
    })
}
