//! What the analysis could not tell, and what it took for granted, at one instruction.

use avrprof_isa::WordAddress;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    /// A loop that has a way out.
    Loop,
    LongLoop,
    EndlessLoop,
    /// Loops that nest too deeply to be counted.
    DeepLoops,
    Sleep,
    /// It waits for a write to flash or EEPROM.
    Programming,
    SetJump,
    /// A call of the function at this address, which is under way.
    Recursion(WordAddress),
    /// A limit of the analysis was reached.
    TooIntricate,
    UnknownCall,
    UnknownJump,
    /// A path leads to a word that is no instruction.
    NoCode,
    VariableFrame,
    GrowingFrame,
    UnbalancedReturn,
    /// The handler at this address enables interrupts.
    Nesting(WordAddress),

    /// An indirect call is taken to reach this function.
    Reaches(WordAddress),
    /// A call through a stream is taken never to happen, since the program has no function for it.
    NoStream,
    /// A loop of the library is taken to repeat this often at most.
    LibraryLoop(u64),
}

impl Finding {
    /// Whether it leaves the stack without a bound.
    pub fn hides_stack(self) -> bool {
        use Finding::*;
        matches!(
            self,
            Recursion(_)
                | TooIntricate
                | UnknownCall
                | UnknownJump
                | NoCode
                | VariableFrame
                | GrowingFrame
                | UnbalancedReturn
                | Nesting(_)
        )
    }
}
