//! Takes out of a function's figures the frame that the calling convention forces on it.

use avrprof_isa::{ByteAddress, Convention, Core, Flow, Instruction, Op, Reg, WordAddress};
use avrprof_report::{Body, Edge, Report};
use rustc_hash::FxHashMap;

/// A function, as far as `report` shows that it ran.
pub struct Framed<'a> {
    pub report: &'a Report,
    /// The instruction at an address, if it ran.
    pub executed: &'a dyn Fn(WordAddress) -> Option<Instruction>,
    pub entry: WordAddress,
    pub returned_by: Option<WordAddress>,
    pub core: Core,
}

impl Framed<'_> {
    /// Takes the frame out of the figures of one call, whose mix is that of `calls` calls.
    pub fn body(&self, whole: Body, calls: u64) -> Body {
        let frame = self.frame();
        let mut body = whole;
        for instruction in &frame {
            let cycles = self.core.cycles(instruction);
            body.cycles = body.cycles.saturating_sub(cycles.into());
            body.code_bytes = body.code_bytes.saturating_sub(2);
            let count = body.mix.class_mut(instruction.class());
            *count = count.saturating_sub(calls);
        }
        let count = |op| frame.iter().filter(|instruction| instruction.op == op).count() as u32;
        body.stack_bytes = body.stack_bytes.saturating_sub(count(Op::Push));
        // Pops that come before the end leave their bytes to what follows them.
        if count(Op::Pop) < count(Op::Push) {
            let needed = self.callees_stack().max(self.stack_after_pops(whole.stack_bytes));
            body.stack_bytes = needed.clamp(body.stack_bytes, whole.stack_bytes);
        }
        body
    }

    /// The words that ran, from `start` on or back. Each instruction of a frame is one word long.
    fn run_from(&self, start: WordAddress, step: i32) -> impl Iterator<Item = Instruction> {
        (0..).map_while(move |index| (self.executed)(start.offset(step * index)))
    }

    fn frame(&self) -> Vec<Instruction> {
        let convention = self.core.version.convention();
        let mut frame = opening(self.run_from(self.entry, 1), &convention);
        let closed = |last| closing(self.run_from(last, -1), saved(&frame), convention.zero);
        frame.extend(self.returned_by.map_or_else(Vec::new, closed));
        frame
    }

    /// The most stack in use, beside what is left of the frame, once some of that is popped. It
    /// follows the code that ran. Where that does not tell the depth, it takes the `whole` call's.
    fn stack_after_pops(&self, whole: u32) -> u32 {
        let opening = opening(self.run_from(self.entry, 1), &self.core.version.convention());
        let (saved, callees) = (saved(&opening), self.callees_stack());
        let (mut most, mut seen) = (0, FxHashMap::default());
        // Each address with the frame's bytes that are still pushed there, and the body's own.
        let mut pending = vec![(self.entry.offset(opening.len() as i32), saved.len(), 0)];
        while let Some((at, mut held, mut own)) = pending.pop() {
            let Some(instruction) = (self.executed)(at) else { continue };
            let earlier = seen.insert((at, held), own);
            let (flow, target) = (instruction.flow(), instruction.target(at));
            let mut below = 0;
            match instruction.op {
                _ if earlier.is_some_and(|earlier| earlier != own) => below = whole,
                _ if earlier.is_some() => {}
                Op::Push => own += 1,
                Op::Pop if own > 0 => own -= 1,
                Op::Pop if saved[..held].contains(&instruction.d) => held -= 1,
                _ if instruction.reserves_stack() => {
                    own += u32::from(self.core.return_address_bytes)
                }
                _ if self.core.half_of_sp_written_by(&instruction).is_some() => below = whole,
                _ if flow == Flow::Call || flow == Flow::Jump && target.is_none() => {
                    below = callees
                }
                _ => {}
            }
            if held < saved.len() {
                most = most.max((own + below).min(whole.saturating_sub(held as u32)));
            }
            let next = at.offset(instruction.words() as i32);
            let ways = match flow {
                _ if earlier.is_some() => [None, None],
                Flow::Next | Flow::Call => [Some(next), None],
                Flow::Branch => [Some(next), target],
                // What it skips has one word or two, and the second of two never runs.
                Flow::Skip => [
                    Some(next),
                    (1..=2)
                        .map(|words| next.offset(words))
                        .find(|&to| (self.executed)(to).is_some()),
                ],
                Flow::Jump | Flow::Return => [target, None],
            };
            pending.extend(ways.into_iter().flatten().map(|to| (to, held, own)));
        }
        most
    }

    /// The most stack that a call or a tail call of another function took.
    fn callees_stack(&self) -> u32 {
        let report = self.report;
        let Some(function) = report.function_at(self.entry.byte().0) else { return 0 };
        let stack = |edge: &Edge| {
            let site = (self.executed)(ByteAddress(edge.address).word());
            let is_call = site.is_some_and(|site| site.flow() == Flow::Call);
            let pushed = if is_call { self.core.return_address_bytes.into() } else { 0 };
            Some(report.function(&edge.callee)?.stack_bytes + pushed)
        };
        let leaves = |edge: &&Edge| edge.caller == function.name && edge.callee != function.name;
        report.edges.iter().filter(leaves).filter_map(stack).max().unwrap_or(0)
    }
}

fn saved(opening: &[Instruction]) -> Vec<Reg> {
    opening.iter().filter(|step| step.op == Op::Push).map(|push| push.r).collect()
}

/// Pushes of call-saved registers and moves of arguments into pointers, each once.
fn opening(code: impl Iterator<Item = Instruction>, convention: &Convention) -> Vec<Instruction> {
    let mut seen = Vec::new();
    let in_frame = |instruction: &Instruction| {
        let Instruction { op, d, r, .. } = *instruction;
        let key = match op {
            Op::Push if convention.is_call_saved(r) => (op, r),
            Op::Movw if d >= Reg::X && convention.arguments.contains(&r.index()) => (op, d),
            _ => return false,
        };
        let is_new = !seen.contains(&key);
        seen.push(key);
        is_new
    };
    code.take_while(in_frame).collect()
}

/// From the end backwards: the `RET`, then pops of `saved` and the clearing of `zero`, each once.
fn closing(
    mut code: impl Iterator<Item = Instruction>,
    mut saved: Vec<Reg>,
    zero: Reg,
) -> Vec<Instruction> {
    let Some(last) = code.next().filter(|last| last.op == Op::Ret) else { return Vec::new() };
    let mut cleared = false;
    let in_frame = |&Instruction { op, d, r, .. }: &Instruction| match op {
        Op::Pop => saved.extract_if(.., |register| *register == d).count() > 0,
        Op::Eor if d == zero && r == zero => !std::mem::replace(&mut cleared, true),
        _ => false,
    };
    [last].into_iter().chain(code.take_while(in_frame)).collect()
}
