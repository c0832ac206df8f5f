//! Errors, warnings and notes on stderr.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};
use avrprof_render::escape;
use avrprof_run::Error;

pub fn complain(error: &Error) {
    say("", "error", AnsiColor::Red, &error.message);
    if let Some(help) = &error.help {
        say("  ", "help", AnsiColor::Cyan, help);
    }
}

pub fn note(message: impl Display) {
    say("", "note", AnsiColor::Cyan, &message.to_string());
}

pub fn warn(message: impl Display) {
    say("", "warning", AnsiColor::Yellow, &message.to_string());
}

/// Writes one line to stderr. Names and paths in it cannot reach the terminal as escapes.
fn say(indent: &str, label: &str, colour: AnsiColor, message: &str) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    let message = escape::visible(message);
    _ = writeln!(anstream::stderr(), "{indent}{style}{label}:{style:#} {message}");
}

/// Shows the statistics if they were asked for, and warns if `--engine jit` could not compile.
pub fn report_on_engine() {
    if let Some(stats) = avrprof_run::engine::stats() {
        _ = write!(anstream::stderr(), "\n{}", avrprof_render::engine::stats(&stats).text());
    }
    if let Some(obstacle) = avrprof_run::engine::obstacle() {
        warn(format!("`--engine jit` could not compile, so the interpreter took over: {obstacle}"));
    }
}
