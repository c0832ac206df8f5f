//! The machine, an instruction or a few at a time.

mod arithmetic;
mod devices;
mod edges;
