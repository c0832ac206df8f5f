//! The machine, an instruction or a few at a time.

mod arithmetic;
mod cores;
mod devices;
mod edges;
