//! Reports in every format, as pure functions of their models.
//!
//! A model becomes a format-neutral [`doc::Document`], which renders as text, Markdown, CSV, LaTeX,
//! HTML or SVG. Text is styled with ANSI codes, which the command line strips off a terminal.
//!
//! Internal to avrprof: this crate's interface may change in any release.

pub mod compare;
pub mod diff;
pub mod doc;
pub mod engine;
pub mod escape;
mod format;
pub mod gate;
mod html;
mod json;
pub mod number;
pub mod papers;
pub mod plot;
pub mod profile;

pub use format::{Format, Unsupported};
pub use json::json;
