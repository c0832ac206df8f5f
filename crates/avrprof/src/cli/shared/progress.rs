//! A sign of life from a long piece of work.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// Work that ends sooner than this shows no progress.
const QUIET_START: Duration = Duration::from_millis(700);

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

/// The progress of work that goes through stages, each with a unit of its own, on any thread.
pub struct Stages {
    started: Instant,
    present: Mutex<Option<Progress>>,
}

impl Default for Stages {
    fn default() -> Self {
        Self { started: Instant::now(), present: Mutex::default() }
    }
}

impl Stages {
    pub fn update(&self, unit: &'static str, done: u64, total: Option<u64>) {
        let mut present = self.present.lock().unwrap_or_else(PoisonError::into_inner);
        present.take_if(|stage| (stage.unit, stage.total) != (unit, total));
        present
            .get_or_insert_with(|| Progress { started: self.started, ..Progress::new(unit, total) })
            .update(done);
    }

    /// Takes the line off the screen, to make way for other output.
    pub fn clear(&self) {
        self.present.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}
