//! The shadow call stack, which turns transfers of control into inclusive cycles.
//!
//! Frames are unwound by the depth of the real stack, never by pairing calls with returns, so
//! `longjmp` and returns through pushed addresses need nothing special. Whenever control comes
//! into another function without a call, that is a tail call: it gets a frame that ends with its
//! caller's. The top frame is therefore always the function that holds the program counter.

use avrprof_isa::WordAddress;
use rustc_hash::FxHashMap;

use super::interrupts::Interrupts;
use super::thread::{Entered, Frame, Suspended, Thread};
use super::transfer::{Transfer, TransferKind};
use super::tree::{CallProfile, Calls, NodeId, Tree};
use super::usage::Usage;
use crate::config::Config;
use crate::functions::Functions;

/// In a longer chain of tail calls, each further function takes the place of the one before.
pub(super) const MAX_TAIL_CALLS: usize = 64;

/// A call that has yet to return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenCall {
    pub entry: WordAddress,
    pub is_handler: bool,
    /// Tells it from the other calls that its task makes at the same depth.
    started: u64,
}

#[derive(Clone)]
pub struct CallStack {
    pub(super) tree: Tree,
    /// How often the tree has been cleared, which makes its node numbers stale.
    pub(super) generation: u32,
    pub(super) thread: Thread,
    pub(super) suspended: Vec<Suspended>,
    threads_started: u32,
    /// The deepest that any stack has been, and the call that was running.
    pub(super) deepest: (i32, NodeId),
    /// The frames that were open then, if one of them was a handler's.
    deepest_frames: Vec<Frame>,
    /// A stack that is no deeper than this sets no record of any kind.
    pub(super) known_depth: i32,
    pub(super) usage: Usage,
    pub(super) interrupts: Interrupts,
    /// The last transfer out of the program, as (from, to).
    pub(super) stray: Option<(WordAddress, WordAddress)>,
    /// How many calls each frame that ends stands for.
    weight: u64,
}

impl CallStack {
    pub(crate) fn from_reset(functions: Functions, config: &Config) -> Self {
        let mut calls = Self {
            tree: Tree::new(functions),
            generation: 0,
            thread: Thread::default(),
            suspended: Vec::new(),
            threads_started: 0,
            deepest: (0, Tree::ROOT),
            deepest_frames: Vec::new(),
            known_depth: i32::MIN,
            usage: Usage::new(config.free_ram()),
            interrupts: Interrupts::default(),
            stray: None,
            weight: 1,
        };
        calls.start_thread(Entered::AtRoot, config.reset_address, config.reset_sp(), 0);
        calls
    }

    pub(crate) fn restart_in_call(&mut self, entry: WordAddress, sp: u16, time: u64) {
        self.suspended.clear();
        self.start_thread(Entered::ByCall, entry, sp, time);
    }

    /// Cuts every open call short, as a reset does.
    pub(crate) fn restart_at_reset(
        &mut self,
        entry: WordAddress,
        lowest_sp: u16,
        sp: u16,
        time: u64,
    ) {
        self.end_all(lowest_sp, time);
        self.interrupts.restart();
        self.start_thread(Entered::AtRoot, entry, sp, time);
    }

    fn end_all(&mut self, lowest_sp: u16, time: u64) {
        self.note_lowest_sp(lowest_sp);
        self.usage.charge(self.thread.task, time);
        self.interrupts.measure(time);
        self.pop_to(0, time, false);
        while let Some(suspended) = self.suspended.pop() {
            self.end_suspended(suspended);
        }
    }

    /// `time` on the clock of the running thread, which leaves out handlers that have returned.
    pub(crate) fn thread_time(&self, time: u64) -> u64 {
        time - self.thread.excluded
    }

    /// Takes in a program that has grown. No function that it had may have changed its extent.
    pub(crate) fn set_functions(&mut self, functions: Functions) {
        self.tree.functions = functions;
    }

    pub(crate) fn clear(&mut self) {
        (self.known_depth, self.interrupts) = (i32::MIN, Interrupts::default());
        self.tree.clear();
        self.generation += 1;
        self.thread.frames.clear();
        self.suspended.clear();
        self.deepest = (0, Tree::ROOT);
        self.deepest_frames.clear();
    }

