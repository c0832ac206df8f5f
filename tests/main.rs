//! End-to-end tests: each module runs the `avrprof` binary as a user would.

mod attribution;
mod call;
mod command_line;
mod compatibility;
mod cores;
mod coverage;
mod devices;
mod diff;
mod endings;
mod examples;
mod figures;
mod formats;
mod gate;
mod interruptions;
mod kernels;
mod layout;
mod library;
mod library_devices;
mod limits;
mod manual;
mod modular;
mod page;
mod prove;
mod source_lines;
mod support;
mod workloads;
