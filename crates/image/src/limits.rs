//! The most that a firmware file may hold. Each is far above what an AVR toolchain writes.

/// A file's size, debug information included.
pub const FILE_BYTES: usize = 128 << 20;
/// The flash image: all that `JMP` and `CALL` can reach.
pub const FLASH_BYTES: usize = 8 << 20;
pub const SYMBOLS: usize = 500_000;
/// A longer name is cut short and marked. One that demangles to more stays mangled.
pub const NAME_BYTES: usize = 2048;
/// All the names of a file together.
pub const ALL_NAMES_BYTES: usize = 32 << 20;
