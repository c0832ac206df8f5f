//! What the processor remembers between instructions, apart from its registers.

use avrprof_isa::WordAddress;
use avrprof_parts::io::SleepMode;

use crate::protection::Window;

/// A reset or a direct call starts this afresh.
#[derive(Default)]
pub struct Processor {
    pub sleep: Option<SleepMode>,
    /// The cycle at which an instruction that wrote I ended. Another runs before any interrupt.
    pub held_at: Option<u64>,
    pub window: Option<Window>,
    /// The cycle at which the last `DES` ended.
    pub des_ended_at: Option<u64>,
    /// It is pushing the return address of an interrupt.
    pub entering: bool,
    /// The end of the last call or return that external RAM has delayed.
    pub delayed_at: u64,
    /// What SP was, while only one half of a new value has been written.
    pub settled_sp: Option<u16>,
    /// Only one half of a new value of the heap pointer has been written.
    pub heap_pointer_is_torn: bool,
    /// It has stopped with interrupts off, where a chip would wait for the watchdog's reset.
    pub reset_is_coming: bool,
    /// That wait does not end the run.
    pub awaits_reset: bool,
    /// When and where a breakpoint was last reported, so that a run can go on from it.
    pub last_breakpoint: Option<(u64, WordAddress)>,
}
