//! Follows one run instruction by instruction, for what counters and traps cannot tell.

use avrprof_isa::semantics::{Cell, Effects};
use avrprof_isa::{Addressing, Class, DataAddress, Flag, Flow, Instruction, Op, WordAddress};
use avrprof_sim::stack_write::StackWrite;
use avrprof_sim::{Access, Machine};

use crate::checks::memory::{Kind, Log, Touch};
use crate::layout::Zone;
use crate::plan::Plan;
use crate::runner::Probe;
use crate::timeline::Recorder;

pub struct Inspector<'a> {
    plan: &'a Plan<'a>,
    pub log: Log<'a>,
    pub recorder: Recorder,
    /// By cell: the instruction that wrote it last.
    writers: [Option<WordAddress>; Cell::COUNT],
    /// By address: whether the run has written it while it was safe from interrupts.
    kept: Vec<bool>,
    /// The calls that the function has made and that have not returned.
    depth: u64,
    /// The last instruction, with SP before it, if it was a return from the function itself.
    pub last_return: Option<(WordAddress, u16)>,
    /// The `CLI` by which the function knows, until it writes I again, that no interrupt can come.
    pub shielded_by: Option<WordAddress>,
    /// The first write of one half of SP after which an interrupt could come before the other.
    pub tears_sp: Option<WordAddress>,
    between_halves: bool,
}

impl<'a> Inspector<'a> {
    /// The run is known to take `cycles`.
    pub fn new(plan: &'a Plan<'a>, cycles: u64) -> Self {
        let addresses = plan.layout.last.index() + 1;
        Self {
            log: Log::new(&plan.layout, plan.layout.free.end),
            recorder: Recorder::new(cycles, addresses),
            writers: [None; _],
            kept: vec![false; addresses],
            depth: 0,
            last_return: None,
            shielded_by: None,
            tears_sp: None,
            between_halves: false,
            plan,
        }
    }

    pub fn writer(&self, cell: Cell) -> Option<WordAddress> {
        self.writers[cell.index()]
    }

    pub fn has_written(&self, address: usize) -> bool {
        self.kept[address]
    }

    fn touch(&mut self, machine: &mut Machine, address: usize, access: Access, by_sp: bool) {
        self.recorder.record(address, access);
        let (by, sp) = (machine.pc, usize::from(machine.state.sp));
        let shielded = self.shielded_by.is_some();
        let zone = self.plan.layout.zone(address);
        let exposed = !by_sp
            && matches!(zone, Zone::Free)
            && (self.log.heap_end(machine)..=sp).contains(&address);
        if access == Access::Write && address < self.kept.len() {
            self.kept[address] = !exposed;
        }
        if exposed && access == Access::Read && self.kept[address] && !shielded {
            self.log.add(Kind::ReadBelowSp, by, address, sp);
        }
        let sp = if by_sp { sp.saturating_sub(1) } else { sp };
        self.log.note(machine, Touch { by, address, access, sp, shielded });
    }
}

impl Probe for Inspector<'_> {
    fn step(&mut self, machine: &mut Machine, instruction: &Instruction) {
        self.recorder.advance(machine.cycles);
        let effects = Effects::of(machine.core(), instruction);
        effects.writes.iter().for_each(|cell| self.writers[cell.index()] = Some(machine.pc));
        if effects.writes.contains(Cell::Flag(Flag::I)) {
            self.shielded_by = (instruction.op == Op::Bclr).then_some(machine.pc);
        }
        if effects.writes.contains(Cell::StackPointer)
            && matches!(instruction.op, Op::Out | Op::Sts)
        {
            let write = StackWrite::at(&machine.program.flash, machine.pc, self.between_halves);
            self.between_halves = write == StackWrite::FirstHalf;
            if self.between_halves && self.shielded_by.is_none() {
                self.tears_sp.get_or_insert(machine.pc);
            }
        }
        self.last_return = None;
        match instruction.flow() {
            Flow::Call if !instruction.reserves_stack() => self.depth += 1,
            Flow::Return if self.depth > 0 => self.depth -= 1,
            Flow::Return => self.last_return = Some((machine.pc, machine.state.sp)),
            _ => {}
        }
        let access = match instruction.class() {
            Class::Load | Class::Stack if instruction.op != Op::Push => Access::Read,
            Class::Store | Class::Stack => Access::Write,
            _ => return,
        };
        match data_address(machine, instruction) {
            Some(at) => {
                self.touch(machine, at.index(), access, instruction.class() == Class::Stack)
            }
            None => self.recorder.flash_loads += 1,
        }
    }
}

/// What a load, a store, `PUSH` or `POP` is about to reach. `None` if that is flash.
fn data_address(machine: &Machine, instruction: &Instruction) -> Option<DataAddress> {
    let (state, k) = (&machine.state, instruction.k as u16);
    Some(DataAddress(match instruction.op {
        Op::Push => state.sp,
        Op::Pop => state.sp.wrapping_add(1),
        Op::Lds | Op::Sts => k,
        Op::LpmZ | Op::LpmZInc | Op::ElpmZ | Op::ElpmZInc => return None,
        _ => {
            let (pointer, addressing) = instruction.pointer()?;
            let before = u16::from(addressing == Addressing::PreDecrement);
            state.pair(pointer).wrapping_add(k).wrapping_sub(before)
        }
    }))
}
