//! Takes out of a function's figures the frame that the calling convention forces on it.

use avrprof_isa::{Instruction, Op, Reg, WordAddress};

use super::layout::ARGUMENT_REGISTERS;
use crate::report::{Body, Report};

/// `report` is that of one call of `entry`, which ended at `returned_by` if it returned.
pub fn body(
    report: &Report,
    entry: WordAddress,
    returned_by: Option<WordAddress>,
    return_address_bytes: u8,
) -> Body {
    let Report { cycles, stack_bytes, code_bytes, mix, .. } = *report;
    let whole = Body { cycles, stack_bytes, code_bytes, mix };
    subtract(whole, &instructions(report, entry, returned_by), 1, return_address_bytes)
}

/// The frame of the function at `entry`, as far as `report` shows that it ran.
pub fn instructions(
    report: &Report,
    entry: WordAddress,
    returned_by: Option<WordAddress>,
) -> Vec<Instruction> {
    let executed = |address: WordAddress| {
        let found = report.addresses.binary_search_by_key(&address.byte().0, |at| at.address);
        report.addresses[found.ok()?].instruction()
    };
    // Each instruction of a frame is one word long.
    let from = |start: WordAddress, step: i32| {
        (0..).map_while(move |index| executed(start.offset(step * index)))
    };
    let mut frame = opening(from(entry, 1));
    let saved: Vec<_> = frame.iter().filter(|i| i.op == Op::Push).map(|push| push.r).collect();
    frame.extend(returned_by.map_or_else(Vec::new, |last| closing(from(last, -1), saved)));
    frame
}

/// Takes `frame` out of the figures of one call, whose mix is that of `calls` calls.
pub fn subtract(
    mut body: Body,
    frame: &[Instruction],
    calls: u64,
    return_address_bytes: u8,
) -> Body {
    for instruction in frame {
        body.cycles = body.cycles.saturating_sub(instruction.cycles(return_address_bytes).into());
        body.stack_bytes = body.stack_bytes.saturating_sub((instruction.op == Op::Push).into());
        body.code_bytes = body.code_bytes.saturating_sub(2);
        let count = body.mix.class_mut(instruction.class());
        *count = count.saturating_sub(calls);
    }
    body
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
