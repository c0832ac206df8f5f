//! Spells steps as instructions, now that their values have registers.

use super::assign::{Decision, File, Task};
use super::{Allocated, Fitted};
use crate::builder::{Asm, Label, R0, Reg, X, Y, Z, r};
use crate::karatsuba::trace::{Alu, Input, Kind, Sign, Slot};

/// Up to this many bytes, PUSH and POP move SP faster than arithmetic does.
const MOST_PUSHED: usize = 4;

/// What it takes to reserve this much stack and to give it back.
pub fn stack_cycles(bytes: usize) -> u32 {
    4 * bytes.min(MOST_PUSHED) as u32
}

pub fn emit(fitted: &Fitted, decisions: &[Decision]) -> Allocated {
    let stack_bytes = fitted.stack_bytes;
    let mut emitter = Emitter { fitted, file: File::default(), yielded: Vec::new() };
    let mut asm = Asm::new();
    match stack_bytes {
        ..=MOST_PUSHED => (0..stack_bytes).for_each(|_| asm.push(Z)),
        _ => asm.reserve(r(24), stack_bytes),
    }
    let kind = |decision: &Decision| fitted.code.steps[decision.now].kind;
    for run in decisions.split_inclusive(|last| matches!(kind(last), Kind::Fork | Kind::Join)) {
        if run.last().map(kind) == Some(Kind::Join) {
            continue_forked(&mut emitter, &mut asm, run);
        } else {
            emitter.run(&mut asm, run, Sign::Plus);
        }
    }
    match stack_bytes {
        ..=MOST_PUSHED => (0..stack_bytes).for_each(|_| asm.pop(R0)),
        _ => asm.release(Y, stack_bytes),
    }
    Allocated { asm, yielded: emitter.yielded }
}

/// Emits `run` twice with the same registers, after a skip on the mask.
fn continue_forked(emitter: &mut Emitter, asm: &mut Asm, run: &[Decision]) {
    let before = emitter.file;
    either(asm, |asm, sign| {
        emitter.file = before;
        emitter.run(asm, run, sign);
    });
}

/// Follows an `SBRC`: the side for [`Sign::Minus`] runs if its bit is set. With the skip, both ways
/// take four cycles beyond their side.
pub fn either(asm: &mut Asm, mut side: impl FnMut(&mut Asm, Sign)) {
    let (subtract, joined) = (Label::new("subtract"), Label::new("joined"));
    asm.rjmp(subtract);
    side(asm, Sign::Plus);
    asm.rjmp(joined);
    asm.bind(subtract);
    asm.nop();
    asm.note("both sides take the same time");
    side(asm, Sign::Minus);
    asm.bind(joined);
}

struct Emitter<'a> {
    fitted: &'a Fitted,
    file: File,
    yielded: Vec<Reg>,
}

impl Emitter<'_> {
    /// `side` is what [`Sign::Either`] stands for.
    fn run(&mut self, asm: &mut Asm, decisions: &[Decision], side: Sign) {
        for &decision in decisions {
            let step = &self.fitted.code.steps[decision.now];
            let target = decision.register.map(|register| r(register as u8));
            match (decision.task, target) {
                (Task::VacateProductPair, Some(pair)) => asm.movw(pair, R0),
                (Task::Vacate(from), Some(to)) => asm.mov(to, r(from as u8)),
                (Task::Run, _) => {
                    let find = |value| r(self.file.find(value) as u8);
                    let operands = step.reads.map(|value| value.map_or(R0, find));
                    self.step(asm, step.kind, target.unwrap_or(R0), operands, side);
                }
                (_, None) => {}
            }
            self.file.apply(decision, step, &self.fitted.lifetimes);
        }
    }

    fn step(&mut self, asm: &mut Asm, kind: Kind, target: Reg, [x, y]: [Reg; 2], side: Sign) {
        match kind {
            Kind::Given | Kind::Join => {}
            Kind::Yield => self.yielded.push(x),
            Kind::Zero => asm.clr(target),
            Kind::Load(Input::X, _) => asm.ld_inc(target, X),
            Kind::Load(Input::Y, index) => asm.ldd(target, Y, index.into()),
            Kind::Seek(distance) => asm.add_to_pair(X, distance.into()),
            Kind::PointAtStack => asm.read_sp(Y),
            Kind::Fetch(slot) => {
                let (pointer, offset) = address(slot);
                asm.ldd(target, pointer, offset);
            }
            Kind::Store(slot) => {
                let (pointer, offset) = address(slot);
                asm.std(pointer, offset, x);
            }
            Kind::Mul => asm.mul(x, y),
            Kind::Alu(alu) if target == y && alu.commutes() => operate(asm, alu, y, x, side),
            Kind::Alu(alu) => {
                if target != x {
                    asm.mov(target, x);
                }
                operate(asm, alu, target, y, side);
            }
            Kind::Mask => asm.sbc(target, target),
            Kind::SetCarry => asm.asr(x),
            Kind::Fork => asm.sbrc(x, 0),
            Kind::Comment(index) => asm.comment(&self.fitted.code.comments[usize::from(index)]),
        }
    }
}

fn address(slot: Slot) -> (Reg, usize) {
    match slot {
        Slot::Result(index) => (Z, index.into()),
        Slot::Stack(index) => (Y, usize::from(index) + 1),
    }
}

pub fn operate(asm: &mut Asm, alu: Alu, target: Reg, source: Reg, side: Sign) {
    match alu {
        Alu::Sum { sign, carry } => match (if sign == Sign::Either { side } else { sign }, carry) {
            (Sign::Minus, false) => asm.sub(target, source),
            (Sign::Minus, true) => asm.sbc(target, source),
            (_, false) => asm.add(target, source),
            (_, true) => asm.adc(target, source),
        },
        Alu::And => asm.and(target, source),
        Alu::Eor => asm.eor(target, source),
        Alu::Com => asm.com(target),
    }
}
