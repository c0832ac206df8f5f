//! Turns a list of simple statements into machine code for x86-64 or AArch64.
//!
//! `lower` builds a `function`, `allocate` gives its values registers, and `x86_64` or `aarch64`
//! encodes the `instruction`s that result. Each takes one pass, since a run waits for them: a
//! general compiler such as Cranelift takes longer over a large program than the whole run does.
//!
//! Compiled code makes no calls and has no stack frame. It spills to the shared block.

mod aarch64;
mod allocate;
mod function;
mod instruction;
mod x86_64;

pub use function::{Comparison, Function, MAX_PARAMETERS, Pointer, Value};
use instruction::{Architecture, Op};
pub use instruction::{Binary, Condition, Label};

const HOST: Option<Architecture> = match () {
    () if cfg!(any(target_endian = "big", target_pointer_width = "32")) => None,
    () if cfg!(target_arch = "x86_64") => Some(x86_64::ARCHITECTURE),
    () if cfg!(target_arch = "aarch64") => Some(aarch64::ARCHITECTURE),
    () => None,
};

/// Machine code that may be placed anywhere. Only [`compile`] makes it.
pub struct HostCode(Vec<u8>);

impl HostCode {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// Returns `None` on another host, or if `function` needs too many spill slots.
pub fn compile(function: &Function) -> Option<HostCode> {
    let host = HOST?;
    let instructions = allocate::allocate(function, host.registers)?;
    let mut code = Vec::with_capacity(6 * instructions.len());
    let (mut labels, mut branches) = (vec![0; function.labels], Vec::new());
    for instruction in &instructions {
        (host.encode)(&mut code, instruction);
        match instruction.op {
            Op::Header(label) | Op::Cold(label) => labels[label.0 as usize] = code.len(),
            Op::Branch(_, label) | Op::Jump(label) => branches.push((code.len(), label)),
            _ => {}
        }
    }
    for (end, label) in branches {
        let distance = labels[label.0 as usize] as i32 - end as i32;
        (host.patch)(code[..end].last_chunk_mut()?, distance);
    }
    Some(HostCode(code))
}

/// Runs compiled code until it reaches [`Function::return_to_runtime`]. Returns the budget that is
/// left, and the program counter that the last trace gave.
///
/// # Safety
///
/// `code` and all that it may jump to must be executable results of [`compile`], whose accesses are
/// valid with these values in [`Value::STATE`], [`Value::SHARED`] and [`Value::BUDGET`].
#[expect(unsafe_code)]
pub unsafe fn call(code: u64, state: *mut u8, shared: *mut u8, budget: u64) -> (u64, u64) {
    cfg_select! {
        // SAFETY: the caller has promised the same.
        target_arch = "x86_64" => unsafe { x86_64::call(code, state, shared, budget) },
        // SAFETY: the caller has promised the same.
        target_arch = "aarch64" => unsafe { aarch64::call(code, state, shared, budget) },
        _ => unreachable!("nothing compiles here: {:?}", (code, state, shared, budget)),
    }
}
