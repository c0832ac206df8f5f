//! Tries the buffers at every other place within 256 bytes.
//!
//! A pointer's carry into its high byte matters only where a buffer crosses a multiple of 256, so
//! no choice of operands shows that one is missing.

use avrprof_report::{Finding, Severity};

use crate::bench::{Bench, Failing};
use crate::case::Case;
use crate::checks::finding;
use crate::runner::Conduct;

/// With fewer runs than this, the search would add too much to the work that was asked for.
pub const MIN_RUNS: u64 = 1000;
/// What `malloc` keeps clear below SP, and a little more.
const MARGIN_BYTES: usize = 64;

/// Warns of the first place at which the first run fails. The runs took at most `cycles`, and left
/// `spare` bytes of RAM unused.
pub fn search(
    bench: Bench,
    cycles: u64,
    spare: usize,
    go_on: &dyn Fn() -> bool,
) -> Option<Finding> {
    let (plan, returned_bytes) = (bench.plan, bench.oracle.returned_bytes);
    let mut machine = bench.runner.machine;
    let case = Case::of_run(plan, 0);
    let max_cycles = plan.max_cycles().min(cycles.saturating_mul(4));
    for bytes in 1..=spare.saturating_sub(MARGIN_BYTES).min(255) {
        let lowered = plan.lowered(bytes);
        let mut bench = Bench::new(&lowered, machine, returned_bytes);
        let outcome = bench.run(&case, Conduct::new(max_cycles, go_on));
        if !go_on() {
            break;
        }
        if Failing::ALL.into_iter().any(|way| outcome.fails(way)) {
            let offset = (usize::from(plan.options.offset) + bytes) % 256;
            let message = format!(
                "the function fails when its buffers lie elsewhere, as if a pointer lost its \
                 carry; `--offset {offset}` shows how"
            );
            return Some(finding(plan, Severity::Warning, None, message));
        }
        machine = bench.runner.machine;
    }
    None
}
