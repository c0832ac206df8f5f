//! Remembers which expressions already have a value in the backend, and in which form.
//!
//! Every value is 64 bits wide. Most uses ignore the bits above an expression's width, so those are
//! left as they fall, and are masked off only for a use that needs them to be zero.

use crate::backend::Value;
use crate::expression::Id;

#[derive(Clone, Copy)]
pub enum Form {
    Unmasked,
    Masked,
    /// A sum of masked operands that is not cut to its width, and so includes its carry.
    Wide,
}

/// The values so far. Those of a cold block are forgotten after it, as it dominates nothing.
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

    /// Forgets all but the first `count` values, and returns what [`Computed::restore`] needs.
    pub fn forget_after(&mut self, count: usize) -> Vec<(Id, Form, Value)> {
        let forget = |(id, form): (Id, Form)| {
            Some((id, form, self.values[id.index()][form as usize].take()?))
        };
        self.history.drain(count..).filter_map(forget).collect()
    }

    /// Goes back to the values that there were before those after `count` were `forgotten`.
    pub fn restore(&mut self, count: usize, forgotten: Vec<(Id, Form, Value)>) {
        self.forget_after(count);
        forgotten.into_iter().for_each(|(id, form, value)| _ = self.set(id, form, value));
    }
}
