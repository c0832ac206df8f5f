//! The AVR instruction set: one table, and the decoder, encoder and disassembler that read it.
//!
//! Internal to avrprof: this crate's interface may change in any release.

mod address;
mod decode;
mod disassemble;
mod encode;
mod instruction;
mod operand;
mod pattern;
mod register;
mod table;

pub use address::{ByteAddress, DataAddress, WordAddress};
pub use decode::{decode, decode_with};
pub use encode::{EncodeError, Encoding};
pub use instruction::{Flow, Instruction};
pub use operand::{Addressing, Operand};
pub use register::{Flag, Reg};
pub use table::{Availability, Class, Op, Spec};