    pub(super) fn start_thread(
        &mut self,
        entered: Entered,
        entry: WordAddress,
        sp: u16,
        time: u64,
    ) {
        // The low bits of a mark count nested handlers.
        self.threads_started = self.threads_started % 0xffff + 1;
        let mut frames = std::mem::take(&mut self.thread.frames);
        for frame in frames.drain(..).rev() {
            self.tree.set_mark(&frame.callee, frame.outer_mark);
        }
        let mark = self.threads_started << 16;
        self.usage.charge(self.thread.task, time);
        self.known_depth = i32::MIN;
        let task = self.usage.task(entry, sp);
        self.thread = Thread { frames, base: sp.into(), mark, task, ..Thread::default() };
        let transfer =
            Transfer { kind: TransferKind::Jump, from: entry, to: entry, sp, lowest_sp: sp, time };
        self.push(entered, if entered == Entered::AtRoot { i32::MIN } else { 0 }, &transfer);
    }

    /// Records a call and the return after it with no frame. `None` unless that return is plainly
    /// the call's own.
    #[inline(always)]
    pub(super) fn record_leaf(&mut self, call: Transfer, back: Transfer) -> Option<()> {
        let thread = &mut self.thread;
        let top = thread.frames.last_mut()?;
        let [entry, after, deepest] =
            [call.sp, back.sp, back.lowest_sp.min(call.sp)].map(|sp| thread.base - i32::from(sp));
        let reached = deepest.max(thread.base - i32::from(call.lowest_sp));
        let is_plain = (top.return_depth..entry).contains(&after) && top.callee.holds(back.to);
        if !is_plain || thread.borrowed.is_some() || reached > self.known_depth {
            return None;
        }
        let callee = self.tree.callee(top.callee.context, call.to, true)?;
        top.deepest = top.deepest.max(reached);
        let recursive = self.tree.mark(&callee) == thread.mark;
        let (cycles, stack) = (back.time - call.time, deepest - entry);
        let calls = Calls { times: 1, cycles, stack, recursive, finished: true };
        self.tree.count(callee.node, calls);
        Some(())
    }

    /// The same as [`CallStack::record`], for where one more copy of it would not pay.
    #[inline(never)]
    pub(super) fn record_rare(&mut self, transfer: Transfer) {
        self.record(transfer);
    }

    #[inline(always)]
    pub(super) fn record(&mut self, transfer: Transfer) {
        if transfer.kind != TransferKind::InterruptFlag {
            self.note_lowest_sp(transfer.lowest_sp);
        }
        let depth = self.thread.base - i32::from(transfer.sp);
        match transfer.kind {
            TransferKind::Call => {
                // A frame whose return address this call has overwritten is over.
                self.unwind(depth - 1, transfer.time);
                self.push(Entered::ByCall, depth, &transfer);
            }
            TransferKind::Return | TransferKind::Jump => {
                if self.thread.borrowed.is_some() && self.leaves_for_new_thread(&transfer) {
                    return;
                }
                self.unwind(depth, transfer.time);
                let top = self.thread.frames.last();
                if !top.is_some_and(|top| top.callee.holds(transfer.to)) {
                    self.enter(&transfer);
                }
            }
            TransferKind::Interrupt { vector, slept } => {
                self.interrupt(vector, slept, depth, &transfer)
            }
            TransferKind::InterruptFlag => {
                self.interrupts.set_flag(transfer.to.0 != 0, transfer.from, transfer.time)
            }
            TransferKind::HeapEnd(end) => {
                self.usage.move_heap_end(end);
                self.known_depth = i32::MIN;
            }
            TransferKind::StackSwitch { left } => self.switch_stacks(left, &transfer),
        }
    }

    /// Records `transfers`, which it has just had, so many `times` more, each a `period` later.
    ///
    /// Once an iteration leaves the same calls open as it found, all later ones count alike. The
    /// calls that it opened are then moved to the last iteration, which counts for all the rest.
    pub(super) fn repeat(&mut self, transfers: &[Transfer], period: u64, times: u64) {
        let shape = |stack: &Self| {
            let frames = stack.thread.frames.iter();
            Vec::from_iter(frames.map(|it| (it.callee.node, it.return_depth, it.entered)))
        };
        let replay = |stack: &mut Self, later: u64| {
            for transfer in transfers {
                stack.record_rare(Transfer { time: transfer.time + later * period, ..*transfer });
            }
        };
        for done in 1..=times {
            let (before, began) = (shape(self), transfers[0].time + done * period);
            replay(self, done);
            if done < times && shape(self) == before && self.thread.borrowed.is_none() {
                let (thread, skipped) = (&mut self.thread, (times - done - 1) * period);
                let opened = thread.frames.iter_mut().rev();
                let opened = opened.take_while(|frame| frame.started + thread.excluded >= began);
                opened.for_each(|frame| frame.started += skipped);
                self.interrupts.postpone(began, skipped);
                self.weight = times - done;
                replay(self, times);
                self.weight = 1;
                return;
            }
        }
    }

