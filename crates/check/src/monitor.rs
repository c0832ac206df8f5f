//! How the caller follows a call that takes long.

use avrprof_run::Unobserved;

/// Hears how a call is getting on, from any thread.
pub trait Monitor: Sync {
    /// `done` of `runs` runs are over. Returns whether to go on. A short call never asks.
    fn progress(&self, _done: u64, _runs: u64) -> bool {
        true
    }

    /// The function printed `bytes` in the run that is reported.
    fn output(&self, _bytes: &[u8]) {}
}

impl Monitor for Unobserved {}
