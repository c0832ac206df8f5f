//! Call summaries: calls that go the same way each time, counted without frames.
//!
//! A trace that multiplies through libgcc makes the same calls, with the same cycles and stack,
//! whenever it runs. The JIT describes them once, and then logs one record for all of them, or for
//! any number of iterations of a loop.

use std::ops::Range;

use avrprof_isa::WordAddress;

use super::stack::{CallStack, MAX_TAIL_CALLS};
use super::transfer::{Logged, Transfer};
use super::tree::{Callee, Calls, NodeId};
use crate::program::Program;

/// A call, a jump or a return in a [`CallSummary`]. Its figures count from those of the summary's first.
#[derive(Clone, Copy, Debug)]
pub struct SummaryTransfer {
    pub kind: Logged,
    pub from: WordAddress,
    pub to: WordAddress,
    pub cycles: u32,
    pub sp: i16,
    pub lowest_sp: i16,
}

/// A call or tail call of a summary, up to its end.
#[derive(Clone, Debug, Default)]
struct SummarizedCall {
    /// The earlier call that makes this one.
    caller: Option<usize>,
    to: WordAddress,
    /// A tail call has none.
    back_to: Option<WordAddress>,
    cycles: u32,
    stack: i32,
    /// Under the summary's `context`.
    callee: Callee,
}

/// A call that has not ended yet, while a summary is being made.
struct Open {
    index: usize,
    began: SummaryTransfer,
    function: Range<WordAddress>,
    /// It ends once SP is above this.
    return_sp: i16,
}

/// Calls one after another or one inside another, each with its return.
#[derive(Clone, Debug, Default)]
pub struct CallSummary {
    transfers: Vec<SummaryTransfer>,
    /// The cycles from one iteration to the next, where a loop repeats it.
    period: u32,
    calls: Vec<SummarizedCall>,
    /// The lowest and the highest SP, from that of the first call.
    lowest_sp: i32,
    highest_sp: i32,
    /// The generation of the tree, and the node under which the calls were last counted.
    context: Option<(u32, NodeId)>,
}

impl CallSummary {
    /// As many of `transfers` as make up whole calls. `None` if the first call does not end in them.
    pub fn new(
        transfers: impl IntoIterator<Item = SummaryTransfer>,
        period: u32,
        program: &Program,
    ) -> Option<Self> {
        let (mut summary, mut open, mut whole) =
            (Self { period, ..Self::default() }, vec![], (0, 0));
        for transfer in transfers {
            if summary.follow(transfer, &mut open, program).is_none() {
                break;
            }
            summary.transfers.push(transfer);
            if open.is_empty() {
                whole = (summary.transfers.len(), summary.calls.len());
            }
        }
        summary.transfers.truncate(whole.0);
        summary.calls.truncate(whole.1);
        summary.lowest_sp = summary
            .transfers
            .iter()
            .map(|transfer| transfer.lowest_sp.min(transfer.sp))
            .min()?
            .into();
        summary.highest_sp = summary.transfers.iter().map(|transfer| transfer.sp).max()?.into();
        Some(summary)
    }