    /// Counts a write to `address`, below SP, as use of the stack by the running function.
    pub fn note_write_below_sp(&mut self, address: u16) {
        self.note_lowest_sp(address.saturating_sub(1));
    }

    #[inline(always)]
    fn note_lowest_sp(&mut self, sp: u16) {
        let depth = self.thread.base - i32::from(sp);
        if let Some(top) = self.thread.frames.last_mut() {
            top.deepest = top.deepest.max(depth);
            if depth > self.known_depth {
                let node = top.callee.node;
                self.note_depth(depth, sp, node);
            }
        }
    }

    #[cold]
    fn note_depth(&mut self, depth: i32, sp: u16, running: NodeId) {
        if depth > self.deepest.0 {
            self.deepest = (depth, running);
            self.keep_deepest_frames();
        }
        let Thread { task, base, borrowed, .. } = self.thread;
        let top = borrowed.map_or(base, |borrowed| borrowed.top.into());
        self.known_depth = self.usage.reach(task, top, depth, sp).min(self.deepest.0);
    }

    /// A handler is a root of the call tree, so only the frames tell what it interrupted.
    fn keep_deepest_frames(&mut self) {
        let is_in_handler = self.thread.mark as u16 != 0;
        let open = if is_in_handler { &self.thread.frames[..] } else { &[] };
        // Only the frames that are new since the last record are copied.
        let identity = |frame: &Frame| (frame.started, frame.callee.node, frame.entry_depth);
        let mut pairs = open.iter().zip(&self.deepest_frames);
        let same = pairs.rposition(|(open, kept)| identity(open) == identity(kept));
        let kept = same.map_or(0, |last| last + 1);
        self.deepest_frames.truncate(kept);
        self.deepest_frames.extend_from_slice(&open[kept..]);
    }

    /// The calls below the innermost handler when the stack was deepest, each with its bytes.
    /// A node that is open many times, as in a recursion, stands once.
    fn interrupted(&self) -> Vec<(NodeId, u32)> {
        let frames = &self.deepest_frames;
        let handler = frames.iter().rposition(|frame| frame.entered == Entered::ByInterrupt);
        let (mut chain, mut places) = (Vec::new(), FxHashMap::default());
        for [frame, next] in frames.array_windows().take(handler.unwrap_or(0)) {
            let place = *places.entry(frame.callee.node).or_insert_with(|| {
                chain.push((frame.callee.node, 0));
                chain.len() - 1
            });
            chain[place].1 += (next.entry_depth - frame.entry_depth).max(0) as u32;
        }
        chain
    }

    #[inline(always)]
    fn push(&mut self, entered: Entered, return_depth: i32, transfer: &Transfer) {
        let caller = match self.thread.frames.last() {
            Some(top) if entered != Entered::ByInterrupt => top.callee.context,
            _ => Tree::ROOT,
        };
        let is_call = entered == Entered::ByCall;
        let Some(callee) = self.tree.callee(caller, transfer.to, is_call) else {
            self.stray = Some((transfer.from, transfer.to));
            return;
        };
        let depth = self.thread.base - i32::from(transfer.sp);
        self.thread.frames.push(Frame {
            started: transfer.time - self.thread.excluded,
            callee,
            entry_depth: depth,
            return_depth,
            deepest: depth,
            base: self.thread.base,
            from: transfer.from,
            outer_mark: self.tree.set_mark(&callee, self.thread.mark),
            entered,
        });
    }

    #[inline(always)]
    fn unwind(&mut self, depth: i32, time: u64) {
        while self.thread.frames.last().is_some_and(|top| top.return_depth > depth) {
            self.pop(time, true);
        }
    }

