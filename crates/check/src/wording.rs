//! Phrases that messages share.

use avrprof_report::Stop;

/// What a function did instead of returning.
pub fn ending(stop: &Stop) -> String {
    match stop {
        Stop::Fault { message, .. } => format!("it faulted ({message})"),
        Stop::Exit { code } => format!("it exited with status {code}"),
        Stop::Limit => "it reached the cycle limit".into(),
        Stop::Sleep => "it went to sleep for good".into(),
        Stop::Halt => "it entered a loop that nothing ends".into(),
        Stop::Returned | Stop::Requested | Stop::Failed | Stop::Interrupted => {
            "it was stopped".into()
        }
    }
}

/// Ascending offsets as `byte 3` or `bytes 0, 4-7`.
pub fn byte_ranges(offsets: &[usize]) -> String {
    const LISTED: usize = 8;
    let runs = offsets.chunk_by(|&before, &after| after == before + 1);
    let mut runs = runs.map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let mut listed: Vec<_> = runs.by_ref().take(LISTED).collect();
    listed.extend(runs.next().map(|_| "...".to_owned()));
    format!("{} {}", if offsets.len() == 1 { "byte" } else { "bytes" }, listed.join(", "))
}
