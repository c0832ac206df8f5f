//! Flash, decoded as it is first executed, with a counter on each instruction.

use std::ops::Range;

use avrprof_isa::{Flow, Instruction, Op, WordAddress};
use bitflags::bitflags;
use rustc_hash::FxHashMap;

use crate::config::Config;
use crate::flash::{ERASED, Flash};
use crate::functions::Functions;
use crate::request::Request;
use crate::stack_write::StackWrite;
use crate::stop::FaultKind;

bitflags! {
    /// Reasons for the interpreter to leave its fast path at an instruction.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Marks: u8 {
        const UNDECODED = 1;
        /// The next instruction belongs to another function, or lies past the wrap of flash.
        const NEXT_LEAVES = 1 << 1;
        /// The target of this branch, skip or jump belongs to another function.
        const TARGET_LEAVES = 1 << 2;
        const JUMPS_TO_ITSELF = 1 << 3;
        /// The accelerator wants to run from here.
        const ACCELERATED = 1 << 4;
        const BREAKPOINT = 1 << 5;
        /// A direct call returns to here.
        const RETURN_POINT = 1 << 6;
        /// This is a request to the simulator, which takes no cycles and is not counted.
        const REQUEST = 1 << 7;

        /// The machine may have to stop before this instruction.
        const MAY_STOP = Self::BREAKPOINT.bits() | Self::RETURN_POINT.bits();
        const LEAVES = Self::NEXT_LEAVES.bits() | Self::TARGET_LEAVES.bits();
    }
}

impl Marks {
    /// The mark of an instruction that leaves its function if it `jumps`, or if it does not.
    pub const fn leaves(jumps: bool) -> Self {
        if jumps { Self::TARGET_LEAVES } else { Self::NEXT_LEAVES }
    }
}

/// A word of flash, as the start of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub instruction: Instruction,
    pub count: u64,
    /// How often it took its slower course: the branch or skip, or a load from mapped flash.
    pub taken: u64,
    /// Where a skip, or a direct branch, jump or call, goes.
    pub target: WordAddress,
    pub cycles: u8,
    /// What the slower course adds.
    pub taken_cycles: u8,
    pub words: u8,
    pub marks: Marks,
}

impl Slot {
    const UNDECODED: Self = Self {
        instruction: Instruction::new(Op::Nop),
        count: 0,
        taken: 0,
        target: WordAddress(0),
        cycles: 0,
        taken_cycles: 0,
        words: 0,
        marks: Marks::UNDECODED,
    };
}

pub struct Program {
    pub flash: Flash,
    pub(crate) slots: Vec<Slot>,
    pub(crate) functions: Functions,
    decoded: Vec<WordAddress>,
    stack_writes: FxHashMap<(WordAddress, bool), StackWrite>,
}

impl Program {
    pub(crate) fn new(config: &Config, flash: &[u8]) -> Self {
        let words = flash.len().div_ceil(2);
        Self {
            flash: Flash::new(config, flash),
            slots: vec![Slot::UNDECODED; words],
            functions: Functions::new(&config.functions, WordAddress(words as u32)),
            decoded: Vec::new(),
            stack_writes: FxHashMap::default(),
        }
    }

    /// The instructions decoded so far, in that order.
    pub fn decoded(&self) -> &[WordAddress] {
        &self.decoded
    }

    /// `None` past the end of the program.
    pub fn slot(&self, address: WordAddress) -> Option<&Slot> {
        self.slots.get(address.index())
    }

    pub fn slot_mut(&mut self, address: WordAddress) -> Option<&mut Slot> {
        self.slots.get_mut(address.index())
    }

    pub fn is_marked(&self, address: WordAddress, marks: Marks) -> bool {
        self.slot(address).is_some_and(|slot| slot.marks.intersects(marks))
    }

    pub fn mark(&mut self, address: WordAddress, marks: Marks, on: bool) {
        if let Some(slot) = self.slot_mut(address) {
            slot.marks.set(marks, on);
        }
    }

    pub fn unmark_all(&mut self, marks: Marks) {
        self.slots.iter_mut().for_each(|slot| slot.marks.set(marks, false));
    }

