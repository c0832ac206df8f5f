//! Executes one block, and passes its state on to its successors.

use std::collections::BTreeSet;

use avrprof_isa::semantics::Control;
use avrprof_isa::{Flow, Op, WordAddress};

use super::Walk;
use crate::branch::{is_taken, narrowed};
use crate::finding::Finding;
use crate::graph::{Block, Located};
use crate::path::{UNBOUNDED, Visits};
use crate::state::State;
use crate::step::step;
use crate::summary::Jump;
use crate::value::{Interrupts, Value};

/// The instructions after which a function is given up. Each loop around a block multiplies its runs.
const LONGEST_WALK: u64 = 30_000_000;

impl Walk<'_, '_> {
    pub(super) fn run_block(&mut self, index: usize) {
        let Some(mut state) = self.pending[index].take() else { return };
        let block = &self.graph.blocks[index];
        let Some(last) = block.code.last() else {
            return self.summary.find(block.last, Finding::NoCode);
        };
        if self.instructions > LONGEST_WALK {
            return self.summary.find(self.summary.entry, Finding::TooIntricate);
        }
        let is_indirect = matches!(last.instruction.op, Op::Ijmp | Op::Eijmp | Op::Ret);
        let (start, at_start) = (state.cycles.max, is_indirect.then(|| state.clone()));
        let (mut control, mut before_test) = (Control::Next, None);
        for (position, at) in block.code.iter().enumerate() {
            if position == block.test {
                let usage = &mut self.summary.usage;
                block.operands.iter().for_each(|&operand| usage.name(&mut state.cells[operand]));
                before_test = Some(state.clone());
            }
            let Some(next) = self.execute(&mut state, at) else { return };
            control = next;
        }
        let leave = |walk: &mut Self, state: &mut State| {
            let (cycles, start) = (state.cycles.max.saturating_sub(start), block.code[0].address);
            walk.paths.extend(&mut state.cycles, Visits { start, times: 1, cycles });
        };
        let Some(before_test) = before_test else {
            leave(self, &mut state);
            return self.go_on(block, control, state, at_start);
        };
        let decided = is_taken(control);
        self.note_test(block, &before_test, decided.is_some());
        let code = self.analysis.code;
        let ways = match decided {
            Some(taken) => [Some((taken, state)), None],
            None => [false, true].map(|taken| {
                let usage = &mut self.summary.usage;
                Some((taken, narrowed(code, usage, block, (*before_test).clone(), taken)?.into()))
            }),
        };
        self.instructions += if decided.is_some() { 0 } else { 20 };
        for (taken, mut state) in ways.into_iter().flatten() {
            let Some(to) = (if taken { last.edges.taken } else { last.edges.next }) else {
                continue;
            };
            let added = match last.instruction.flow() {
                _ if !taken => 0,
                Flow::Skip => to.0.wrapping_sub(last.address.0 + 1).clamp(1, 2).into(),
                _ => 1,
            };
            state.cycles.add(added, added);
            leave(self, &mut state);
            self.pass(block, to, state);
        }
    }

    /// `None` if no path goes on from it.
    fn execute(&mut self, state: &mut State, at: &Located) -> Option<Control<Value>> {
        let code = self.analysis.code;
        self.instructions += 1;
        if state.interrupts == Interrupts::On {
            self.summary.opens.get_or_insert(at.address);
        }
        let done = step(code, state, &mut self.summary.usage, at);
        if !matches!(done.control, Control::Call | Control::CallTo(_)) {
            self.summary.reach(done.lowest, at.address, None);
        }
        match done.finding {
            Some(Finding::VariableFrame)
                if let Some(&bytes) = code.answers.frames.get(&code.start(at.address)) =>
            {
                state.sp = (state.sp - bytes as i32).max(i32::from(i16::MIN) + 1);
                self.summary.reach(state.sp + 1, at.address, None);
            }
            Some(finding) => self.give_up(state, at.address, finding),
            None => {}
        }
        match done.control {
            Control::Call => self.call(state, at.address, at.edges.callee?),
            Control::CallTo(target) => self.call_through(state, at.address, target),
            control => return Some(control),
        }
        .then_some(Control::Next)
    }

    pub(super) fn give_up(&mut self, state: &mut State, at: WordAddress, finding: Finding) {
        self.summary.find(at, finding);
        state.cycles.add(0, UNBOUNDED);
    }

