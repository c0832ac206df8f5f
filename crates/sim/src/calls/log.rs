//! Transfers on their way to the call stack.
//!
//! Compiled code makes transfers faster than the call stack takes them in. It therefore only logs
//! them, and a second thread works through each full log while the run goes on.

use std::collections::VecDeque;
use std::hint::black_box;
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use avrprof_isa::WordAddress;

use super::stack::CallStack;
use super::summary::CallSummary;
use super::transfer::{Logged, Transfer, TransferKind};

/// Long enough that waking the second thread is cheap, and short enough to stay in cache.
const BATCH: usize = 1 << 13;
/// So many full logs may wait, so that neither thread has to when the other is slow for a moment.
const MOST_WAITING: usize = 8;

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

    /// `None` for a transfer that does not fit a record under this `clock`.
    fn of(transfer: &Transfer, clock: u64) -> Option<Self> {
        let Transfer { kind, from, to, sp, lowest_sp, time } = *transfer;
        let budget = clock.checked_sub(time)?.try_into().ok()?;
        Some(Self { site: Self::site(Logged::of(kind)?, from), to: to.0, budget, sp, lowest_sp })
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

/// What the second thread shares. Whichever thread needs the call stack works off the batches first, so
/// the run never waits for a thread that has not been given a core.
#[derive(Default)]
struct Shared {
    consumer: Mutex<Option<Box<Consumer>>>,
    batches: Mutex<Batches>,
}

#[derive(Default)]
struct Batches {
    full: VecDeque<Batch>,
    /// These keep their memory.
    empty: Vec<Batch>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    /// Works off batches until only so many are `left`. The lock is given up between them.
    fn work_off(&self, left: usize) -> MutexGuard<'_, Option<Box<Consumer>>> {
        loop {
            let mut consumer = lock(&self.consumer);
            let mut batches = lock(&self.batches);
            let next = if batches.full.len() > left { batches.full.pop_front() } else { None };
            drop(batches);
            let Some(mut batch) = next else { return consumer };
            // One quick pass brings many lines over from the other core at once.
            black_box(batch.records.iter().step_by(4).fold(0, |all, record| all | record.site));
            batch.drain_into(consumer.as_mut().expect("it is shared while batches wait"));
            lock(&self.batches).empty.push(batch);
        }
    }
}

/// The call stack, behind the transfers that it has yet to see.
pub struct CallLog {
    /// `None` while it is in `shared`.
    consumer: Option<Box<Consumer>>,
    pending: Batch,
    shared: Arc<Shared>,
    wake: Option<SyncSender<()>>,
    /// What the times of the pending records count back from.
    clock: Option<u64>,
    /// The transfers of an iteration that may be repeated, while one is being watched.
    watched: Option<Vec<Transfer>>,
}

impl CallLog {
    pub(crate) fn new(stack: CallStack) -> Self {
        let (pending, shared) = Default::default();
        Self {
            consumer: Some(Box::new(Consumer { stack, summaries: Vec::new() })),
            pending,
            shared,
            wake: None,
            clock: None,
            watched: None,
        }
    }

    /// The call stack, up to date.
    pub fn stack(&mut self) -> &mut CallStack {
        let consumer = self.consumer.take().or_else(|| self.shared.work_off(0).take());
        let consumer = self.consumer.insert(consumer.expect("the call stack is here or shared"));
        if !self.pending.records.is_empty() {
            self.pending.drain_into(consumer);
            self.clock = None;
        }
        &mut consumer.stack
    }

    #[inline(always)]
    pub(crate) fn record(&mut self, transfer: Transfer) {
        if let Some(watched) = &mut self.watched {
            watched.push(transfer);
        }
        match &mut self.consumer {
            Some(consumer) if self.pending.records.is_empty() => consumer.stack.record(transfer),
            _ => self.log(transfer),
        }
    }

    fn log(&mut self, transfer: Transfer) {
        match self.clock.and_then(|clock| LogRecord::of(&transfer, clock)) {
            Some(record) if self.pending.records.len() < BATCH => self.pending.records.push(record),
            _ => self.push(Other::Transfer(transfer)),
        }
    }

    /// Keeps the transfers from here on, in place of those that it has kept.
    pub(crate) fn watch(&mut self) {
        self.watched.get_or_insert_default().clear();
    }

    pub(crate) fn stop_watching(&mut self) {
        self.watched = None;
    }

    /// Whether the transfers that were kept all stay on one stack, and change nothing else.
    pub(crate) fn can_repeat(&self) -> bool {
        self.watched.iter().flatten().all(|transfer| Logged::of(transfer.kind).is_some())
    }

    /// Records those transfers so many `times` more, each time a `period` later.
    pub(crate) fn repeat(&mut self, period: u64, times: u64) {
        if let Some(transfers) = self.watched.take().filter(|it| !it.is_empty()) {
            self.stack().repeat(&transfers, period, times);
        }
    }

    /// Makes `number` stand for `summary` in the records from here on.
    pub fn define(&mut self, number: usize, summary: CallSummary) {
        self.push(Other::Summary(Box::new(summary), number));
    }

    /// The log, for compiled code to add records to whose times count back from `clock`.
    pub fn open(&mut self, clock: u64) -> &mut Vec<LogRecord> {
        if self.clock != Some(clock) || self.pending.records.len() >= BATCH {
            self.push(Other::Clock(clock));
            self.clock = Some(clock);
        }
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
        if let Some(consumer) = self.consumer.take() {
            *lock(&self.shared.consumer) = Some(consumer);
        }
        let mut batches = lock(&self.shared.batches);
        let empty = batches.empty.pop().unwrap_or_default();
        batches.full.push_back(std::mem::replace(&mut self.pending, empty));
        let is_behind = batches.full.len() > MOST_WAITING;
        drop(batches);
        if is_behind {
            drop(self.shared.work_off(MOST_WAITING / 2));
        }
        self.clock = None;
        let wake = self.wake.get_or_insert_with(|| {
            let ((wake, woken), shared) = (mpsc::sync_channel(1), Arc::clone(&self.shared));
            let work = move || woken.into_iter().for_each(|()| drop(shared.work_off(0)));
            // Without the thread, a later hand-over does the work.
            _ = std::thread::Builder::new().name("calls".to_owned()).spawn(work);
            wake
        });
        _ = wake.try_send(());
    }
}
