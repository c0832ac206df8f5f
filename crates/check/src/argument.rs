//! The arguments of a call, and how users write them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use avrprof_run::{Error, files, units};

use avrprof_run::hex;

/// No buffer can be larger than the data space.
const MAX_BYTES: usize = 0xffff;
/// Longer arguments are cut short where a message names them.
const LABEL_LENGTH: usize = 24;
const KINDS: &str = "an argument is out:N, rand:N, inout:N, secret:N, hex:BYTES, file:PATH, same:I, \
                     u8:V, u16:V, u32:V, u64:V or n0:u32";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A pointer to this many bytes for the function to write.
    Out(usize),
    /// A pointer to bytes for the function to read.
    Buffer { contents: Contents, writable: bool, secret: bool },
    /// The pointer of another argument again.
    Same(usize),
    /// An integer of 1, 2, 4 or 8 bytes.
    Integer { contents: Contents, secret: bool },
    /// -1/modulus, as an integer of so many bytes.
    N0 { bytes: usize, secret: bool },
}

/// The bytes of a buffer or an integer, the least significant first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contents {
    /// So many, new in each run.
    Random(usize),
    Fixed(Vec<u8>),
    /// Fixed too, and read from this file.
    File(PathBuf, Vec<u8>),
}

impl Argument {
    /// Reads an argument as the command line gives it. A `file:` is sought from `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self, Error> {
        parse(text.trim_start(), folder)
            .map_err(|error| error.at(format!("bad argument `{}`", shorten(text))))
    }

    /// The size of its buffer or integer. [`Argument::Same`] has none of its own.
    pub fn bytes(&self) -> usize {
        match (self, self.contents()) {
            (Self::Out(bytes) | Self::N0 { bytes, .. }, _) => *bytes,
            (_, Some(Contents::Random(bytes))) => *bytes,
            _ => self.fixed_bytes().map_or(0, <[u8]>::len),
        }
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self, Self::Out(_) | Self::Buffer { .. } | Self::Same(_))
    }

    pub fn is_writable(&self) -> bool {
        matches!(self, Self::Out(_) | Self::Buffer { writable: true, .. })
    }

    pub fn is_secret(&self) -> bool {
        match *self {
            Self::Buffer { secret, .. } | Self::Integer { secret, .. } => secret,
            Self::N0 { secret, .. } => secret,
            Self::Out(_) | Self::Same(_) => false,
        }
    }

    pub fn is_random(&self) -> bool {
        matches!(self.contents(), Some(Contents::Random(_)))
    }

    /// Its bytes, if they are the same in every run.
    pub(crate) fn fixed_bytes(&self) -> Option<&[u8]> {
        match self.contents()? {
            Contents::Fixed(bytes) | Contents::File(_, bytes) => Some(bytes),
            Contents::Random(_) => None,
        }
    }

    fn contents(&self) -> Option<&Contents> {
        match self {
            Self::Buffer { contents, .. } | Self::Integer { contents, .. } => Some(contents),
            _ => None,
        }
    }

    /// The same argument, with `bytes` in place of any that were random.
    pub(crate) fn fixed_to(&self, bytes: &[u8]) -> Self {
        let mut fixed = self.clone();
        if let Self::Buffer { contents, .. } | Self::Integer { contents, .. } = &mut fixed
            && self.is_random()
        {
            *contents = Contents::Fixed(bytes.to_vec());
        }
        fixed
    }

    /// How a command spells it. `Display` gives a file's bytes in place of its name, since reports
    /// and baselines must show when those change.
    pub(crate) fn spelling(&self) -> String {
        let text = self.to_string();
        match (self.contents(), text.split_once("hex:")) {
            (Some(Contents::File(path, _)), Some((prefix, _))) => {
                format!("{prefix}file:{}", path.display())
            }
            _ => text,
        }
    }

    /// How it is written, cut short if that is long.
    pub(crate) fn label(&self) -> String {
        shorten(&self.to_string())
    }
}

/// How a message names the argument at `index`.
pub(crate) fn name(arguments: &[Argument], index: usize) -> String {
    format!("argument {index} ({})", arguments[index].label())
}

/// The argument whose buffer the one at `index` points to, once `same:` is resolved.
pub(crate) fn owner(arguments: &[Argument], index: usize) -> usize {
    if let Argument::Same(owner) = arguments[index] { owner } else { index }
}

