//! Emits the stores that append calls, returns and jumps to the call log.

use std::mem::offset_of;

use avrprof_sim::calls::LogRecord;

use super::lowering::Lowering;
use super::values::word;
use crate::backend::{Pointer, Value};
use crate::layout::Layout;
use crate::trace::Transfer;

const CACHE_LINE: i32 = 64;
/// The other thread has last read the log's memory, and a store that waits for it to come back holds
/// up all later ones. It is therefore fetched this many bytes ahead.
const PREFETCHED: i32 = 1024;

impl Lowering<'_> {
    /// Writes an entry past the end of the log. An entry for a call summary stands for so many
    /// `times`, or for one.
    pub fn log(&mut self, transfer: &Transfer, times: Option<Value>) {
        let Transfer { kind, from, cycles, to, sp, lowest_sp, summary } = *transfer;
        let (site, to) = match summary {
            Some(index) => (
                LogRecord::summary(self.first_summary + index),
                times.unwrap_or(Value::Constant(1)),
            ),
            None => (LogRecord::site(kind, from), self.address_of(to)),
        };
        let fields = [
            (offset_of!(LogRecord, site), 32, self.function.constant(site)),
            (offset_of!(LogRecord, to), 32, to),
            (offset_of!(LogRecord, budget), 32, self.plus(Value::BUDGET, -i64::from(cycles))),
            (offset_of!(LogRecord, sp), 16, self.low(sp, 16)),
            (offset_of!(LogRecord, lowest_sp), 16, self.low(lowest_sp, 16)),
        ];
        let log = self.function.load(64, word(Layout::LOG_END));
        if self.logged % CACHE_LINE == 0 {
            self.function.prefetch(Pointer::at(log, self.logged + PREFETCHED));
        }
        for (offset, width, value) in fields {
            self.function.store(width, Pointer::at(log, self.logged + offset as i32), value);
        }
        self.logged += size_of::<LogRecord>() as i32;
    }

    /// Moves the end of the log over the entries that have been written.
    pub fn extend_log(&mut self) {
        if self.logged > 0 {
            self.function.add_to_memory(word(Layout::LOG_END), Value::Constant(self.logged));
        }
    }
}
