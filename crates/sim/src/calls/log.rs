//! Transfers on their way to the call stack.
//!
//! Compiled code makes transfers faster than the call stack takes them in. It therefore only logs
//! them, and a second thread works through each full log while the run goes on.

use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use avrprof_isa::WordAddress;

use super::{CallStack, Script, Transfer, TransferKind};

/// Long enough that waking the second thread is cheap, and short enough to stay in cache.
const BATCH: usize = 1 << 14;

/// A transfer in 16 bytes, most of which compiled code knows beforehand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Entry {
    /// From [`Entry::site`] or [`Entry::script`].
    pub site: u32,
    /// Where control went, or how many times a script was performed.
    pub to: u32,
    /// The transfer's time is the log's clock less this.
    pub budget: u32,
    pub sp: u16,
    pub lowest_sp: u16,
}

/// The transfers that compiled code can make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logged {
    Call,
    Return,
    Jump,
}

impl Entry {
    /// The kind of an entry that stands for the next of a batch's `others`.
    const OTHER: u32 = 3;
    const SCRIPT: u32 = 4;
    const KIND_BITS: u32 = 3;

    pub fn site(kind: Logged, from: WordAddress) -> u32 {
        from.0 << Self::KIND_BITS | kind as u32
    }

    /// The site of an entry for the [`Script`] with this number.
    pub fn script(number: usize) -> u32 {
        (number as u32) << Self::KIND_BITS | Self::SCRIPT
    }

    #[inline(always)]
    fn kind(&self) -> u32 {
        self.site & ((1 << Self::KIND_BITS) - 1)
    }

    #[inline(always)]
    fn transfer(&self, kind: TransferKind, clock: u64) -> Transfer {
        let (from, to) = (WordAddress(self.site >> Self::KIND_BITS), WordAddress(self.to));
        let time = clock - u64::from(self.budget);
        Transfer { kind, from, to, sp: self.sp, lowest_sp: self.lowest_sp, time }
    }
}

/// What does not fit an [`Entry`].
enum Other {
    Clock(u64),
    Transfer(Transfer),
    Script(Box<Script>, usize),
}

#[derive(Default)]
struct Batch {
    entries: Vec<Entry>,
    others: Vec<Other>,
}

impl Batch {
    fn push(&mut self, other: Other) {
        self.entries.push(Entry { site: Entry::OTHER, to: 0, budget: 0, sp: 0, lowest_sp: 0 });
        self.others.push(other);
    }

    fn drain_into(&mut self, stack: &mut CallStack) {
        const CALL: u32 = Logged::Call as u32;
        const RETURN: u32 = Logged::Return as u32;
        let (mut entries, mut others, mut clock) = (&self.entries[..], self.others.drain(..), 0);
        while let [entry, later @ ..] = entries {
            entries = later;
            let transfer = |kind| entry.transfer(kind, clock);
            match entry.kind() {
                CALL => match later {
                    [back, rest @ ..]
                        if back.kind() == RETURN
                            && let back = back.transfer(TransferKind::Return, clock)
                            && stack.record_leaf(transfer(TransferKind::Call), back).is_some() =>
                    {
                        entries = rest;
                    }
                    _ => stack.record(transfer(TransferKind::Call)),
                },
                RETURN => stack.record(transfer(TransferKind::Return)),
                Entry::SCRIPT => {
                    let first = transfer(TransferKind::Call);
                    stack.perform(first.from.index(), first, entry.to.into());
                }
                Entry::OTHER => match others.next() {
                    Some(Other::Clock(time)) => clock = time,
                    Some(Other::Transfer(transfer)) => stack.record_rare(transfer),
                    Some(Other::Script(script, number)) => stack.define(number, *script),
                    None => {}
                },
                _ => stack.record_rare(transfer(TransferKind::Jump)),
            }
        }
        self.entries.clear();
    }
}

/// What the second thread shares. Whichever thread holds it works off the batch first, so the run
/// never waits for a thread that has not been given a core.
#[derive(Default)]
struct Shared {
    stack: Option<Box<CallStack>>,
    batch: Batch,
}

fn caught_up(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    let mut shared = shared.lock().unwrap_or_else(PoisonError::into_inner);
    if let Shared { stack: Some(stack), batch } = &mut *shared {
        batch.drain_into(stack);
    }
    shared
}

/// The call stack, behind the transfers that it has yet to see.
pub struct CallLog {
    /// `None` while it is in `shared`.
    stack: Option<Box<CallStack>>,
    pending: Batch,
    shared: Arc<Mutex<Shared>>,
    wake: Option<SyncSender<()>>,
}

impl CallLog {
    pub(crate) fn new(stack: CallStack) -> Self {
        let (pending, shared) = Default::default();
        Self { stack: Some(Box::new(stack)), pending, shared, wake: None }
    }

    /// The call stack, up to date.
    pub fn stack(&mut self) -> &mut CallStack {
        let stack = self.stack.take().or_else(|| caught_up(&self.shared).stack.take());
        let stack = self.stack.insert(stack.expect("the call stack is here or shared"));
        if !self.pending.entries.is_empty() {
            self.pending.drain_into(stack);
        }
        stack
    }

    #[inline(always)]
    pub(crate) fn record(&mut self, transfer: Transfer) {
        match &mut self.stack {
            Some(stack) if self.pending.entries.is_empty() => stack.record(transfer),
            _ => self.push(Other::Transfer(transfer)),
        }
    }

    /// Makes `number` stand for `script` in the entries from here on.
    pub fn define(&mut self, number: usize, script: Script) {
        self.push(Other::Script(Box::new(script), number));
    }

    /// The log, for compiled code to add entries to whose times count back from `clock`.
    pub fn open(&mut self, clock: u64) -> &mut Vec<Entry> {
        self.push(Other::Clock(clock));
        &mut self.pending.entries
    }

    fn push(&mut self, other: Other) {
        if self.pending.entries.len() >= BATCH {
            self.hand_over();
        }
        self.pending.push(other);
    }

    #[cold]
    fn hand_over(&mut self) {
        let mut shared = caught_up(&self.shared);
        shared.stack = shared.stack.take().or(self.stack.take());
        std::mem::swap(&mut shared.batch, &mut self.pending);
        drop(shared);
        let wake = self.wake.get_or_insert_with(|| {
            let ((wake, woken), shared) = (mpsc::sync_channel(1), Arc::clone(&self.shared));
            let work = move || woken.into_iter().for_each(|()| drop(caught_up(&shared)));
            // Without the thread, the next hand-over does the work.
            _ = std::thread::Builder::new().name("calls".to_owned()).spawn(work);
            wake
        });
        _ = wake.try_send(());
    }
}
