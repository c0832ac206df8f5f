//! Work on all cores that its caller can walk away from.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rayon::prelude::*;

const POLL: Duration = Duration::from_millis(20);

/// Gives the outcome of `job` for each item, or `None` if it was cut short.
///
/// `go_on` hears how many items are done, and of how many. Once it says no, this returns at once.
/// Generating a kernel cannot be stopped half way, so the jobs under way are left to end unheard.
pub fn run<I: Send + 'static, O: Send + 'static>(
    items: Vec<I>,
    job: fn(I) -> O,
    mut go_on: impl FnMut(u64, u64) -> bool,
) -> Vec<Option<O>> {
    let mut outcomes: Vec<_> = items.iter().map(|_| None).collect();
    let (sender, receiver) = mpsc::channel();
    rayon::spawn(move || {
        let in_turn = items.into_iter().enumerate().par_bridge();
        in_turn.try_for_each(|(index, item)| sender.send((index, job(item))).ok());
    });
    let mut done = 0;
    while go_on(done, outcomes.len() as u64) {
        match receiver.recv_timeout(POLL) {
            Ok((index, outcome)) => (outcomes[index], done) = (Some(outcome), done + 1),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    outcomes
}
