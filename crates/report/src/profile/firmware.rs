//! What only a whole program's run has: its interrupts, its tasks and its use of memory.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One interrupt that was requested while it was enabled. The cycles of an entry run from its start
/// to the end of `RETI`, without the handlers that it let in and the other tasks that it ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Interrupt {
    /// As the datasheet has it, such as `TIMER1_COMPA`.
    pub name: String,
    /// Its number, where reset is 0.
    pub vector: u8,
    /// Its handler. Empty if it was never taken.
    pub function: String,
    /// How often it was taken.
    pub count: u64,
    /// How often its event came while its flag was still set.
    pub missed: u64,
    /// The fewest cycles from its flag being set to the start of its entry.
    pub min_latency: u64,
    /// The most, or the wait so far of a request that the end of the run found pending.
    pub max_latency: u64,
    /// The cycle at which the flag was set that waited longest.
    pub max_latency_at: u64,
    /// The cycles of all its entries.
    pub total_cycles: u64,
    /// The fastest entry.
    pub min_cycles: u64,
    /// The slowest entry.
    pub max_cycles: u64,
    /// The cycle at which that one began.
    pub max_cycles_at: u64,
    /// How many of its entries interrupted a handler.
    pub nested: u64,
    /// The most handlers that were open at once, up to and including this one.
    pub max_depth: u32,
}

/// The longest span with I clear, after I was first set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct InterruptsOff {
    /// Its length, which is 0 if I was never cleared.
    pub cycles: u64,
    /// The instruction that cleared I, or the handler whose entry did.
    pub address: u32,
    /// The function that holds that address.
    pub function: String,
    /// The cycle at which it began.
    pub at: u64,
}

/// One of the firmware's stacks. Its figures include the handlers that ran on it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Task {
    /// Its outermost function. The stack of reset is `main`, and a second of one name ends in `#2`.
    pub name: String,
    /// The cycles that it ran, without those asleep.
    pub cycles: u64,
    /// The most of its stack that was in use.
    pub stack_bytes: u32,
}

/// The use of RAM, and the room that the part has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Memory {
    /// `.data`, `.bss` and `.noinit`.
    pub static_bytes: u32,
    /// The largest that the heap of `malloc` has been.
    pub heap_bytes: u32,
    /// The fewest bytes that lay between the stack and the heap, or else the static data.
    pub min_free_bytes: u32,
    /// The part's RAM.
    pub ram_capacity: u32,
    /// The part's flash.
    pub flash_capacity: u32,
}

impl Memory {
    /// The most RAM that was in use at once.
    pub fn ram_bytes(self) -> u32 {
        self.ram_capacity.saturating_sub(self.min_free_bytes)
    }
}
