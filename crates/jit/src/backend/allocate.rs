//! Gives each value a register, in one pass, and drops the statements whose results nothing uses.
//!
//! Where no register is free, the value that is needed last loses its own (Belady's rule). If it is
//! then used from memory, it is stored right where it was defined. Its slot is thus valid on every
//! path, and a cold block needs no moves to reconcile the branches that lead to it.

use super::function::{Function, Statement, Value};
use super::instruction::{Instruction, Label, Op, Operand, Register};
use crate::layout::Layout;

/// The position of a use that never comes.
const NEVER: u32 = u32::MAX;
/// What a register holds that has no value.
const EMPTY: u32 = u32::MAX;

/// The value in each register, by its statement's index.
type Holders = [u32; 32];

/// Where a value is used next.
#[derive(Clone, Copy)]
struct NextUse {
    anywhere: u32,
    /// On the main path. A value that only cold blocks use counts as needed last.
    hot: u32,
}

/// What the statements after one say about it and its result.
#[derive(Clone, Copy)]
struct Outlook {
    is_needed: bool,
    is_cold: bool,
    /// The next use of the result, from the point that the pass has reached.
    next: NextUse,
    last: u32,
    /// The uses of the operands that follow this statement.
    operands: [NextUse; 3],
    /// The register in which a loop wants the result.
    hint: Option<Register>,
}

fn has_result(statement: &Statement) -> bool {
    use Op::{Binary, Constant, Load, Mask, Parameter, Select, Set};
    let op = statement.op;
    matches!(
        op,
        Constant(_) | Binary(_) | Mask(_) | Load { .. } | Set(_) | Select(_) | Parameter(_)
    ) && !statement.sets_budget
}

fn look_ahead(statements: &[Statement]) -> Vec<Outlook> {
    let (next, mut is_cold) = (NextUse { anywhere: NEVER, hot: NEVER }, false);
    let outlook = |statement: &Statement| {
        let was_cold = is_cold;
        is_cold = match statement.op {
            Op::Cold(_) => true,
            Op::Jump(_) | Op::Leave { .. } => false,
            _ => is_cold,
        };
        let (is_needed, is_cold) = (!has_result(statement), is_cold || was_cold);
        Outlook { is_needed, is_cold, next, last: 0, operands: [next; 3], hint: None }
    };
    let mut outlooks: Vec<_> = statements.iter().map(outlook).collect();
    for (at, statement) in statements.iter().enumerate().rev() {
        let Outlook { is_needed: true, is_cold, .. } = outlooks[at] else { continue };
        for (index, operand) in statement.operands.iter().enumerate().rev() {
            let &Value::Result(value) = operand else { continue };
            outlooks[at].operands[index] = outlooks[value as usize].next;
            let (used, at) = (&mut outlooks[value as usize], at as u32);
            let hot = if is_cold { used.next.hot.min(NEVER - 1) } else { at };
            (used.is_needed, used.next) = (true, NextUse { anywhere: at, hot });
            used.last = used.last.max(at);
            if let (Op::Argument(index), false) = (statement.op, is_cold) {
                used.hint = Some(parameter(index));
            }
        }
    }
    outlooks
}

struct Allocator {
    registers: usize,
    outlooks: Vec<Outlook>,
    holders: Holders,
    /// The register in which each value was defined, or `None` once it has been reloaded.
    homes: Vec<Option<Register>>,
    /// For each cold block, the values that are in the same register at every branch to it.
    at_branches: Vec<Option<Holders>>,
    /// The offset of each value's spill slot, and the last use of what each slot holds.
    slots: Vec<Option<i32>>,
    taken_until: Vec<u32>,
    /// The moves that pass the arguments so far.
    arguments: Vec<(Register, Operand)>,
    /// The main path and the cold blocks. An instruction comes with the value that it defines.
    code: [Vec<(Instruction, Option<u32>)>; 2],
    is_cold: bool,
}

/// Returns the main path and then the cold blocks, or `None` if the spill slots run out.
pub fn allocate(function: &Function, registers: usize) -> Option<Vec<Instruction>> {
    let count = function.statements.len();
    let mut allocator = Allocator {
        registers,
        outlooks: look_ahead(&function.statements),
        holders: [EMPTY; _],
        homes: vec![None; count],
        at_branches: vec![None; function.labels],
        slots: vec![None; count],
        taken_until: Vec::new(),
        arguments: Vec::new(),
        code: [Vec::with_capacity(count), Vec::new()],
        is_cold: false,
    };
    let mut on_main_path = allocator.holders;
    for (at, statement) in function.statements.iter().enumerate() {
        let Outlook { is_needed: true, is_cold, .. } = allocator.outlooks[at] else { continue };
        let was_cold = std::mem::replace(&mut allocator.is_cold, is_cold);
        match (was_cold, is_cold) {
            (false, true) => on_main_path = allocator.holders,
            (true, false) => allocator.holders = on_main_path,
            _ => {}
        }
        allocator.statement(at as u32, statement);
    }

    let mut instructions = Vec::with_capacity(count + count / 4);
    for &(instruction, value) in allocator.code.iter().flatten() {
        instructions.push(instruction);
        if let Some(offset) = value.and_then(|value| allocator.slots[value as usize]) {
            let [shared, result] = [Register::SHARED, instruction.to].map(Operand::Register);
            let (op, operands) = (Op::Store { bytes: 8, offset }, [shared, Operand::ZERO, result]);
            instructions.push(Instruction { op, operands, ..instruction });
        }
    }
    (allocator.taken_until.len() <= Layout::SPILL_SLOTS).then_some(instructions)
}

