//! A cycle-exact AVR simulator and profiler.

pub use avrprof_analysis::report;
