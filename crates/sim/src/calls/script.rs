//! Calls that always go alike, and so take one entry of the log and no frames.

use avrprof_isa::WordAddress;

use super::tree::{Callee, Calls, NodeId};
use super::{CallStack, Transfer, TransferKind};

/// A call or a return in a [`Script`]. Its figures count from those of the script's first.
#[derive(Clone, Copy, Debug)]
pub struct Cue {
    pub is_call: bool,
    pub from: WordAddress,
    pub to: WordAddress,
    pub cycles: u32,
    pub sp: i16,
    pub lowest_sp: i16,
}

/// A call of a script, up to its return.
#[derive(Clone, Debug)]
struct Scripted {
    /// The earlier call that makes this one.
    caller: Option<usize>,
    to: WordAddress,
    back_to: WordAddress,
    cycles: u32,
    stack: i32,
    /// Under the script's `context`.
    callee: Callee,
}

/// Calls one after another or one inside another, each with its return.
#[derive(Clone, Debug, Default)]
pub struct Script {
    cues: Vec<Cue>,
    /// The cycles from one performance to the next, where a loop repeats it.
    period: u32,
    calls: Vec<Scripted>,
    /// The lowest and the highest SP, from that of the first call.
    lowest_sp: i32,
    highest_sp: i32,
    /// The node under which it was last performed.
    context: Option<NodeId>,
}

impl Script {
    /// As many of `cues` as make up whole calls. `None` if the first call does not end in them.
    pub fn new(cues: impl IntoIterator<Item = Cue>, period: u32) -> Option<Self> {
        let mut script = Self { period, ..Self::default() };
        let (mut open, mut whole) = (Vec::<(usize, Cue)>::new(), (0, 0));
        for cue in cues {
            for &(index, call) in &open {
                let stack = &mut script.calls[index].stack;
                *stack = (i32::from(call.sp) - i32::from(cue.lowest_sp)).max(*stack);
            }
            if cue.is_call {
                let caller = open.last().map(|&(index, _)| index);
                open.push((script.calls.len(), cue));
                let (to, callee) = (cue.to, Callee::default());
                script.calls.push(Scripted {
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
                if cue.sp <= call.sp || open.last().is_some_and(|(_, outer)| cue.sp > outer.sp) {
                    break;
                }
                let scripted = &mut script.calls[index];
                (scripted.back_to, scripted.cycles) = (cue.to, cue.cycles - call.cycles);
            }
            script.cues.push(cue);
            if open.is_empty() {
                whole = (script.cues.len(), script.calls.len());
            }
        }
        script.cues.truncate(whole.0);
        script.calls.truncate(whole.1);
        script.lowest_sp = script.cues.iter().map(|cue| cue.lowest_sp.min(cue.sp)).min()?.into();
        script.highest_sp = script.cues.iter().map(|cue| cue.sp).max()?.into();
        Some(script)
    }

    pub fn transfers(&self) -> usize {
        self.cues.len()
    }

    /// The tree has been cleared.
    pub(super) fn forget_nodes(&mut self) {
        self.context = None;
    }
}

impl CallStack {
    pub(super) fn define(&mut self, number: usize, script: Script) {
        self.scripts.resize_with(self.scripts.len().max(number + 1), Script::default);
        self.scripts[number] = script;
    }

    /// Records `times` performances of the script with this `number`. Of `first`, the first call,
    /// only the time and the stack are used.
    #[inline(always)]
    pub(super) fn perform(&mut self, number: usize, first: Transfer, times: u64) {
        if times > 0 && self.count_script(number, first, times).is_none() {
            self.spell_out(number, first, times);
        }
    }

    /// `None`, with nothing counted, unless the script leaves the open frames as they are.
    #[inline(always)]
    fn count_script(&mut self, number: usize, first: Transfer, times: u64) -> Option<()> {
        let (script, thread) = (&mut self.scripts[number], &mut self.thread);
        let top = thread.frames.last_mut()?;
        let sp = i32::from(first.sp);
        let reached = thread.base - (sp + script.lowest_sp).min(first.lowest_sp.into());
        let unwinds = thread.base - (sp + script.highest_sp) < top.return_depth;
        let wraps = sp + script.lowest_sp < 0 || sp + script.highest_sp > u16::MAX.into();
        if unwinds || wraps || thread.borrowed.is_some() || reached > self.deepest.0 {
            return None;
        }
        if script.context != Some(top.callee.context) {
            script.context = None;
            for index in 0..script.calls.len() {
                let Scripted { caller, to, back_to, .. } = script.calls[index];
                let caller = caller.map_or(top.callee, |caller| script.calls[caller].callee);
                caller.holds(back_to).then_some(())?;
                // A folded call may recurse into the script's own, which only frames would mark.
                let callee = self.tree.callee(caller.context, to, true);
                script.calls[index].callee =
                    callee.filter(|callee| callee.node == callee.context)?;
            }
            script.context = Some(top.callee.context);
        }
        top.deepest = top.deepest.max(reached);
        for &Scripted { cycles, stack, ref callee, .. } in &script.calls {
            let recursive = self.tree.mark(callee) == thread.mark;
            let calls = Calls { times, cycles: cycles.into(), stack, recursive, finished: true };
            self.tree.count(callee.node, calls);
        }
        Some(())
    }

    /// Records each transfer of each performance, as if it had been logged.
    #[cold]
    fn spell_out(&mut self, number: usize, first: Transfer, times: u64) {
        let script = std::mem::take(&mut self.scripts[number]);
        for lap in 0..times {
            let start = first.time + lap * u64::from(script.period);
            for (index, cue) in script.cues.iter().enumerate() {
                let [sp, lowest_sp] =
                    [cue.sp, cue.lowest_sp].map(|by| first.sp.wrapping_add_signed(by));
                self.record_rare(Transfer {
                    kind: if cue.is_call { TransferKind::Call } else { TransferKind::Return },
                    from: cue.from,
                    to: cue.to,
                    sp,
                    lowest_sp: if index == 0 { first.lowest_sp } else { lowest_sp },
                    time: start + u64::from(cue.cycles),
                });
            }
        }
        self.scripts[number] = script;
    }
}