impl FromStr for Argument {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text, Path::new(""))
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let secret = if self.is_secret() { "secret-" } else { "" };
        let (bytes, bits) = (self.bytes(), 8 * self.bytes());
        match self {
            Self::Out(_) => write!(f, "out:{bytes}"),
            Self::Same(other) => write!(f, "same:{other}"),
            Self::N0 { .. } => write!(f, "{secret}n0:u{bits}"),
            Self::Buffer {
                contents: Contents::Fixed(value) | Contents::File(_, value),
                writable,
                ..
            } => {
                let inout = if *writable { "inout-" } else { "" };
                write!(f, "{secret}{inout}hex:{}", hex::encode(value))
            }
            Self::Buffer { writable: true, .. } => write!(f, "{secret}inout:{bytes}"),
            Self::Buffer { secret: true, .. } => write!(f, "secret:{bytes}"),
            Self::Buffer { .. } => write!(f, "rand:{bytes}"),
            Self::Integer { contents: Contents::Random(_), .. } => {
                write!(f, "{secret}u{bits}:rand")
            }
            Self::Integer {
                contents: Contents::Fixed(value) | Contents::File(_, value), ..
            } => {
                let value = value.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
                write!(f, "{secret}u{bits}:{value}")
            }
        }
    }
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(LABEL_LENGTH).filter(|_| !text.contains("file:")) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

fn parse(text: &str, folder: &Path) -> Result<Argument, Error> {
    let Some((kind, value)) = text.split_once(':') else {
        let help = match units::count(text) {
            Ok(number) => format!("give an integer its width, as in `u16:{number}`"),
            Err(_) => KINDS.to_owned(),
        };
        return Err(Error::new("expected KIND:VALUE").help(help));
    };
    let kind = kind.trim().to_lowercase();
    let (secret, kind) = kind.strip_prefix("secret-").map_or((false, &*kind), |kind| (true, kind));
    let buffer = |contents| {
        let (writable, secret) = (kind.starts_with("inout"), secret || kind == "secret");
        Argument::Buffer { contents, writable, secret }
    };
    Ok(match kind {
        "out" | "same" if secret => return Err(Error::new("only an input can be secret")),
        "out" => Argument::Out(length(value)?),
        "rand" | "inout" | "secret" => buffer(Contents::Random(length(value)?)),
        "hex" | "inout-hex" => buffer(Contents::Fixed(hex::decode(value)?)),
        "file" | "inout-file" => buffer(read(folder.join(value))?),
        "same" => Argument::Same(
            value.trim().parse().map_err(|_| Error::new("expected an argument's number"))?,
        ),
        "n0" => match width(value) {
            Some(bytes) => Argument::N0 { bytes, secret },
            None => return Err(Error::new("expected `n0:u8`, `n0:u16` or `n0:u32`")),
        },
        _ => match width(kind) {
            Some(bytes) => Argument::Integer { contents: integer(value, bytes)?, secret },
            None => return Err(Error::new(format!("there is no kind `{kind}`")).help(KINDS)),
        },
    })
}

/// The bytes of `u8`, `u16`, `u32` or `u64`.
fn width(name: &str) -> Option<usize> {
    [1, 2, 4, 8].into_iter().find(|bytes| name.trim().to_lowercase() == format!("u{}", 8 * bytes))
}

fn length(text: &str) -> Result<usize, Error> {
    let bytes = units::size(text).ok().map(|bytes| bytes as usize);
    let bytes = bytes.filter(|bytes| (1..=MAX_BYTES).contains(bytes));
    bytes.ok_or_else(|| Error::new(format!("expected a length of 1 to {MAX_BYTES} bytes")))
}

fn integer(text: &str, bytes: usize) -> Result<Contents, Error> {
    if text.trim().eq_ignore_ascii_case("rand") {
        return Ok(Contents::Random(bytes));
    }
    let most = u64::MAX >> (64 - 8 * bytes);
    match units::count(text) {
        Ok(value) if value <= most => Ok(Contents::Fixed(value.to_le_bytes()[..bytes].to_vec())),
        _ => Err(Error::new(format!("expected `rand`, or a number from 0 to {most}"))),
    }
}

fn read(path: PathBuf) -> Result<Contents, Error> {
    let bytes = files::read(&path, MAX_BYTES)?;
    if bytes.is_empty() {
        return Err(Error::new("the file is empty"));
    }
    Ok(Contents::File(path, bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::operands::Operands;

    /// The command that repeats a failure relies on this. `PROPTEST_CASES` makes it longer.
    #[test]
    fn any_text_is_refused_or_reads_back_the_same() {
        let prefixes = ["", "", "secret-", "SECRET-", "inout-", " "];
        let kinds =
            ["out", "rand", "inout", "secret", "hex", "same", "n0", "u8", "U16", "u64", "é"];
        let pieces =
            ["0", "1", "ff", "9999999999", "0x", "u32", "rand", "_", ":", " ", "k", "-", "ß"];
        let mut source = Operands::new(0);
        let mut accepted = 0;
        for _ in 0..80 * u64::from(proptest::test_runner::Config::default().cases) {
            let length = source.pick(4);
            let mut choose = |words: &[&'static str]| words[source.pick(words.len())];
            let mut text = format!("{}{}:", choose(&prefixes), choose(&kinds));
            text.extend((0..length).map(|_| choose(&pieces)));
            if let Ok(argument) = text.parse::<Argument>() {
                assert_eq!(argument.to_string().parse(), Ok(argument), "{text}");
                accepted += 1;
            }
        }
        assert!(accepted > 500);
    }
}
