//! Applies the summary of a callee to the state of its caller.

use avrprof_isa::semantics::Cell;
use avrprof_isa::{Op, Reg, WordAddress};

use super::{ANY_BYTE, MOST_CONTEXTS, SPENT_ON_CONTEXTS, Walk};
use crate::finding::Finding;
use crate::graph::Block;
use crate::state::State;
use crate::summary::Id;
use crate::value::{Interrupts, Link, Name, Source, Value};

/// More than fit in the RAM of any part but the largest.
const DEEPEST_CALLS: usize = 2000;
/// Several recursions in one cycle need a summary for each combination of their depths.
const MOST_SUMMARIES: usize = 100_000;
/// avr-libc's calls of a stream's functions. A stream over a string has none.
const STREAM_CALLERS: [&str; 4] = ["fputc", "fgetc", "fputs", "puts"];

impl Walk<'_, '_> {
    /// Says whether the call can return. Its return address has been pushed.
    pub(super) fn call(&mut self, state: &mut State, at: WordAddress, entry: WordAddress) -> bool {
        let (code, active) = (self.analysis.code, &self.analysis.active);
        let is_limited = |&entry: &WordAddress| self.analysis.recursion_limit(entry).is_some();
        let cycle = active.iter().rposition(|&it| it == entry).map(|start| &active[start..]);
        let depth = active.iter().filter(|&&it| it == entry).count() as u64;
        let finding = match code.name(entry) {
            _ if Some(entry) == code.restart => {
                self.summary.end(state.cycles);
                return false;
            }
            _ if self.analysis.recursion_limit(entry).is_some_and(|most| depth >= most) => {
                return false;
            }
            _ if cycle.is_some_and(|cycle| !cycle.iter().any(is_limited)) => {
                Finding::Recursion(entry)
            }
            _ if active.len() > DEEPEST_CALLS || self.analysis.summaries.len() > MOST_SUMMARIES => {
                Finding::TooIntricate
            }
            "setjmp" => Finding::SetJump,
            _ => {
                let id = self.callee(state, entry);
                return self.apply(state, at, id);
            }
        };
        self.call_unknown(state, at, finding)
    }

    /// The summary for any arguments, or for those in `state` if that may be better.
    fn callee(&mut self, state: &State, entry: WordAddress) -> Id {
        let analysis = &mut *self.analysis;
        let zero = analysis.code.core.version.convention().zero.index();
        let mut arguments = [ANY_BYTE; 32];
        if state.cells[zero].constant() == Some(0) {
            arguments[zero] = [0, 0];
        }
        let general = analysis.summarise(entry, arguments);
        let summary = &analysis.summaries[general];
        if summary.is_exact() {
            return general;
        }
        for register in (0..32).filter(|register| summary.usage.arguments >> register & 1 != 0) {
            let value = state.cells[register];
            arguments[register] = [value.low as u8, value.high as u8];
        }
        let (spent, start, summaries) =
            (analysis.spent_on_contexts, analysis.instructions, analysis.summaries.len());
        if spent > SPENT_ON_CONTEXTS
            || analysis.contexts.get(&entry).is_some_and(|&it| it >= MOST_CONTEXTS)
        {
            return analysis.known.get(&(entry, arguments, Vec::new())).copied().unwrap_or(general);
        }
        let id = analysis.summarise(entry, arguments);
        analysis.spent_on_contexts = spent + analysis.instructions - start;
        *analysis.contexts.entry(entry).or_default() += u32::from(id >= summaries);
        id
    }

