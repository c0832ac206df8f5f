//! The AVR instruction set: what the instructions are, what they do, and how long they take.
//!
//! In reading order:
//!
//! - `address`, `register`, [`port`], `operand` and `features` have the basic types.
//! - `table` has a row for each operation, with its bit `pattern`. An `instruction` is a row with
//!   its operands, and `decode`, `encode` and `disassemble` convert it.
//! - `version` names the cores, `timing` has their tables of cycles, and `core` describes one
//!   part's processor.
//! - [`semantics`] states what each instruction does, and derives its effects from that.
//!
//! This crate knows nothing of parts, peripherals or files. It is internal to avrprof: its
//! interface may change in any release.

mod address;
mod core;
mod decode;
mod disassemble;
mod encode;
mod features;
mod instruction;
mod operand;
mod pattern;
pub mod port;
mod register;
pub mod semantics;
mod table;
mod timing;
mod version;

pub use address::{ByteAddress, DataAddress, WordAddress};
pub use decode::{decode, decode_with};
pub use encode::{EncodeError, Encoding};
pub use features::Features;
pub use instruction::{Flow, Instruction};
pub use operand::{Addressing, Operand};
pub use register::{Flag, Reg};
pub use table::{Class, Op, Spec};
pub use timing::Timing;
pub use version::{Convention, CpuVersion};

pub use self::core::Core;
