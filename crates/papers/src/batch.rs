//! Work on several cores that its caller can walk away from.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const POLL: Duration = Duration::from_millis(20);
/// Each job holds a kernel and a machine, so this bounds memory on a host of many cores.
const MOST_AT_ONCE: usize = 6;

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
    let queue = Arc::new(Mutex::new(items.into_iter().enumerate()));
    for _ in 0..MOST_AT_ONCE {
        let (queue, sender) = (queue.clone(), sender.clone());
        rayon::spawn(move || {
            let in_turn = std::iter::from_fn(|| queue.lock().ok()?.next());
            in_turn.map(|(index, item)| (index, job(item))).try_for_each(|it| sender.send(it).ok());
        });
    }
    drop(sender);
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
