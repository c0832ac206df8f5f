//! Where a function may read and write.

use avrprof_isa::semantics::Cell;
use avrprof_isa::{Class, Op};
use avrprof_report::wording::counted;
use avrprof_report::{Severity, Warning, WarningKind};
use avrprof_sim::{Access, Machine, State};

use crate::accesses::{AccessLog, DataAccess, Violation, ViolationKind, is_io};
use crate::argument::Argument;
use crate::case::Case;
use crate::check::{Check, Conclusion, Ended, Finding, Runs};
use crate::layout::Zone;
use crate::plan::Plan;
use crate::step::{Reach, Step};
use crate::wording::byte_ranges;

pub struct Memory<'a> {
    plan: &'a Plan<'a>,
    /// Of the run that is being inspected. It sees the accesses that the memory guard lets through.
    log: AccessLog<'a>,
    /// By address: whether that run has written it while it was safe from interrupts.
    written: Vec<bool>,
    /// By cell: whether it holds a value that the code spells out, as `LDI` does.
    is_constant: [bool; Cell::COUNT],
    /// The `out:` arguments that no inspected run has written, once one has returned.
    unwritten: Option<Vec<usize>>,
}

impl Check for Memory<'_> {
    fn start(&mut self, _: &mut State, _: &Case, is_inspected: bool) {
        if is_inspected {
            let layout = &self.plan.layout;
            self.log = AccessLog::new(layout, layout.free.end);
            self.written = vec![false; layout.last.index() + 1];
            let zero = Cell::Register(self.plan.core().version.convention().zero);
            self.is_constant = std::array::from_fn(|cell| cell == zero.index());
        }
    }

    fn step(&mut self, machine: &mut Machine, step: &Step) {
        if let Some(Reach::Data(address, direction)) = step.memory {
            self.follow_access(machine, step, address, direction);
        }
        self.follow_constants(step);
    }

    fn judge(&mut self, ended: &mut Ended) -> Option<Vec<Finding>> {
        let plan = self.plan;
        let machine = &ended.runner.machine;
        let violations = match ended.is_inspected {
            true => self.log.violations(machine),
            false => ended.trapped.violations(machine),
        };
        let mut findings: Vec<_> = violations.iter().map(|it| describe(plan, it)).collect();
        if ended.is_inspected && ended.has_returned() {
            findings.extend(self.gap_in_result().map(|finding| finding.at(ended.returned_by)));
            let outputs = plan.outputs().filter(|&index| {
                matches!(plan.arguments[index], Argument::Out(1..)) && !plan.is_set_up(index)
            });
            let unwritten = self.unwritten.get_or_insert_with(|| outputs.collect());
            unwritten.retain(|&index| !self.written[plan.layout.buffer(index)].contains(&true));
        }
        findings.sort_by_key(|finding| finding.at);
        Some(findings)
    }

    fn conclude(&self, _: &Runs) -> Conclusion {
        let warning = |&index: &usize| {
            let message = format!("{} was never written, in any run", self.plan.name(index));
            Warning::new(WarningKind::UnwrittenOutput, message)
        };
        Conclusion {
            summary: "writes stay in outputs, stack, heap and static data".into(),
            findings: Vec::new(),
            warnings: self.unwritten.iter().flatten().map(warning).collect(),
        }
    }
}

impl<'a> Memory<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        let log = AccessLog::new(&plan.layout, plan.layout.free.end);
        Self { plan, log, written: Vec::new(), is_constant: [false; _], unwritten: None }
    }

    fn follow_access(
        &mut self,
        machine: &mut Machine,
        step: &Step,
        address: usize,
        direction: Access,
    ) {
        let Step { pc: by, instruction, is_atomic, .. } = *step;
        let (sp, by_sp) = (usize::from(machine.state.sp), instruction.class() == Class::Stack);
        let access =
            DataAccess { by, address, direction, sp: sp.saturating_sub(by_sp.into()), is_atomic };
        let zone = self.plan.layout.zone(address);
        let is_below_sp = !by_sp
            && matches!(zone, Zone::Free)
            && (self.log.heap_end(machine)..=sp).contains(&address);
        if direction == Access::Write && address < self.written.len() {
            self.written[address] = !is_below_sp;
        }
        if is_below_sp && direction == Access::Read && self.written[address] && !is_atomic {
            self.log.add(machine, ViolationKind::ReadBelowSp, access);
        }
        if let (Access::Write, Some((pointer, _))) = (direction, instruction.pointer())
            && is_io(machine, address)
        {
            // A null pointer with a displacement reaches I/O too, and is no less wrong if constant.
            let is_null = !is_register(self.plan, address) && machine.state.pair(pointer) == 0;
            let halves = [pointer, pointer.high()].map(|half| Cell::Register(half).index());
            let kind = match halves.iter().all(|&cell| self.is_constant[cell]) && !is_null {
                true => ViolationKind::ConstantStoreBelowRam,
                false => ViolationKind::StoreBelowRam,
            };
            self.log.add(machine, kind, access);
        }
        if direction == Access::Read
            && instruction.pointer().is_some_and(|(pointer, _)| machine.state.pair(pointer) == 0)
            && matches!(zone, Zone::Ports)
        {
            self.log.add(machine, ViolationKind::NullLoad, access);
        }
        self.log.note(machine, access);
    }

    fn follow_constants(&mut self, &Step { instruction, effects, memory, .. }: &Step) {
        let loaded = Cell::Register(instruction.d).index();
        match (memory, instruction.op) {
            // A pointer that steps on stays what it was.
            (Some(Reach::Data(_, Access::Write)), _) => {}
            (Some(_), _) | (_, Op::In) => self.is_constant[loaded] = false,
            (_, op) => {
                let clears = matches!(op, Op::Eor | Op::Sub) && instruction.d == instruction.r;
                let is_constant = clears
                    || effects.reads.iter().map(Cell::index).all(|cell| self.is_constant[cell]);
                effects
                    .writes
                    .iter()
                    .map(Cell::index)
                    .for_each(|cell| self.is_constant[cell] = is_constant);
            }
        }
    }

    /// Under `--check`, every byte of the result must be written in every run.
    fn gap_in_result(&self) -> Option<Finding> {
        let plan = self.plan;
        let result = plan.numbers.fresh_result(&plan.arguments)?;
        let written = &self.written[plan.layout.buffer(result)];
        let missed: Vec<_> = (0..written.len()).filter(|&offset| !written[offset]).collect();
        (!missed.is_empty()).then(|| {
            let (bytes, name) = (byte_ranges(&missed), plan.name(result));
            let message = format!("the function leaves {bytes} of {name} unwritten");
            Finding::new(Severity::Error, "unwritten-result", message)
        })
    }
}

