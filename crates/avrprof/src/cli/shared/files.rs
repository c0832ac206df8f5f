//! Writes results to standard output, and to files.

use std::io;

pub use avrprof_run::writing::*;

use super::Error;

pub fn print(text: &str) -> Result<(), Error> {
    print_with(|out| out.write_all(text.as_bytes()))
}

pub fn print_with(contents: impl Contents) -> Result<(), Error> {
    write_to_stream(io::stdout().lock(), contents)
        .map_err(|error| Error::new(format!("cannot write to standard output: {error}")))
}
