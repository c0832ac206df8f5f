//! A scratch frame: bytes on the stack for results that pass from one call to the next.
//!
//! A kernel that is called may overwrite every register, so the frame keeps the function's pointer
//! arguments on the stack too, and finds everything from SP. A field multiplication, for example, has
//! a multiplication write its product into the frame, and then reduces that into its result.

use super::{Asm, R0, R1, Reg, Z, argument};

/// The start of a buffer.
#[derive(Clone, Copy, Debug)]
pub enum Pointee {
    /// What the function's argument with this index points to.
    Argument(u8),
    /// The frame, from this offset on.
    Scratch(usize),
}

/// Above SP lie the scratch bytes, and then the arguments, the first one lowest.
pub struct ScratchFrame {
    arguments: u8,
    bytes: usize,
}

impl Asm {
    /// Runs `body` with a frame of `bytes`, at the start of a function whose first `arguments` are
    /// pointers. Overwrites r0 and Z. Whenever `body` uses the frame, it must have left SP alone.
    pub fn with_scratch(
        &mut self,
        arguments: u8,
        bytes: usize,
        body: impl FnOnce(&mut Asm, &ScratchFrame),
    ) {
        for pointer in (0..arguments).rev().map(argument) {
            self.push(pointer.high());
            self.push(pointer);
        }
        self.reserve(Z, bytes);
        body(self, &ScratchFrame { arguments, bytes });
        self.read_sp(Z);
        self.release(Z, bytes + 2 * usize::from(arguments));
    }
}

impl ScratchFrame {
    /// Points each of X, Y and Z that is listed at its buffer, as a call or allocated code needs them.
    /// Overwrites r0 and r1.
    pub fn point(&self, asm: &mut Asm, pointers: &[(Reg, Pointee)]) {
        for &(pointer, pointee) in pointers {
            asm.read_sp(pointer);
            match pointee {
                Pointee::Scratch(offset) => {
                    assert!(offset < self.bytes, "the frame has no byte {offset}");
                    asm.add_to_pair(pointer, 1 + offset as i32);
                }
                Pointee::Argument(index) => {
                    assert!(index < self.arguments, "the frame has no argument {index}");
                    asm.add_to_pair(pointer, 1 + self.bytes as i32 + 2 * i32::from(index));
                    asm.ld_inc(R0, pointer);
                    asm.ld(R1, pointer);
                    asm.movw(pointer, R0);
                }
            }
        }
    }
}
