//! Tries the buffers at every other place within 256 bytes.
//!
//! A pointer's carry into its high byte matters only where a buffer crosses a multiple of 256, so
//! no choice of operands shows that one is missing.

use avrprof_report::Severity;

use crate::case::Case;
use crate::check::Finding;
use crate::runner::Limit;
use crate::worker::Worker;

/// With fewer runs than this, the search would add too much to the work that was asked for.
pub const MIN_RUNS: u64 = 1000;
/// What `malloc` keeps clear below SP, and a little more.
const MARGIN_BYTES: usize = 64;

/// Warns of the first place at which the first run fails. The runs left `spare` bytes of RAM unused.
pub fn search(worker: Worker, spare: usize, limit: Limit) -> Option<Finding> {
    let (plan, mut machine) = (worker.plan, worker.runner.machine);
    let case = Case::first(plan);
    for bytes in 1..=spare.saturating_sub(MARGIN_BYTES).min(255) {
        let lowered = plan.lowered(bytes);
        let mut worker = Worker::new(&lowered, machine);
        let outcome = worker.run(&case, limit);
        if !(limit.go_on)() {
            break;
        }
        if outcome.failures().next().is_some() {
            let offset = (plan.options.offset() + bytes) % 256;
            let message = format!(
                "the function fails when its buffers lie elsewhere, as if a pointer lost its \
                 carry; `--offset {offset}` shows how"
            );
            return Some(Finding::new(Severity::Warning, "placement", message));
        }
        machine = worker.runner.machine;
    }
    None
}
