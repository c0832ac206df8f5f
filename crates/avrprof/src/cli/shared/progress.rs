//! What a long piece of work owes its user: a sign of life, and an answer to Ctrl-C.

use std::io::{self, IsTerminal};
use std::sync::{Once, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::Status;

/// Work that ends sooner than this shows no progress.
const QUIET_START: Duration = Duration::from_millis(700);
/// Signals closer together than this are one: `timeout` sends each to the process and to its group.
const ECHO: Duration = Duration::from_millis(250);

/// Whether the user has pressed Ctrl-C. The handler takes a thread, so only the first question
/// installs it. A second Ctrl-C ends the process there and then.
pub fn interrupted() -> bool {
    static PRESSED: OnceLock<Instant> = OnceLock::new();
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        // Without a handler Ctrl-C still ends the process, only with no report.
        _ = ctrlc::set_handler(|| {
            if PRESSED.get_or_init(Instant::now).elapsed() > ECHO {
                std::process::exit(Status::Interrupted.code().into());
            }
        });
    });
    PRESSED.get().is_some()
}

/// One line on a terminal that counts the work done, and goes when the work ends.
pub struct Progress {
    unit: &'static str,
    total: Option<u64>,
    started: Instant,
    line: OnceLock<Option<ProgressBar>>,
}

impl Progress {
    /// Counts `unit`s, such as cycles or runs, towards `total` if that is known.
    pub fn new(unit: &'static str, total: Option<u64>) -> Self {
        Self { unit, total, started: Instant::now(), line: OnceLock::new() }
    }

    pub fn update(&self, done: u64) {
        if self.started.elapsed() >= QUIET_START
            && let Some(line) = self.line.get_or_init(|| self.open())
        {
            line.set_position(done);
        }
    }

    /// Takes the line off the screen until the next update, to make way for other output.
    pub fn clear(&mut self) {
        self.line.take();
        self.started = Instant::now();
    }

    fn open(&self) -> Option<ProgressBar> {
        let (line, template) = match self.total {
            Some(total) => (ProgressBar::new(total), "{bar:30} {human_pos} of {human_len} {msg}"),
            None => {
                (ProgressBar::no_length(), "{spinner} {human_pos} {msg}; Ctrl-C stops and reports")
            }
        };
        let style = ProgressStyle::with_template(template).ok()?;
        io::stderr().is_terminal().then(|| line.with_style(style).with_message(self.unit))
    }
}
