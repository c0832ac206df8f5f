//! Narrows a state to one way out of a branch.
//!
//! Nothing here knows what a comparison means. The instructions that lead to the branch are executed
//! again on parts of each operand's range, and the parts that cannot go that way are cut off.

use avrprof_isa::Op;
use avrprof_isa::semantics::Control;

use crate::code::Code;
use crate::graph::Block;
use crate::state::State;
use crate::step::{Usage, step};
use crate::value::Value;

/// Whether a branch is taken, if that is sure.
pub fn is_taken(control: Control<Value>) -> Option<bool> {
    let Control::Conditional { condition, when } = control else { return None };
    condition.constant().map(|bit| (bit == 1) == when)
}

/// The state after the test of `block`, given that before it and whether the branch is `taken`.
pub fn narrowed(
    code: &Code,
    usage: &mut Usage,
    block: &Block,
    mut state: State,
    taken: bool,
) -> Option<State> {
    let test = &block.code[block.test..];
    let mut can_go = |state: &mut State| {
        let last = test.iter().map(|at| step(code, state, usage, at).control).last();
        last.and_then(is_taken) != Some(!taken)
    };
    for &operand in &block.operands {
        let mut value = state.cells[operand];
        let mut is_possible = |low, high| {
            let mut trial = state.clone();
            trial.cells[operand] = Value { low, high, ..value };
            can_go(&mut trial)
        };
        let (low, high) = (value.low, value.high);
        let below = cut(high - low, |cut| is_possible(low, low + cut - 1));
        let above = cut(high - low - below, |cut| is_possible(high + 1 - cut, high));
        if below + above > 0 {
            (value.low, value.high) = (low + below, high - above);
            state.narrow(operand, value);
        }
    }
    if !can_go(&mut state) {
        return None;
    }
    // A counter that may have wrapped is zero in the middle of its old range, where no cut reaches.
    if let [.., counted, branch] = test
        && matches!(counted.instruction.op, Op::Dec | Op::Subi | Op::Inc | Op::Andi)
        && branch.tests_zero() == Some(!taken)
    {
        let result = &mut state.cells[counted.instruction.d.index()];
        result.low = result.low.max(1).min(result.high);
    }
    Some(state)
}

/// How many values, up to `most`, can be cut off one end of a range.
fn cut(most: u32, mut is_possible: impl FnMut(u32) -> bool) -> u32 {
    // Most tests cut nothing, and those of a loop cut one value each time.
    let (mut sure, mut at_most) = (0, most);
    while sure < at_most {
        let middle = if sure < 2 { sure + 1 } else { (sure + at_most).div_ceil(2) };
        if is_possible(middle) { at_most = middle - 1 } else { sure = middle }
    }
    sure
}
