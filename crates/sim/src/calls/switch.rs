//! What a load of SP does to the call stack.
//!
//! It may unwind this stack (`longjmp`), resume one that was left earlier (a scheduler), or go to
//! one not seen before. A new stack counts as borrowed by the running function, until control
//! returns through something that was already on it: then it is a new thread.

use super::stack::CallStack;
use super::thread::{Borrowed, Entered, Suspended, Thread};
use super::transfer::Transfer;

/// More than the deepest real stack holds. Only switching stacks without end can reach it.
const MAX_FRAMES: usize = 1 << 17;
/// Beyond this many, the thread that has waited longest is taken to have ended.
const MAX_SUSPENDED: usize = 256;
/// How many bytes of pushed arguments may lie between `setjmp`'s SP and a later call's.
const ARGUMENT_BYTES: i32 = 64;

impl Thread {
    /// The `base` of the open frame in which the stack pointer would be `sp`, if there is one.
    fn base_at(&self, current_sp: u16, sp: u16) -> Option<i32> {
        let sp = i32::from(sp);
        let (mut low, mut reach) = (i32::from(current_sp), i32::MAX);
        let mut base = self.base;
        for frame in self.frames.iter().rev() {
            let high = frame.base - frame.entry_depth;
            if base == frame.base && (low..=high).contains(&sp) && sp - low <= reach {
                return Some(base);
            }
            (low, reach, base) = (high, ARGUMENT_BYTES, frame.base);
        }
        None
    }
}

impl CallStack {
    #[cold]
    pub(super) fn switch_stacks(&mut self, left: u16, transfer: &Transfer) {
        let (sp, time) = (transfer.sp, transfer.time);
        self.known_depth = i32::MIN;
        if let Some(borrowed) = self.thread.borrowed.filter(|borrowed| borrowed.left == sp) {
            (self.thread.base, self.thread.borrowed) = (borrowed.base, None);
        } else if let Some(index) = self.suspended.iter().rposition(|thread| thread.sp == sp) {
            let resumed = self.suspended.remove(index);
            self.suspend(left, time);
            self.resume(resumed, transfer);
        } else if let Some(base) = self.thread.base_at(left, sp) {
            // The frames above go at the next jump or return, when control follows.
            self.thread.borrowed = self.thread.borrowed.filter(|borrowed| borrowed.base != base);
            self.thread.base = base;
        } else if self.thread.borrowed.is_some_and(|borrowed| borrowed.top == sp) {
            // The borrowed stack starts afresh, and its frames go in the same way.
        } else if self.thread.frames.len() > MAX_FRAMES {
            self.pop_to(0, time, false);
            self.start_thread(Entered::AtRoot, transfer.to, sp, time);
        } else {
            self.borrow(left, sp);
        }
    }

    fn borrow(&mut self, left: u16, sp: u16) {
        let thread = &mut self.thread;
        let base = thread.base;
        thread.base = (base - i32::from(left) + i32::from(sp)).clamp(-1 << 30, 1 << 30);
        match &mut thread.frames[..] {
            // Start-up code that sets SP has no stack to come back to.
            [root] if root.entered == Entered::AtRoot && root.deepest == 0 => {
                root.base = thread.base
            }
            _ => thread.borrowed = Some(Borrowed { left, base, top: sp }),
        }
    }

    /// Starts a new thread if `transfer` has taken from the borrowed stack what was there before.
    #[cold]
    pub(super) fn leaves_for_new_thread(&mut self, transfer: &Transfer) -> bool {
        let Some(borrowed) = self.thread.borrowed.take_if(|borrowed| transfer.sp > borrowed.top)
        else {
            return false;
        };
        self.thread.base = borrowed.base;
        self.suspend(borrowed.left, transfer.time);
        self.start_thread(Entered::AtRoot, transfer.to, transfer.sp, transfer.time);
        // The registers that the task has started with were on its stack.
        self.note_write_below_sp(borrowed.top + 1);
        if !self.tree.is_in_program(transfer.to) {
            self.stray = Some((transfer.from, transfer.to));
        }
        true
    }

    fn suspend(&mut self, sp: u16, time: u64) {
        self.usage.charge(self.thread.task, time);
        let thread = std::mem::take(&mut self.thread);
        for frame in thread.frames.iter().rev() {
            self.tree.set_mark(&frame.callee, frame.outer_mark);
        }
        self.suspended.push(Suspended { thread, sp, since: time });
        if self.suspended.len() > MAX_SUSPENDED {
            let oldest = self.suspended.remove(0);
            self.end_suspended(oldest);
        }
    }

    fn resume(&mut self, resumed: Suspended, transfer: &Transfer) {
        self.thread = resumed.thread;
        self.thread.excluded += transfer.time - resumed.since;
        let handlers = self.thread.frames.iter().filter(|f| f.entered == Entered::ByInterrupt);
        let mut mark = self.thread.mark.wrapping_sub(handlers.count() as u32);
        for frame in &self.thread.frames {
            mark = mark.wrapping_add((frame.entered == Entered::ByInterrupt).into());
            self.tree.set_mark(&frame.callee, mark);
        }
        // One routine may restore what another has saved, as a yield does for a task that a tick has
        // preempted. That finishes the call which saved it, and is no new one.
        let running = self.tree.functions.containing(transfer.to);
        if let Some((top, words)) = self.thread.frames.last_mut().zip(running) {
            top.callee = top.callee.running_in(words);
        }
    }

    /// Counts the open calls of a thread that will not run again. No other may be running.
    pub(super) fn end_suspended(&mut self, suspended: Suspended) {
        self.thread = suspended.thread;
        self.pop_to(0, suspended.since, false);
    }
}
