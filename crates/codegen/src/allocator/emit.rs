//! Spells steps as instructions, now that their values have registers.

use super::Fitted;
use super::assign::{Decision, RegisterFile, Task};
use crate::builder::{Asm, Cost, Label, R0, Reg, X, Y, Z, r};
use crate::ir::{Alu, Input, Kind, Sign, Slot};

/// Up to this many bytes, PUSH and POP move SP faster than arithmetic does.
const MOST_PUSHED: usize = 4;

/// What it takes to reserve this much stack and to give it back.
pub fn stack_cost(bytes: usize) -> Cost {
    let mut asm = Asm::new();
    reserve(&mut asm, bytes);
    release(&mut asm, bytes);
    asm.cost()
}

fn reserve(asm: &mut Asm, bytes: usize) {
    match bytes {
        ..=MOST_PUSHED => (0..bytes).for_each(|_| asm.push(Z)),
        _ => asm.reserve(r(24), bytes),
    }
}

fn release(asm: &mut Asm, bytes: usize) {
    match bytes {
        ..=MOST_PUSHED => (0..bytes).for_each(|_| asm.pop(R0)),
        _ => asm.release(Y, bytes),
    }
}

/// The code, and the registers of the values that it yields.
pub fn emit(fitted: &Fitted, decisions: &[Decision]) -> (Asm, Vec<Reg>) {
    let stack_bytes = fitted.stack_bytes;
    let mut emitter =
        Emitter { fitted, file: RegisterFile::default(), yielded: Vec::new(), test: None };
    let mut asm = Asm::new();
    reserve(&mut asm, stack_bytes);
    let step = |decision: &Decision| &fitted.code.steps[decision.now];
    let ends_run = |last: &Decision| matches!(step(last).kind, Kind::Fork { .. } | Kind::Join);
    for run in decisions.split_inclusive(ends_run) {
        let (before, test) = (emitter.file, emitter.test.take());
        let mut side = |asm: &mut Asm, sign| {
            emitter.file = before;
            emitter.run(asm, run, sign);
        };
        match test {
            Some(test) => fork(&mut asm, test, side),
            None => side(&mut asm, Sign::Plus),
        }
    }
    release(&mut asm, stack_bytes);
    (asm, emitter.yielded)
}

/// What tells that a term is negative.
#[derive(Clone, Copy)]
pub struct Test {
    /// The register whose lowest bit is tested, if not the T flag.
    pub register: Option<Reg>,
    pub minus_if_set: bool,
}

/// Emits a `side` for each sign. Both ways take three cycles more than their side on the T flag,
/// and four on a register.
pub fn fork(asm: &mut Asm, test: Test, mut side: impl FnMut(&mut Asm, Sign)) {
    let (subtract, joined) = (Label::new("subtract"), Label::new("joined"));
    match (test.register, test.minus_if_set) {
        (None, true) => asm.brts(subtract),
        (None, false) => asm.brtc(subtract),
        (Some(register), true) => asm.sbrc(register, 0),
        (Some(register), false) => asm.sbrs(register, 0),
    }
    if test.register.is_some() {
        asm.rjmp(subtract);
    }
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
    file: RegisterFile,
    yielded: Vec<Reg>,
    /// Of the fork that the last run ended with.
    test: Option<Test>,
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
                    let operands = step.reads.map(|value| value.map(find));
                    self.step(asm, step.kind, target.unwrap_or(R0), operands, side);
                }
                (_, None) => {}
            }
            self.file.apply(decision, step, &self.fitted.lifetimes);
        }
    }

    fn step(
        &mut self,
        asm: &mut Asm,
        kind: Kind,
        target: Reg,
        operands: [Option<Reg>; 2],
        side: Sign,
    ) {
        let [x, y] = operands.map(|operand| operand.unwrap_or(R0));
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
            Kind::SetT => asm.bst(x, 0),
            Kind::Fork { minus_if_set } => {
                self.test = Some(Test { register: operands[0], minus_if_set })
            }
            Kind::Comment(index) => asm.comment(&self.fitted.code.comments[usize::from(index)]),
        }
    }
}

fn address(slot: Slot) -> (Reg, usize) {
    match slot {
        Slot::Result(index) => (Z, index.into()),
        Slot::Input(index) => (Y, index.into()),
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
        Alu::Halve { carry: false } => asm.lsr(target),
        Alu::Halve { carry: true } => asm.ror(target),
    }
}