    /// Ends the top frame. One that the end of the run cuts short is not `finished`.
    #[inline(always)]
    fn pop(&mut self, time: u64, finished: bool) {
        let thread = &mut self.thread;
        let Some(frame) = thread.frames.pop() else { return };
        let cycles = time - thread.excluded - frame.started;
        let recursive = frame.outer_mark == thread.mark;
        self.tree.set_mark(&frame.callee, frame.outer_mark);
        let (times, stack) = (self.weight, frame.deepest - frame.entry_depth);
        self.tree.count(frame.callee.node, Calls { times, cycles, stack, recursive, finished });
        if frame.entered == Entered::ByInterrupt {
            thread.excluded += cycles;
            thread.mark = thread.mark.wrapping_sub(1);
            thread
                .handlers
                .pop()
                .into_iter()
                .for_each(|entry| self.interrupts.leave(entry, cycles, finished));
        } else if let Some(caller) = thread.frames.last_mut() {
            caller.deepest = caller.deepest.max(frame.deepest);
        }
    }

    pub(super) fn pop_to(&mut self, frames: usize, time: u64, finished: bool) {
        while self.thread.frames.len() > frames {
            self.pop(time, finished);
        }
    }

    fn interrupt(&mut self, vector: u8, slept: u64, depth: i32, transfer: &Transfer) {
        let frames = self.thread.frames.len();
        self.thread.mark = self.thread.mark.wrapping_add(1);
        self.push(Entered::ByInterrupt, depth, transfer);
        if self.thread.frames.len() == frames {
            self.thread.mark = self.thread.mark.wrapping_sub(1);
        } else {
            let open = self.thread.handlers.len() as u32 + 1;
            let began = self.interrupts.enter(vector, transfer.to, open, transfer.time, slept);
            self.thread.handlers.push((vector, began));
        }
    }

    /// Control has come into another function than the top frame's, without a call.
    fn enter(&mut self, transfer: &Transfer) {
        let frames = &self.thread.frames;
        // With no frame left, a direct call has returned, perhaps to the wrong place.
        let Some(&top) = frames.last() else {
            self.stray = Some((transfer.from, transfer.to));
            return;
        };
        if top.entered == Entered::AtRoot {
            // Start-up code is a row of pieces, none of which calls the next.
            if self.tree.is_in_program(transfer.to) {
                self.pop(transfer.time, true);
            }
            return self.push(Entered::AtRoot, top.return_depth, transfer);
        }
        // Shared prologues and jump tables come back to the function that jumped to them.
        for (index, &frame) in frames.iter().enumerate().rev().take(MAX_TAIL_CALLS) {
            if frame.callee.holds(transfer.to) {
                self.pop_to(index + 1, transfer.time, true);
                let is_new_call = self.tree.entry(frame.callee.node) == transfer.to;
                if is_new_call && frame.entered != Entered::ByInterrupt {
                    self.pop(transfer.time, true);
                    let transfer = Transfer { from: frame.from, ..*transfer };
                    self.push(frame.entered, frame.return_depth, &transfer);
                }
                return;
            }
            if frame.entered != Entered::ByJump {
                return self.push(Entered::ByJump, top.return_depth, transfer);
            }
        }
        // The chain is too long to search, so it grows no further.
        self.pop(transfer.time, true);
        self.push(Entered::ByJump, top.return_depth, transfer);
    }

    /// The instruction that sent control to `target`, outside the program.
    pub(crate) fn source_of_jump_to(&self, target: WordAddress) -> Option<WordAddress> {
        self.stray.filter(|&(_, to)| to == target).map(|(from, _)| from)
    }

    /// The instructions from which the open frames were entered, innermost first.
    pub fn backtrace(&self) -> impl Iterator<Item = WordAddress> {
        self.thread.frames.iter().skip(1).rev().map(|frame| frame.from)
    }

    /// The index of the task that runs.
    pub fn task(&self) -> usize {
        self.thread.task
    }

    /// That task's call at `depth`, where the outermost is at 0.
    pub fn open_call(&self, depth: usize) -> Option<OpenCall> {
        self.thread.frames.get(depth).map(|frame| OpenCall {
            entry: self.tree.entry(frame.callee.node),
            is_handler: frame.entered == Entered::ByInterrupt,
            started: frame.started,
        })
    }

    /// The deepest that any stack has been, where the running one has since reached `lowest_sp`.
    pub(crate) fn deepest_bytes(&self, lowest_sp: u16) -> u32 {
        let running = self.thread.frames.last().map(|_| self.thread.base - i32::from(lowest_sp));
        self.deepest.0.max(running.unwrap_or(0)) as u32
    }

    pub(crate) fn profile(&self, lowest_sp: u16, time: u64) -> CallProfile {
        let mut calls = self.clone();
        calls.end_all(lowest_sp, time);
        let interrupted = calls.interrupted();
        calls.tree.into_profile(calls.deepest, &interrupted, calls.usage, calls.interrupts)
    }
}
