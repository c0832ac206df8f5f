//! What each instruction does, stated once.
//!
//! [`execute`] computes with the operations of a [`Domain`], and reads and writes the state of a
//! [`Cpu`]. On ordinary numbers that is the interpreter, on expressions it is the JIT's front end,
//! and on numbers with taint it is the constant-time check. On no values at all it gives an
//! instruction's [`Effects`].

mod alu;
mod cell;
mod cpu;
mod des;
mod domain;
mod effects;
mod execute;
mod memory;

pub use cell::{Cell, Cells};
pub use cpu::{Control, Cpu, Signal};
pub use des::{DesOperands, des_round};
pub use domain::{Concrete, Domain};
pub use effects::{Effects, SideEffects};
pub use execute::execute;
pub use memory::{Mapped, load_direct, push_return_address, store_direct};