    /// Follows the end of a block that is no branch.
    fn go_on(
        &mut self,
        block: &Block,
        control: Control<Value>,
        mut state: Box<State>,
        at_start: Option<Box<State>>,
    ) {
        let (code, last) = (self.analysis.code, &block.code[block.code.len() - 1]);
        let return_bytes = i32::from(code.core.return_address_bytes);
        let halts = last.edges.taken == Some(last.address) && state.interrupts == Interrupts::Off;
        if code.long_jump == Some(last.address) {
            self.give_up(&mut state, last.address, Finding::SetJump);
        }
        let target = match control {
            _ if last.ends || halts => return self.summary.end(state.cycles),
            Control::ReturnTo(_) if state.sp == return_bytes && !state.sp_varies => {
                return self.leave(*state);
            }
            Control::ReturnTo(_) if state.sp > 0 || state.sp_varies => {
                if !self.summary.hides_stack {
                    self.give_up(&mut state, block.last, Finding::UnbalancedReturn);
                }
                return self.leave(*state);
            }
            Control::ReturnTo(target) | Control::JumpTo(target) => target,
            _ => {
                let to = last.edges.taken.or(last.edges.next);
                return to.into_iter().for_each(|to| self.pass(block, to, state.clone()));
            }
        };
        let known = target.constant().map(|target| BTreeSet::from([WordAddress(target)]));
        let Some(targets) = known.or_else(|| self.jump_table(block, at_start.as_deref()?)) else {
            return self.jump_through(*state, block, target);
        };
        for to in targets.into_iter().map(|to| code.flash.wrap(to)) {
            if Some(to) != code.restart && self.tables.entry(block.last).or_default().insert(to) {
                self.has_new_targets = true;
            } else if !self.has_new_targets {
                self.pass(block, to, state.clone());
            }
        }
    }

    /// The targets of the jump that ends `block`, if each value of one register gives a known one.
    fn jump_table(&mut self, block: &Block, at_start: &State) -> Option<BTreeSet<WordAddress>> {
        let (code, usage) = (self.analysis.code, &mut self.summary.usage);
        if block.code.iter().any(|at| at.instruction.flow() == Flow::Call) {
            return None;
        }
        let is_narrow = |value: Value| (1..0xff).contains(&(value.high - value.low));
        // The index may be narrowed by a mask in the block itself.
        let mut before = at_start.clone();
        for (position, at) in block.code.iter().enumerate() {
            let read = code.flash.effects(&at.instruction).reads.registers();
            for index in read.map(|it| it.index()).filter(|&it| is_narrow(before.cells[it])) {
                let value = before.cells[index];
                let targets = (value.low..=value.high).map(|one| {
                    let mut state = before.clone();
                    state.narrow(index, Value { low: one, high: one, ..value });
                    let rest = block.code[position..].iter();
                    match rest.map(|at| step(code, &mut state, usage, at).control).last()? {
                        Control::JumpTo(to) | Control::ReturnTo(to) => {
                            to.constant().map(WordAddress)
                        }
                        _ => None,
                    }
                });
                if let Some(targets) = targets.collect() {
                    return Some(targets);
                }
            }
            step(code, &mut before, usage, at);
        }
        None
    }

    /// A jump to the reset vector ends the program.
    fn pass(&mut self, from: &Block, to: WordAddress, state: Box<State>) {
        let code = self.analysis.code;
        if !from.function.contains(&to.byte()) && to != code.behind_stub(self.summary.entry) {
            let has_zero =
                state.cells[code.core.version.convention().zero.index()].constant() == Some(0);
            self.summary.jumps.insert(Jump { to, is_tail_call: state.sp == 0, has_zero });
        }
        let index = self.graph.index.get(&to).filter(|_| Some(to) != code.restart);
        match index.map(|&index| &mut self.pending[index]) {
            Some(Some(pending)) => pending.join(&state),
            Some(none) => *none = Some(state),
            None if Some(to) == code.restart => self.summary.end(state.cycles),
            None => self.summary.find(to, Finding::NoCode),
        }
    }

    pub(super) fn leave(&mut self, mut state: State) {
        state.slots = Default::default();
        match &mut self.summary.exit {
            Some(exit) => exit.join(&state),
            none => *none = Some(state),
        }
    }
}