fn describe(plan: &Plan, violation: &Violation) -> Finding {
    use Severity::{Error, Note, Warning};
    let DataAccess { by, address, sp, .. } = violation.access;
    let below_sp = |verb| {
        format!(
            "{verb} data below SP, where an interrupt would destroy it: {address:#06x} with SP at \
             {sp:#06x}"
        )
    };
    let (severity, kind, deed) = match violation.kind {
        ViolationKind::WriteToInput => {
            let buffer = plan.layout.nearest_buffer(address);
            let hint = match buffer.is_some_and(|(_, it)| plan.arguments[it.argument].is_secret()) {
                true => "; a `secret-inout:N` may be written",
                false => "",
            };
            let deed = format!("writes {}, which is an input{hint}", locate(plan, address));
            (Error, "write-to-input", deed)
        }
        ViolationKind::StrayWrite => {
            (Error, "stray-write", format!("writes {}", locate(plan, address)))
        }
        ViolationKind::WriteToFlash => {
            (Error, "stray-write", format!("writes {address:#06x}, which is mapped flash"))
        }
        ViolationKind::ReadPastBuffer => {
            (Warning, "read-past-buffer", format!("reads {}", locate(plan, address)))
        }
        ViolationKind::WriteBelowSp => (Warning, "write-below-sp", below_sp("keeps")),
        ViolationKind::ReadBelowSp => (Warning, "read-below-sp", below_sp("reads")),
        ViolationKind::NullLoad => (
            Warning,
            "null-load",
            format!("reads {} through a null pointer", locate(plan, address)),
        ),
        // Drivers do pass pointers to I/O around, but no compiler makes one to a register.
        ViolationKind::StoreBelowRam => {
            let severity = if is_register(plan, address) { Error } else { Warning };
            let deed = "through a pointer, as it would through a null one";
            (severity, "io-store", format!("stores into {} {deed}", locate(plan, address)))
        }
        ViolationKind::ConstantStoreBelowRam => {
            // avr-libc's `eeprom_read_dword` fills its result registers in this way.
            let function = plan.target.image().functions().at(by.byte());
            let is_library = function.is_some_and(|it| it.name.starts_with("eeprom_read_"));
            let severity = if is_register(plan, address) && !is_library { Warning } else { Note };
            let deed = "through a constant pointer";
            (severity, "io-store", format!("stores into {} {deed}", locate(plan, address)))
        }
    };
    let finding = Finding::new(severity, kind, format!("{} {deed}", plan.quote(by)));
    finding.at(by).called_from(violation.callers.clone())
}

/// Whether `address` is that of one of r0 to r31, which have none on the newer cores.
fn is_register(plan: &Plan, address: usize) -> bool {
    address < plan.core().version.mapped_registers().into()
}

/// An address by the buffer that it is in or next to, or by what else it is.
fn locate(plan: &Plan, address: usize) -> String {
    let layout = &plan.layout;
    let nearest = layout.nearest_buffer(address).filter(|_| layout.guarded.contains(&address));
    let Some((distance, buffer)) = nearest else {
        return match address {
            _ if is_register(plan, address) => format!("the register r{address}"),
            _ if address < layout.ram_start => format!("I/O space at {address:#06x}"),
            _ => format!("{address:#06x}, outside the buffers, stack, heap and static data"),
        };
    };
    let (name, bytes) = (plan.name(buffer.argument), counted(distance as u64, "byte"));
    match address.checked_sub(buffer.bytes.start) {
        Some(offset) if distance == 0 => format!("byte {offset} of {name}"),
        Some(_) => format!("{bytes} past the end of {name}"),
        None => format!("{bytes} before the start of {name}"),
    }
}