    /// Whether the decoding of the instruction at `address` has looked at any of `words`. A skip
    /// looks at the instruction after it.
    pub(crate) fn depends_on(address: WordAddress, words: &Range<WordAddress>) -> bool {
        address < words.end && address.offset(1) >= words.start
    }

    /// Puts `bytes` in flash, and forgets the instructions that they replace, with their counts.
    pub(crate) fn rewrite(&mut self, words: Range<WordAddress>, bytes: &[u8]) {
        self.flash.write(words.start.byte().index(), bytes);
        if words.end.index() > self.slots.len() {
            self.slots.resize(words.end.index(), Slot::UNDECODED);
            self.functions.extend_to(self.flash.end());
        }
        for address in self.decoded.extract_if(.., |&mut at| Self::depends_on(at, &words)) {
            let slot = &mut self.slots[address.index()];
            *slot =
                Slot { marks: Marks::UNDECODED | slot.marks & Marks::MAY_STOP, ..Slot::UNDECODED };
        }
        self.stack_writes.clear();
    }

    /// [`StackWrite::at`], worked out once for each instruction.
    pub(crate) fn stack_write(&mut self, address: WordAddress, is_second: bool) -> StackWrite {
        let classify = || StackWrite::at(&self.flash, address, is_second);
        *self.stack_writes.entry((address, is_second)).or_insert_with(classify)
    }

    /// The instruction at `address`, or the fault that executing it would be.
    #[inline]
    pub fn fetch(&mut self, address: WordAddress) -> Result<Slot, FaultKind> {
        match self.slot(address) {
            Some(slot) if !slot.marks.intersects(Marks::UNDECODED) => Ok(*slot),
            _ => self.decode(address),
        }
    }

    #[cold]
    fn decode(&mut self, address: WordAddress) -> Result<Slot, FaultKind> {
        let word = self.flash.word(address);
        let function = self.functions.containing(address).filter(|_| word != ERASED);
        let function = function.ok_or(FaultKind::EmptyFlash { target: address })?;
        let instruction = self.flash.instruction(address).ok_or(FaultKind::IllegalOpcode(word))?;
        let core = self.flash.core;
        let is_request = Request::at(&self.flash, address, &instruction).is_some();
        if !is_request && !core.has(&instruction) {
            return Err(match core.features.contains(instruction.op.spec().needs) {
                true => FaultKind::MissingRegister(instruction),
                false => FaultKind::MissingInstruction(instruction),
            });
        }
        let next = self.flash.wrap(address.offset(instruction.words() as i32));
        let flow = if instruction.reserves_stack() { Flow::Next } else { instruction.flow() };
        if flow == Flow::Call && next.0 >> (8 * core.return_address_bytes) != 0 {
            return Err(FaultKind::CallOutOfReach);
        }

        let taken_cycles = match flow {
            Flow::Skip => self.flash.instruction(next).map_or(1, |skipped| skipped.words()),
            Flow::Branch => 1,
            _ if instruction.loads_data() => core.timing.mapped_load_adds.into(),
            _ => 0,
        };
        let target = match flow {
            Flow::Skip => Some(next.offset(taken_cycles as i32)),
            _ => instruction.target(address),
        };
        let target = target.map(|target| self.flash.wrap(target));
        let jumps_to = target.filter(|_| matches!(flow, Flow::Branch | Flow::Skip | Flow::Jump));
        let falls_through = matches!(flow, Flow::Next | Flow::Branch | Flow::Skip);

        let slot = &mut self.slots[address.index()];
        let leaves = |to: WordAddress| !function.contains(&to);
        slot.marks.set(Marks::UNDECODED, false);
        slot.marks.set(Marks::NEXT_LEAVES, falls_through && (leaves(next) || next <= address));
        slot.marks.set(Marks::TARGET_LEAVES, jumps_to.is_some_and(leaves));
        slot.marks.set(Marks::JUMPS_TO_ITSELF, jumps_to == Some(address));
        slot.marks.set(Marks::REQUEST, is_request);
        slot.instruction = instruction;
        slot.target = target.unwrap_or_default();
        slot.cycles = core.cycles(&instruction);
        slot.taken_cycles = taken_cycles as u8;
        slot.words = instruction.words() as u8;
        self.decoded.push(address);
        Ok(*slot)
    }
}
