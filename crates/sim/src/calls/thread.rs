//! The open calls on one of the firmware's stacks.

use avrprof_isa::WordAddress;

use super::tree::Callee;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entered {
    /// From reset or on a new stack, with nowhere to return to.
    AtRoot,
    ByCall,
    ByJump,
    ByInterrupt,
}

/// Depths count bytes on a thread's stack, and run on across a switch to a borrowed stack.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// On the thread's clock.
    pub started: u64,
    pub callee: Callee,
    pub entry_depth: i32,
    /// The frame is over once the stack is shallower than this.
    pub return_depth: i32,
    pub deepest: i32,
    /// The thread's `base` while this frame runs.
    pub base: i32,
    pub from: WordAddress,
    /// The routine's mark before this frame set it. If it is the frame's own, this is recursion.
    pub outer_mark: u32,
    pub entered: Entered,
}

/// The calls on one stack.
#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub frames: Vec<Frame>,
    /// Depth is `base - SP`.
    pub base: i32,
    /// Cycles that went to handlers and other threads, and so not on this thread's clock.
    pub excluded: u64,
    /// Marks the routines that are open. A handler has its own, as it recurses into nothing.
    pub mark: u32,
    pub borrowed: Option<Borrowed>,
    /// Its index among the tasks.
    pub task: usize,
    /// The vector of each handler that is open, and the machine's cycle at its entry.
    pub handlers: Vec<(u8, u64)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Borrowed {
    /// SP on the thread's own stack, and its `base` there.
    pub left: u16,
    pub base: i32,
    /// SP as it was loaded.
    pub top: u16,
}

#[derive(Clone, Debug)]
pub struct Suspended {
    pub thread: Thread,
    pub sp: u16,
    pub since: u64,
}