    /// Does to the `open` calls what the call stack would, or returns `None` if that is not plain.
    fn follow(
        &mut self,
        transfer: SummaryTransfer,
        open: &mut Vec<Open>,
        program: &Program,
    ) -> Option<()> {
        for Open { index, began, .. } in &*open {
            let stack = &mut self.calls[*index].stack;
            *stack = (i32::from(began.sp) - i32::from(transfer.lowest_sp)).max(*stack);
        }
        let SummaryTransfer { kind, to, sp, .. } = transfer;
        let called = open.iter().rposition(|open| open.began.kind == Logged::Call);
        let staying = match kind {
            Logged::Call => None,
            Logged::Return => {
                // The return must end its own call, and not the caller's too.
                let (callers, own) = (&open[..called?], &open[called?]);
                (sp > own.return_sp && callers.last().is_none_or(|it| sp <= it.return_sp))
                    .then_some(())?;
                self.calls[own.index].back_to = Some(to);
                called
            }
            // A jump goes back to a function of its chain of tail calls, or else adds to that.
            Logged::Jump if sp <= open[called?].return_sp && open.len() < MAX_TAIL_CALLS => {
                let holder = (called?..open.len()).rfind(|&at| open[at].function.contains(&to));
                if let Some(Open { began, function, .. }) = holder.map(|at| &open[at]) {
                    (to != began.to && to != function.start).then_some(())?;
                }
                holder.map(|at| at + 1)
            }
            Logged::Jump | Logged::InterruptFlag => return None,
        };
        if let Some(staying) = staying {
            for Open { index, began, .. } in open.drain(staying..) {
                self.calls[index].cycles = transfer.cycles - began.cycles;
            }
        } else {
            let (caller, function) = (open.last(), program.functions.containing(to)?);
            let return_sp = if kind == Logged::Call { sp } else { caller?.return_sp };
            let (index, caller) = (self.calls.len(), caller.map(|caller| caller.index));
            self.calls.push(SummarizedCall { caller, to, ..SummarizedCall::default() });
            open.push(Open { index, began: transfer, function, return_sp });
        }
        Some(())
    }

    pub fn transfers(&self) -> usize {
        self.transfers.len()
    }

    /// Records the calls `times` over. Of `first`, the first call, only the time and the stack are
    /// used.
    #[inline(always)]
    pub(super) fn apply(&mut self, stack: &mut CallStack, first: Transfer, times: u64) {
        if times > 0 && self.count(stack, first, times).is_none() {
            self.replay(stack, first, times);
        }
    }

    /// Counts nothing and returns `None` unless the calls leave the open frames as they are.
    #[inline(always)]
    fn count(&mut self, stack: &mut CallStack, first: Transfer, times: u64) -> Option<()> {
        let CallStack { thread, tree, known_depth, generation, .. } = stack;
        let top = thread.frames.last_mut()?;
        let sp = i32::from(first.sp);
        let reached = thread.base - (sp + self.lowest_sp).min(first.lowest_sp.into());
        let unwinds = thread.base - (sp + self.highest_sp) < top.return_depth;
        let wraps = sp + self.lowest_sp < 0 || sp + self.highest_sp > u16::MAX.into();
        if unwinds || wraps || thread.borrowed.is_some() || reached > *known_depth {
            return None;
        }
        let context = Some((*generation, top.callee.context));
        if self.context != context {
            self.context = None;
            for index in 0..self.calls.len() {
                let SummarizedCall { caller, to, back_to, .. } = self.calls[index];
                let caller = caller.map_or(top.callee, |caller| self.calls[caller].callee);
                back_to.is_none_or(|back_to| caller.holds(back_to)).then_some(())?;
                // A folded call may recurse into one of these, which only frames would mark.
                let callee = tree.callee(caller.context, to, back_to.is_some());
                self.calls[index].callee = callee.filter(|callee| callee.node == callee.context)?;
            }
            self.context = context;
        }
        top.deepest = top.deepest.max(reached);
        for &SummarizedCall { cycles, stack, ref callee, .. } in &self.calls {
            let recursive = tree.mark(callee) == thread.mark;
            let calls = Calls { times, cycles: cycles.into(), stack, recursive, finished: true };
            tree.count(callee.node, calls);
        }
        Some(())
    }

    /// Records each transfer of each iteration, as if it had been logged.
    #[cold]
    fn replay(&self, stack: &mut CallStack, first: Transfer, times: u64) {
        for iteration in 0..times {
            let start = first.time + iteration * u64::from(self.period);
            for (index, transfer) in self.transfers.iter().enumerate() {
                let [sp, lowest_sp] =
                    [transfer.sp, transfer.lowest_sp].map(|by| first.sp.wrapping_add_signed(by));
                stack.record_rare(Transfer {
                    kind: transfer.kind.into(),
                    from: transfer.from,
                    to: transfer.to,
                    sp,
                    lowest_sp: if index == 0 { first.lowest_sp } else { lowest_sp },
                    time: start + u64::from(transfer.cycles),
                });
            }
        }
    }
}