impl Allocator {
    fn statement(&mut self, at: u32, statement: &Statement) {
        let op = statement.op;
        let has_address = matches!(
            op,
            Op::Load { .. }
                | Op::Store { .. }
                | Op::AddToMemory { .. }
                | Op::Prefetch { .. }
                | Op::Leave { .. }
        );
        if has_address {
            // Each is used now, so neither can lose its register to the other.
            statement.operands[..2].iter().for_each(|&part| self.reload(part));
        }
        let operands = statement.operands.map(|value| self.operand(value));
        for (value, next) in statement.operands.iter().zip(self.outlooks[at as usize].operands) {
            if let &Value::Result(value) = value {
                self.outlooks[value as usize].next = next;
            }
        }
        let mut to = if statement.sets_budget { Register::BUDGET } else { Register::SCRATCH };
        match op {
            Op::Argument(index) => return self.arguments.push((parameter(index), operands[0])),
            Op::Parameter(index) => to = parameter(index),
            Op::Header(_) | Op::Jump(_) => self.pass_arguments(),
            Op::Branch(_, label) => self.note_branch(label),
            Op::Cold(Label(label)) => {
                self.holders = self.at_branches[label as usize].unwrap_or([EMPTY; _]);
            }
            _ if has_result(statement) => to = self.choose(at, operands),
            _ => {}
        }
        let value = has_result(statement).then_some(at);
        self.holders[usize::from(to.0)] = value.unwrap_or(EMPTY);
        self.homes[at as usize] = Some(to);
        self.code[usize::from(self.is_cold)].push((Instruction { op, to, operands }, value));
    }

    fn register_of(&self, value: u32) -> Option<Register> {
        let holds = |register: &Register| self.holders[usize::from(register.0)] == value;
        match self.homes[value as usize] {
            Some(home) => Some(home).filter(holds),
            None => (0..self.registers as u8).map(Register).find(holds),
        }
    }

    #[inline(always)]
    fn operand(&mut self, value: Value) -> Operand {
        match value {
            Value::Constant(constant) => Operand::Constant(constant),
            Value::Pinned(register) => Operand::Register(register),
            Value::Result(value) => match self.register_of(value) {
                Some(register) => Operand::Register(register),
                None => Operand::Spilled(self.slot(value)),
            },
        }
    }

    fn slot(&mut self, value: u32) -> i32 {
        *self.slots[value as usize].get_or_insert_with(|| {
            let free = self.taken_until.iter().position(|&until| until < value);
            let slot = free.unwrap_or(self.taken_until.len());
            self.taken_until.resize(self.taken_until.len().max(slot + 1), 0);
            self.taken_until[slot] = self.outlooks[value as usize].last;
            Layout::offset(Layout::SPILLS + slot)
        })
    }

    /// Brings `value` back to a register. Operands that are no part of an address are used from
    /// their slots, which takes x86 no more instructions.
    fn reload(&mut self, value: Value) {
        if let (Value::Result(index), slot @ Operand::Spilled(_)) = (value, self.operand(value)) {
            let to = self.least_needed();
            (self.holders[usize::from(to.0)], self.homes[index as usize]) = (index, None);
            self.copy(to, slot);
        }
    }

    fn next_use(&self, register: usize) -> u32 {
        let next = self.outlooks.get(self.holders[register] as usize).map(|outlook| outlook.next);
        next.map_or(NEVER, |next| if self.is_cold { next.anywhere } else { next.hot })
    }

    fn least_needed(&self) -> Register {
        let (mut best, mut latest) = (Register::PINNED, 0);
        for register in Register::PINNED..self.registers {
            match self.next_use(register) {
                NEVER => return Register(register as u8),
                next if next > latest => (best, latest) = (register, next),
                _ => {}
            }
        }
        Register(best as u8)
    }

    /// Picks the register for a result. That of an operand which ends here saves x86 a move.
    fn choose(&self, at: u32, operands: [Operand; 3]) -> Register {
        let of_operands = operands.into_iter().filter_map(|operand| match operand {
            Operand::Register(register) => Some(register),
            _ => None,
        });
        let mut preferred = self.outlooks[at as usize].hint.into_iter().chain(of_operands);
        let is_free = |index| index >= Register::PINNED && self.next_use(index) == NEVER;
        let free = preferred.find(|register| is_free(register.0.into()));
        free.unwrap_or_else(|| self.least_needed())
    }

    fn note_branch(&mut self, label: Label) {
        let common = self.at_branches[label.0 as usize].get_or_insert(self.holders);
        for (common, here) in common.iter_mut().zip(self.holders) {
            *common = if *common == here { here } else { EMPTY };
        }
    }

    /// Makes the moves as if at once: none may overwrite what another still has to read.
    fn pass_arguments(&mut self) {
        let mut moves = std::mem::take(&mut self.arguments);
        moves.retain(|&(to, from)| from != Operand::Register(to));
        while let Some(&(first, _)) = moves.first() {
            let is_read = |to| moves.iter().any(|&(_, from)| from == Operand::Register(to));
            if let Some(ready) = moves.iter().position(|&(to, _)| !is_read(to)) {
                let (to, from) = moves.remove(ready);
                self.copy(to, from);
            } else {
                // All that are left form cycles, and the scratch register breaks one.
                self.copy(Register::SCRATCH, Operand::Register(first));
                for (_, from) in moves.iter_mut().filter(|it| it.1 == Operand::Register(first)) {
                    *from = Operand::Register(Register::SCRATCH);
                }
            }
        }
        self.holders = [EMPTY; _];
    }

    fn copy(&mut self, to: Register, from: Operand) {
        let copy = Instruction { op: Op::Move, to, operands: [from, Operand::ZERO, Operand::ZERO] };
        self.code[usize::from(self.is_cold)].push((copy, None));
    }
}

fn parameter(index: u8) -> Register {
    Register(Register::PINNED as u8 + index)
}