    fn apply(&mut self, state: &mut State, at: WordAddress, id: Id) -> bool {
        let (callee, own) = (&self.analysis.summaries[id], &mut self.summary);
        self.instructions += 10;
        own.callees.insert(id);
        own.reach(state.sp + 1 - callee.deepest.bytes as i32, at, Some(id));
        own.hides_stack |= callee.hides_stack;
        own.is_indirect |= callee.is_indirect;
        own.opens = own.opens.or(callee.opens);
        own.usage.arguments |= callee.usage.arguments & state.untouched;
        if let Some(ends) = callee.ends {
            let mut cycles = state.cycles;
            cycles.add(ends.min, ends.max);
            own.end(cycles);
        }
        let Some(exit) = &callee.exit else { return false };

        let is_passed = |register: &usize| callee.usage.arguments >> register & 1 != 0;
        state.frame_escaped |= (0..32).filter(is_passed).any(|it| state.cells[it].is_from_sp());
        let return_bytes = i32::from(self.analysis.code.core.return_address_bytes);
        let written = state.sp + callee.usage.highest_write.max(return_bytes);
        own.usage.highest_write = own.usage.highest_write.max(written);
        state.forget_slots(|offset, _| offset <= written);
        state.sp += return_bytes;

        let (before, interrupts) = (state.cells, state.interrupts);
        let here = |it| if it == Interrupts::AsAtEntry { interrupts } else { it };
        for (index, (cell, value)) in state.cells.iter_mut().zip(exit.cells).enumerate() {
            *cell = match value.link {
                Link::Byte(name) if name.number() < 32 && name == Name::new(name.number()) => {
                    before[name.number() as usize]
                }
                Link::Status(saved) => value.linked(Link::Status(here(saved))),
                _ => value.unlinked(),
            };
            if index < 32 && exit.untouched >> index & 1 == 0 {
                state.untouched &= !(1 << index);
            }
        }
        state.interrupts = here(exit.interrupts);
        state.cycles.add(exit.cycles.min, exit.cycles.max);
        true
    }

    /// Goes on as after any function that keeps the calling convention, to find what else is unknown.
    fn call_unknown(&mut self, state: &mut State, at: WordAddress, finding: Finding) -> bool {
        let core = self.analysis.code.core;
        let convention = core.version.convention();
        self.give_up(state, at, finding);
        self.summary.reach(state.sp + 1, at, None);
        self.summary.usage.arguments |= state.untouched & 0x0fff_ff00;
        for (index, value) in state.cells.iter_mut().enumerate() {
            match Cell::at(index) {
                Cell::Register(it) if convention.is_call_saved(it) || it == convention.zero => {}
                Cell::Eind => {}
                cell => *value = Value::unknown(cell.bits()),
            }
        }
        state.sp += i32::from(core.return_address_bytes);
        state.frame_escaped = true;
        true
    }

    /// As [`Self::call`], through the pointer in Z.
    pub(super) fn call_through(&mut self, state: &mut State, at: WordAddress, to: Value) -> bool {
        if let Some(entry) = to.constant() {
            return self.call(state, at, self.analysis.code.flash.wrap(WordAddress(entry)));
        }
        self.summary.is_indirect = true;
        self.summary.usage.arguments |= state.untouched & 3 << Reg::Z.index();
        let Some(targets) = self.targets(state, at) else {
            return self.call_unknown(state, at, Finding::UnknownCall);
        };
        let returns = targets.into_iter().filter_map(|entry| {
            let mut state = state.clone();
            self.call(&mut state, at, entry).then_some(state)
        });
        let all = returns.reduce(|mut all, one| {
            all.join(&one);
            all
        });
        all.map(|all| *state = all).is_some()
    }

    fn targets(&mut self, state: &State, at: WordAddress) -> Option<Vec<WordAddress>> {
        let code = self.analysis.code;
        if let Some(answer) = code.answers.calls.get(&code.start(at)) {
            return Some(answer.clone());
        }
        let [low, high] =
            [Reg::Z, Reg::Z.high()].map(|it| state.cells[it.index()].unlinked().source);
        // Without symbols, a function that is never called directly cannot be found.
        let is_blind = code.image.symbols().is_empty() || code.reset.0 >> 16 != 0;
        if is_blind || low == Source::Arithmetic || high == Source::Arithmetic {
            return None;
        }
        let targets = code.pointers.targets(low);
        if targets.is_empty() {
            STREAM_CALLERS.iter().find(|&&caller| code.name(at).starts_with(caller))?;
            self.summary.find(at, Finding::NoStream);
        }
        targets.iter().for_each(|&target| self.summary.find(at, Finding::Reaches(target)));
        Some(Vec::from_iter(targets))
    }

    /// Takes a jump to an unknown address for a tail call, where it can be one.
    pub(super) fn jump_through(&mut self, mut state: State, block: &Block, to: Value) {
        let (code, last) = (self.analysis.code, &block.code[block.code.len() - 1]);
        let is_answered = code.answers.calls.contains_key(&code.start(block.last));
        let is_table = code.name(last.address).starts_with("__tablejump")
            || code.pointers.has_labels_in(&block.function);
        let is_table = is_table && !is_answered;
        let at = block.last;
        let returns = match state.sp == 0 && last.instruction.op != Op::Ret && !is_table {
            true => self.call_through(&mut state, at, to),
            false => self.call_unknown(&mut state, at, Finding::UnknownJump),
        };
        if returns {
            self.leave(state);
        }
    }
}
