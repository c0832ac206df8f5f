//! The time that a proof may take, and how its caller follows it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use avrprof_check::Monitor;

/// Reading the clock costs as much as a few small steps.
const STEPS_BETWEEN_CHECKS: u32 = 256;

/// Hears how a proof is getting on.
pub trait Follower: Sync {
    /// `done` of the `unit`s are over, out of `total` if that is known. Returns whether to go on.
    fn progress(&self, _unit: &'static str, _done: u64, _total: Option<u64>) -> bool {
        true
    }
}

impl Follower for avrprof_run::Unobserved {}

/// Why some work was given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exhausted {
    Time,
    Memory,
    Interrupted,
}

impl std::fmt::Display for Exhausted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Time => "the time ran out, which `--timeout` sets",
            Self::Memory => "the limit of memory was reached",
            Self::Interrupted => "it was interrupted",
        })
    }
}

pub struct Budget<'a> {
    started: Instant,
    time: Duration,
    follower: &'a dyn Follower,
    steps: AtomicU32,
}

impl<'a> Budget<'a> {
    pub fn new(time: Duration, follower: &'a dyn Follower) -> Self {
        Self { started: Instant::now(), time, follower, steps: AtomicU32::new(0) }
    }

    fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// One of so many equal `shares` of the time that is left.
    pub fn share(&self, shares: u32) -> Self {
        Self::new(self.time.saturating_sub(self.elapsed()) / shares, self.follower)
    }

    /// The time that is left, or `time` if that is more.
    pub fn at_least(&self, time: Duration) -> Self {
        Self::new(self.share(1).time.max(time), self.follower)
    }

    /// Counts one small step of the work on `unit`s.
    #[inline]
    pub fn step(&self, unit: &'static str, done: u64, total: Option<u64>) -> Result<(), Exhausted> {
        let steps = self.steps.load(Relaxed);
        self.steps.store(steps.wrapping_add(1), Relaxed);
        if steps.is_multiple_of(STEPS_BETWEEN_CHECKS) {
            self.check(unit, done, total)
        } else {
            Ok(())
        }
    }

    pub fn check(
        &self,
        unit: &'static str,
        done: u64,
        total: Option<u64>,
    ) -> Result<(), Exhausted> {
        if !self.follower.progress(unit, done, total) {
            return Err(Exhausted::Interrupted);
        }
        if self.elapsed() < self.time { Ok(()) } else { Err(Exhausted::Time) }
    }
}

impl Monitor for Budget<'_> {
    fn progress(&self, done: u64, runs: u64) -> bool {
        self.check("runs", done, Some(runs)).is_ok()
    }
}
