//! A number in memory, and where its pointer stands.

use avrprof_codegen::builder::{Asm, MOST_DISPLACEMENT, Reg, X};

/// Moving the pointer changes the flags, so no access may fall inside a chain of carries.
#[derive(Clone)]
pub struct Buffer {
    pointer: Reg,
    /// The index that the pointer has reached, unless it stays put and displacements do the work.
    position: Option<usize>,
}

impl Buffer {
    pub fn new(pointer: Reg, length: usize) -> Self {
        let steps = pointer == X || length > MOST_DISPLACEMENT + 1;
        Self { pointer, position: steps.then_some(0) }
    }

    /// Walks the pointer from here on, as a loop must.
    pub fn always_step(&mut self) {
        self.position.get_or_insert(0);
    }

    /// Points at `index`, if the pointer moves at all.
    pub fn seek(&mut self, asm: &mut Asm, index: usize) {
        self.step(asm, index, index);
    }

    /// Points at `from`, for an access that will leave the pointer at `to`.
    fn step(&mut self, asm: &mut Asm, from: usize, to: usize) -> bool {
        let Some(position) = &mut self.position else { return false };
        asm.add_to_pair(self.pointer, from as i32 - *position as i32);
        *position = to;
        true
    }

    /// Loads a byte on the way up.
    pub fn load(&mut self, asm: &mut Asm, register: Reg, index: usize) {
        if self.step(asm, index, index + 1) {
            asm.ld_inc(register, self.pointer);
        } else {
            asm.ldd(register, self.pointer, index);
        }
    }

    /// Loads a byte on the way down.
    pub fn load_down(&mut self, asm: &mut Asm, register: Reg, index: usize) {
        if self.step(asm, index + 1, index) {
            asm.ld_dec(register, self.pointer);
        } else {
            asm.ldd(register, self.pointer, index);
        }
    }

    /// Loads the byte that is to be stored next.
    pub fn peek(&mut self, asm: &mut Asm, register: Reg, index: usize) {
        if self.step(asm, index, index) {
            asm.ld(register, self.pointer);
        } else {
            asm.ldd(register, self.pointer, index);
        }
    }

    pub fn store(&mut self, asm: &mut Asm, index: usize, register: Reg) {
        if self.step(asm, index, index + 1) {
            asm.st_inc(self.pointer, register);
        } else {
            asm.std(self.pointer, index, register);
        }
    }
}
