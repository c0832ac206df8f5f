//! Transfers on their way to the call stack.
//!
//! Compiled code makes transfers faster than the call stack takes them in. It therefore only logs
//! them, and a second thread works through each full log while the run goes on.

use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use avrprof_isa::WordAddress;

use super::stack::CallStack;
use super::summary::CallSummary;
use super::transfer::{Transfer, TransferKind};

/// Long enough that waking the second thread is cheap, and short enough to stay in cache.
const BATCH: usize = 1 << 14;

/// A transfer in 16 bytes, most of which compiled code knows beforehand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct LogRecord {
    /// From [`LogRecord::site`] or [`LogRecord::summary`].
    pub site: u32,
    /// Where control went, or how many times a summary applies.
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
    /// A write of I, whose value stands in the place of the target.
    InterruptFlag,
}

impl LogRecord {
    /// The kind of a record that stands for the next of a batch's `others`.
    const OTHER: u32 = 4;
    const SUMMARY: u32 = 5;
    const KIND_BITS: u32 = 3;

    pub fn site(kind: Logged, from: WordAddress) -> u32 {
        from.0 << Self::KIND_BITS | kind as u32
    }

    /// The site of a record for the [`CallSummary`] with this number.
    pub fn summary(number: usize) -> u32 {
        (number as u32) << Self::KIND_BITS | Self::SUMMARY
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

/// What does not fit a [`LogRecord`].
enum Other {
    Clock(u64),
    Transfer(Transfer),
    Summary(Box<CallSummary>, usize),
}

/// What takes the records in.
struct Consumer {
    stack: CallStack,
    /// By the number that records give.
    summaries: Vec<CallSummary>,
}

#[derive(Default)]
struct Batch {
    records: Vec<LogRecord>,
    others: Vec<Other>,
}

impl Batch {
    fn push(&mut self, other: Other) {
        self.records.push(LogRecord {
            site: LogRecord::OTHER,
            to: 0,
            budget: 0,
            sp: 0,
            lowest_sp: 0,
        });
        self.others.push(other);
    }

    fn drain_into(&mut self, Consumer { stack, summaries }: &mut Consumer) {
        const CALL: u32 = Logged::Call as u32;
        const RETURN: u32 = Logged::Return as u32;
        const INTERRUPT_FLAG: u32 = Logged::InterruptFlag as u32;
        let (mut records, mut others, mut clock) = (&self.records[..], self.others.drain(..), 0);
        while let [record, later @ ..] = records {
            records = later;
            let transfer = |kind| record.transfer(kind, clock);
            match record.kind() {
                CALL => match later {
                    [back, rest @ ..]
                        if back.kind() == RETURN
                            && let back = back.transfer(TransferKind::Return, clock)
                            && stack.record_leaf(transfer(TransferKind::Call), back).is_some() =>
                    {
                        records = rest;
                    }
                    _ => stack.record(transfer(TransferKind::Call)),
                },
                RETURN => stack.record(transfer(TransferKind::Return)),
                INTERRUPT_FLAG => stack.record(transfer(TransferKind::InterruptFlag)),
                LogRecord::SUMMARY => {
                    let first = transfer(TransferKind::Call);
                    summaries[first.from.index()].apply(stack, first, record.to.into());
                }
                LogRecord::OTHER => match others.next() {
                    Some(Other::Clock(time)) => clock = time,
                    Some(Other::Transfer(transfer)) => stack.record_rare(transfer),
                    Some(Other::Summary(summary, number)) => {
                        summaries
                            .resize_with(summaries.len().max(number + 1), CallSummary::default);
                        summaries[number] = *summary;
                    }
                    None => {}
                },
                _ => stack.record_rare(transfer(TransferKind::Jump)),
            }
        }
        self.records.clear();
    }
}

/// What the second thread shares. Whichever thread holds it works off the batch first, so the run
/// never waits for a thread that has not been given a core.
#[derive(Default)]
struct Shared {
    consumer: Option<Box<Consumer>>,
    batch: Batch,
}

fn caught_up(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    let mut shared = shared.lock().unwrap_or_else(PoisonError::into_inner);
    if let Shared { consumer: Some(consumer), batch } = &mut *shared {
        batch.drain_into(consumer);
    }
    shared
}

/// The call stack, behind the transfers that it has yet to see.
pub struct CallLog {
    /// `None` while it is in `shared`.
    consumer: Option<Box<Consumer>>,
    pending: Batch,
    shared: Arc<Mutex<Shared>>,
    wake: Option<SyncSender<()>>,
}

impl CallLog {
    pub(crate) fn new(stack: CallStack) -> Self {
        let (pending, shared) = Default::default();
        Self {
            consumer: Some(Box::new(Consumer { stack, summaries: Vec::new() })),
            pending,
            shared,
            wake: None,
        }
    }

    /// The call stack, up to date.
    pub fn stack(&mut self) -> &mut CallStack {
        let consumer = self.consumer.take().or_else(|| caught_up(&self.shared).consumer.take());
        let consumer = self.consumer.insert(consumer.expect("the call stack is here or shared"));
        if !self.pending.records.is_empty() {
            self.pending.drain_into(consumer);
        }
        &mut consumer.stack
    }

    #[inline(always)]
    pub(crate) fn record(&mut self, transfer: Transfer) {
        match &mut self.consumer {
            Some(consumer) if self.pending.records.is_empty() => consumer.stack.record(transfer),
            _ => self.push(Other::Transfer(transfer)),
        }
    }

    /// Makes `number` stand for `summary` in the records from here on.
    pub fn define(&mut self, number: usize, summary: CallSummary) {
        self.push(Other::Summary(Box::new(summary), number));
    }

    /// The log, for compiled code to add records to whose times count back from `clock`.
    pub fn open(&mut self, clock: u64) -> &mut Vec<LogRecord> {
        self.push(Other::Clock(clock));
        &mut self.pending.records
    }

    fn push(&mut self, other: Other) {
        if self.pending.records.len() >= BATCH {
            self.hand_over();
        }
        self.pending.push(other);
    }

    #[cold]
    fn hand_over(&mut self) {
        let mut shared = caught_up(&self.shared);
        shared.consumer = shared.consumer.take().or(self.consumer.take());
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
