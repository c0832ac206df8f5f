//! Takes out of a function's figures the frame that the calling convention forces on it.

use avrprof_isa::{Flow, Instruction, Op, Reg, WordAddress};

use super::layout::ARGUMENT_REGISTERS;
use crate::report::{Body, Edge, Report};

/// A function, as far as `report` shows that it ran.
pub struct Framed<'a> {
    pub report: &'a Report,
    pub entry: WordAddress,
    pub returned_by: Option<WordAddress>,
    pub return_address_bytes: u8,
}

impl Framed<'_> {
    /// Takes the frame out of the figures of one call, whose mix is that of `calls` calls.
    pub fn body(&self, whole: Body, calls: u64) -> Body {
        let frame = self.frame();
        let mut body = whole;
        for instruction in &frame {
            let cycles = instruction.cycles(self.return_address_bytes);
            body.cycles = body.cycles.saturating_sub(cycles.into());
            body.code_bytes = body.code_bytes.saturating_sub(2);
            let count = body.mix.class_mut(instruction.class());
            *count = count.saturating_sub(calls);
        }
        let count = |op| frame.iter().filter(|instruction| instruction.op == op).count() as u32;
        body.stack_bytes = body.stack_bytes.saturating_sub(count(Op::Push));
        // Pops that come before the end leave their bytes to what is called after them.
        if count(Op::Pop) < count(Op::Push) {
            body.stack_bytes = self.callees_stack().clamp(body.stack_bytes, whole.stack_bytes);
        }
        body
    }

    fn executed(&self, address: u32) -> Option<Instruction> {
        let addresses = &self.report.addresses;
        addresses[addresses.binary_search_by_key(&address, |at| at.address).ok()?].instruction()
    }

    fn frame(&self) -> Vec<Instruction> {
        // Each instruction of a frame is one word long.
        let from = |start: WordAddress, step: i32| {
            (0..).map_while(move |index| self.executed(start.offset(step * index).byte().0))
        };
        let mut frame = opening(from(self.entry, 1));
        let saved: Vec<_> = frame.iter().filter(|i| i.op == Op::Push).map(|push| push.r).collect();
        frame.extend(self.returned_by.map_or_else(Vec::new, |last| closing(from(last, -1), saved)));
        frame
    }

    /// The most stack that a call or a tail call of another function took.
    fn callees_stack(&self) -> u32 {
        let report = self.report;
        let Some(function) = report.function_at(self.entry.byte().0) else { return 0 };
        let stack = |edge: &Edge| {
            let is_call = self.executed(edge.address).is_some_and(|site| site.flow() == Flow::Call);
            let pushed = if is_call { self.return_address_bytes.into() } else { 0 };
            Some(report.function(&edge.callee)?.stack_bytes + pushed)
        };
        let leaves = |edge: &&Edge| edge.caller == function.name && edge.callee != function.name;
        report.edges.iter().filter(leaves).filter_map(stack).max().unwrap_or(0)
    }
}

/// Pushes of call-saved registers and moves of arguments into pointers, each once.
fn opening(code: impl Iterator<Item = Instruction>) -> Vec<Instruction> {
    let mut seen = Vec::new();
    let in_frame = |instruction: &Instruction| {
        let Instruction { op, d, r, .. } = *instruction;
        let key = match op {
            Op::Push if r.is_call_saved() => (op, r),
            Op::Movw if d >= Reg::X && ARGUMENT_REGISTERS.contains(&r.index()) => (op, d),
            _ => return false,
        };
        let is_new = !seen.contains(&key);
        seen.push(key);
        is_new
    };
    code.take_while(in_frame).collect()
}

/// From the end backwards: the `RET`, then pops of `saved` and `CLR r1`, each once.
fn closing(mut code: impl Iterator<Item = Instruction>, mut saved: Vec<Reg>) -> Vec<Instruction> {
    let Some(last) = code.next().filter(|last| last.op == Op::Ret) else { return Vec::new() };
    let mut cleared = false;
    let in_frame = |&Instruction { op, d, r, .. }: &Instruction| match op {
        Op::Pop => saved.extract_if(.., |register| *register == d).count() > 0,
        Op::Eor if d == Reg::R1 && r == Reg::R1 => !std::mem::replace(&mut cleared, true),
        _ => false,
    };
    [last].into_iter().chain(code.take_while(in_frame)).collect()
}
