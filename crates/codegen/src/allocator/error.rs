//! Why code cannot be made to fit the machine.

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AllocationError {
    #[error("{0} values have no place in memory")]
    NoSpillSlot(usize),
    #[error("X would have to move in the middle of a carry chain")]
    SeekInChain,
    #[error("a branch on the T flag might not reach its other side")]
    LongFork,
}
