//! What the benchmarks share: the workloads, and the timing of whole processes.

// Each benchmark is a program of its own, and uses only a part of this.
#![allow(dead_code, unused_imports)]

#[path = "../../tests/support/mod.rs"]
mod support;

use std::process::{Command, Stdio};
use std::time::Instant;

pub use support::workloads::{FOUR, MORE, build, path};
pub use support::{Scratch, finish, project_path};

const REPEATS: usize = 5;

/// The workloads that QEMU can run too.
pub fn workloads() -> Vec<&'static str> {
    FOUR.iter().map(|it| it.0).chain(MORE).collect()
}

/// The seconds that `command` takes from start to end. It must succeed.
pub fn time(command: &mut Command) -> f64 {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let status = command.status().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(status.success(), "{command:?}: {status}");
    start.elapsed().as_secs_f64()
}

/// The seconds that `avrprof` takes for the full profile of `elf`.
pub fn time_profile(scratch: &Scratch, elf: &str, options: &[&str]) -> f64 {
    time(scratch.avrprof_command().args(["profile", elf]).args(options))
}

/// The median of each of the figures that `measure` takes in turn, so that a busy spell of the
/// host falls on all of them alike.
pub fn medians<const N: usize>(mut measure: impl FnMut() -> [f64; N]) -> [f64; N] {
    let rounds: [_; REPEATS] = std::array::from_fn(|_| measure());
    std::array::from_fn(|index| {
        let mut figures = rounds.map(|round| round[index]);
        figures.sort_by(f64::total_cmp);
        figures[REPEATS / 2]
    })
}

/// Prints a row of a Markdown table.
pub fn row(cells: &[&dyn std::fmt::Display]) {
    let cells: Vec<_> = cells.iter().map(|cell| format!("{:>11}", cell.to_string())).collect();
    println!("| {} |", cells.join(" | "));
}

pub fn heading(title: &str, columns: &[&str]) {
    println!("\n{title}\n");
    row(&columns.iter().map(|column| column as _).collect::<Vec<_>>());
    row(&vec![&"---:" as _; columns.len()]);
}
