//! Why a file is no use, and what to do about it.

use std::io;
use std::path::PathBuf;

use crate::limits;

#[derive(Debug, thiserror::Error)]
#[error("{} {cause}", path.display())]
pub struct LoadError {
    pub path: PathBuf,
    pub cause: Cause,
}

/// What is wrong with a file. Each message continues the file's name.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("does not exist")]
    Missing,
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("is empty")]
    Empty,
    #[error("is too large: the limit is {} MiB", limits::FILE_BYTES >> 20)]
    TooLarge,
    #[error("is neither an ELF file nor an Intel HEX file")]
    UnknownFormat,
    #[error("is not an ELF file, so it has no symbols")]
    NotElf,
    #[error("is an ELF file for {0}, not for AVR")]
    NotAvr(String),
    #[error("is an object file that has not been linked")]
    NotLinked,
    #[error("is truncated or damaged: {0}")]
    Damaged(String),
    #[error("has a bad record on line {line}: {problem}")]
    BadRecord { line: usize, problem: String },
    #[error("puts nothing in flash")]
    NoCode,
    #[error("loads two things at address {0:#x}")]
    Overlap(u32),
    #[error("is too large: its {memory} contents pass the limit of {} KiB", limit >> 10)]
    MemoryTooLarge { memory: &'static str, limit: u32 },
    #[error(
        "has too many symbols: the limits are {} symbols and {} MiB of names",
        limits::SYMBOLS,
        limits::ALL_NAMES_BYTES >> 20
    )]
    TooManySymbols,
}

impl LoadError {
    /// The next step, where there is an obvious one.
    pub fn help(&self) -> Option<&'static str> {
        Some(match self.cause {
            Cause::Empty | Cause::Damaged(_) | Cause::BadRecord { .. } => "build or copy it again",
            Cause::UnknownFormat | Cause::NotElf => "give the .elf file that avr-gcc links",
            Cause::NotAvr(_) => "build it with `avr-gcc -mmcu=atmega128`",
            Cause::NotLinked => "link it with `avr-gcc -mmcu=atmega128 FILE.o -o FILE.elf`",
            Cause::TooLarge | Cause::TooManySymbols => "`avr-strip --strip-debug` makes it smaller",
            _ => return None,
        })
    }
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing,
            _ => Self::Unreadable(error),
        }
    }
}

impl From<object::Error> for Cause {
    fn from(error: object::Error) -> Self {
        let mut message = error.to_string();
        if let Some(initial) = message.get_mut(..1) {
            initial.make_ascii_lowercase();
        }
        Self::Damaged(message)
    }
}
