//! Remembers which expressions already have a Cranelift value, and in which form.
//!
//! Every value is 64 bits wide. Most uses ignore the bits above an expression's width, so those are
//! left as they fall, and are masked off only for a use that needs them to be zero.

use cranelift_codegen::ir::Value;

use crate::expression::Id;

#[derive(Clone, Copy)]
pub enum Form {
    Unmasked,
    Masked,
    /// A sum of masked operands that is not cut to its width, and so includes its carry.
    Wide,
}

/// The values so far. Those of a cold block are forgotten after it, as it dominates nothing.
#[derive(Clone)]
pub struct Computed {
    values: Vec<[Option<Value>; 3]>,
    history: Vec<(Id, Form)>,
}

impl Computed {
    pub fn new(nodes: usize) -> Self {
        Self { values: vec![[None; 3]; nodes], history: Vec::new() }
    }

    pub fn get(&self, id: Id, form: Form) -> Option<Value> {
        self.values[id.index()][form as usize]
    }

    pub fn set(&mut self, id: Id, form: Form, value: Value) -> Value {
        self.values[id.index()][form as usize] = Some(value);
        self.history.push((id, form));
        value
    }

    pub fn bind(&mut self, id: Id, masked: Value) {
        self.set(id, Form::Unmasked, masked);
        self.set(id, Form::Masked, masked);
    }

    pub fn count(&self) -> usize {
        self.history.len()
    }

    pub fn forget_after(&mut self, count: usize) {
        for (id, form) in self.history.drain(count..) {
            self.values[id.index()][form as usize] = None;
        }
    }
}
