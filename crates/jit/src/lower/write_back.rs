//! Stores places to the machine's state. Neighbours that hold constants, or the bytes of one value,
//! share one wide store.

use std::ops::Range;

use super::lowering::Lowering;
use crate::backend::{Binary, Pointer, Value};
use crate::expression::{Graph, Id};
use crate::trace::Place;

/// One store.
pub struct Write {
    pub places: Range<usize>,
    source: Source,
}

#[derive(Clone, Copy)]
enum Source {
    Constant(u64),
    /// A value from this bit up.
    Bits(Id, u32),
}

impl Write {
    fn width(&self) -> u32 {
        match self.places.len() {
            1 => Place::ALL[self.places.start].width,
            bytes => 8 * bytes as u32,
        }
    }
}

/// The stores for `changed`, which is sorted by place.
pub fn writes(graph: &Graph, mut changed: &[(usize, Id)]) -> Vec<Write> {
    let mut writes = Vec::new();
    while let [(first, value), ..] = *changed {
        let wide = |count| Some((count, one_source(graph, changed.get(..count)?)?));
        let (count, source) = wide(4).or_else(|| wide(2)).unwrap_or((1, Source::Bits(value, 0)));
        writes.push(Write { places: first..first + count, source });
        changed = &changed[count..];
    }
    writes
}

fn one_source(graph: &Graph, bytes: &[(usize, Id)]) -> Option<Source> {
    let ((first, value), (last, _)) = (bytes[0], bytes[bytes.len() - 1]);
    if last >= Place::BYTES || last - first >= bytes.len() {
        return None;
    }
    let (of, shift, _) = graph.as_field(value);
    let mut parts = bytes.iter().zip(0..).map(|(&(_, byte), index)| (byte, 8 * index));
    let constant = parts.clone().map(|(byte, at)| Some(graph.as_constant(byte)? << at)).sum();
    match constant {
        Some(constant) => Some(Source::Constant(constant)),
        None => parts
            .all(|(byte, at)| graph.as_field(byte) == (of, shift + at, 8))
            .then_some(Source::Bits(of, shift)),
    }
}

impl Lowering<'_> {
    pub fn write_back(&mut self, writes: &[Write]) {
        // One place's new value may need another's old one, so all are computed first.
        let values: Vec<_> = writes.iter().map(|write| self.value_of(write)).collect();
        for (write, value) in writes.iter().zip(values) {
            let offset = Place::ALL[write.places.start].offset;
            self.function.store(write.width(), Pointer::at(Value::STATE, offset as i32), value);
        }
    }

    fn value_of(&mut self, write: &Write) -> Value {
        match write.source {
            Source::Constant(constant) => Value::Constant(constant as i32),
            Source::Bits(of, 0) => self.low(of, write.width()),
            Source::Bits(of, shift) => {
                let whole = self.unmasked(of);
                self.function.with_constant(Binary::ShiftRight, whole, shift)
            }
        }
    }
}
