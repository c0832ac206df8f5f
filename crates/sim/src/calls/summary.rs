//! Call summaries: calls that go the same way each time, counted without frames.
//!
//! A trace that multiplies through libgcc makes the same calls, with the same cycles and stack,
//! whenever it runs. The JIT describes them once, and then logs one record for all of them, or for
//! any number of iterations of a loop.

use avrprof_isa::WordAddress;

use super::stack::CallStack;
use super::transfer::{Transfer, TransferKind};
use super::tree::{Callee, Calls, NodeId};

/// A call or a return in a [`CallSummary`]. Its figures count from those of the summary's first.
#[derive(Clone, Copy, Debug)]
pub struct SummaryTransfer {
    pub is_call: bool,
    pub from: WordAddress,
    pub to: WordAddress,
    pub cycles: u32,
    pub sp: i16,
    pub lowest_sp: i16,
}

/// A call of a summary, up to its return.
#[derive(Clone, Debug)]
struct SummarizedCall {
    /// The earlier call that makes this one.
    caller: Option<usize>,
    to: WordAddress,
    back_to: WordAddress,
    cycles: u32,
    stack: i32,
    /// Under the summary's `context`.
    callee: Callee,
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
    pub fn new(transfers: impl IntoIterator<Item = SummaryTransfer>, period: u32) -> Option<Self> {
        let mut summary = Self { period, ..Self::default() };
        let (mut open, mut whole) = (Vec::<(usize, SummaryTransfer)>::new(), (0, 0));
        for transfer in transfers {
            for &(index, call) in &open {
                let stack = &mut summary.calls[index].stack;
                *stack = (i32::from(call.sp) - i32::from(transfer.lowest_sp)).max(*stack);
            }
            if transfer.is_call {
                let caller = open.last().map(|&(index, _)| index);
                open.push((summary.calls.len(), transfer));
                let (to, callee) = (transfer.to, Callee::default());
                summary.calls.push(SummarizedCall {
                    caller,
                    to,
                    back_to: to,
                    cycles: 0,
                    stack: 0,
                    callee,
                });
            } else {
                let Some((index, call)) = open.pop() else { break };
                // The return must end its own call, and not the caller's too.
                if transfer.sp <= call.sp
                    || open.last().is_some_and(|(_, outer)| transfer.sp > outer.sp)
                {
                    break;
                }
                let summarized = &mut summary.calls[index];
                (summarized.back_to, summarized.cycles) =
                    (transfer.to, transfer.cycles - call.cycles);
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
                caller.holds(back_to).then_some(())?;
                // A folded call may recurse into one of these, which only frames would mark.
                let callee = tree.callee(caller.context, to, true);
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
                    kind: if transfer.is_call { TransferKind::Call } else { TransferKind::Return },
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
