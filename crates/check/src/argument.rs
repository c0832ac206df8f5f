//! The arguments of a call, and how users write them.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use avrprof_isa::Reg;
use avrprof_run::{Error, files, hex, units};

/// No buffer can be larger than the data space.
const MAX_BYTES: usize = 0xffff;
/// Longer arguments are cut short where a message names them.
const LABEL_LENGTH: usize = 24;
const KINDS: &str = "an argument is out:N, rand:N, inout:N, secret:N, hex:BYTES, file:PATH, same:I, \
                     u8:V to u64:V, i8:V to i64:V, null, addr:SYMBOL or n0:u32; `secret-` may stand \
                     before any input, as in secret-inout:N";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A pointer to this many bytes for the function to write.
    Out(usize),
    /// A pointer to bytes for the function to read.
    Buffer {
        contents: Contents,
        writable: bool,
        secret: bool,
    },
    /// The pointer of another argument again.
    Same(usize),
    /// An integer of 1, 2, 4 or 8 bytes.
    Integer {
        contents: Contents,
        secret: bool,
    },
    /// -1/modulus, as an integer of so many bytes.
    N0 {
        bytes: usize,
        secret: bool,
    },
    /// The rest are other spellings of those above, which a request turns them into.
    /// This is an [`Self::Integer`] that is written with a sign.
    Signed(Box<Argument>),
    Null,
    /// The address of a symbol.
    Address(String),
    /// One buffer that holds these, one after the other.
    Joined(Vec<Argument>),
    /// Passed in this register and those above it, whatever the convention says.
    Placed(Reg, Box<Argument>),
}

/// A stretch of an argument whose bytes are all of one kind.
#[derive(Clone)]
pub struct Segment {
    pub offsets: Range<usize>,
    /// Its bytes, if they are the same in every run.
    pub fixed: Option<Vec<u8>>,
    pub is_secret: bool,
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
            (Self::Signed(inner) | Self::Placed(_, inner), _) => inner.bytes(),
            (Self::Joined(parts), _) => parts.iter().map(Self::bytes).sum(),
            (Self::Out(bytes) | Self::N0 { bytes, .. }, _) => *bytes,
            (_, Some(Contents::Random(bytes))) => *bytes,
            _ => self.fixed_bytes().map_or(0, <[u8]>::len),
        }
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.bare(), Self::Out(_) | Self::Buffer { .. } | Self::Same(_) | Self::Joined(_))
    }

    /// Whether it points to a buffer of its own.
    pub fn has_buffer(&self) -> bool {
        self.is_pointer() && !matches!(self.bare(), Self::Same(_))
    }

    pub fn is_writable(&self) -> bool {
        match self.bare() {
            Self::Joined(parts) => parts.iter().any(Self::is_writable),
            bare => matches!(bare, Self::Out(_) | Self::Buffer { writable: true, .. }),
        }
    }

    /// Whether any of it is secret.
    pub fn is_secret(&self) -> bool {
        match self.bare() {
            Self::Buffer { secret, .. }
            | Self::Integer { secret, .. }
            | Self::N0 { secret, .. } => *secret,
            Self::Joined(parts) => parts.iter().any(Self::is_secret),
            _ => false,
        }
    }

    /// The argument without its register and its sign.
    pub fn bare(&self) -> &Self {
        if let Self::Signed(inner) | Self::Placed(_, inner) = self { inner.bare() } else { self }
    }

    pub(crate) fn segments(&self) -> Vec<Segment> {
        let mut end = 0;
        let segment = |piece: &Self| {
            let offsets = end..end + piece.bytes();
            end = offsets.end;
            Segment {
                offsets,
                fixed: piece.fixed_bytes().map(<[u8]>::to_vec),
                is_secret: piece.is_secret(),
            }
        };
        self.pieces().iter().map(segment).collect()
    }

    /// Its bytes, if every segment is the same in every run.
    pub(crate) fn joined_bytes(&self) -> Option<Vec<u8>> {
        Some(self.pieces().iter().map(Self::fixed_bytes).collect::<Option<Vec<_>>>()?.concat())
    }

    fn pieces(&self) -> &[Self] {
        if let Self::Joined(parts) = self.bare() { parts } else { std::slice::from_ref(self) }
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
        match self.bare() {
            Self::Buffer { contents, .. } | Self::Integer { contents, .. } => Some(contents),
            _ => None,
        }
    }

    /// The same argument, with `bytes` in place of any that were random.
    pub(crate) fn fixed_to(&self, bytes: &[u8]) -> Self {
        let contents = || Contents::Fixed(bytes.to_vec());
        match *self {
            Self::Signed(ref inner) => Self::Signed(inner.fixed_to(bytes).into()),
            Self::Placed(register, ref inner) => {
                Self::Placed(register, inner.fixed_to(bytes).into())
            }
            Self::Joined(ref pieces) => {
                let pieces = pieces.iter().zip(self.segments());
                Self::Joined(
                    pieces
                        .map(|(piece, segment)| piece.fixed_to(&bytes[segment.offsets]))
                        .collect(),
                )
            }
            Self::Buffer { contents: Contents::Random(_), writable, secret } => {
                Self::Buffer { contents: contents(), writable, secret }
            }
            Self::Integer { contents: Contents::Random(_), secret } => {
                Self::Integer { contents: contents(), secret }
            }
            _ => self.clone(),
        }
    }

    /// How a command spells it. `Display` gives a file's bytes in place of its name, since reports
    /// and baselines must show when those change.
    pub(crate) fn spelling(&self) -> String {
        if let Self::Placed(register, inner) = self {
            return format!("{}={}", register_name(*register), inner.spelling());
        }
        if let Self::Joined(parts) = self {
            return parts.iter().map(Self::spelling).collect::<Vec<_>>().join("+");
        }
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
            Self::Null => f.write_str("null"),
            Self::Address(symbol) => write!(f, "addr:{symbol}"),
            Self::Placed(register, inner) => write!(f, "{}={inner}", register_name(*register)),
            Self::Joined(parts) => {
                f.write_str(&parts.iter().map(Self::to_string).collect::<Vec<_>>().join("+"))
            }
            Self::Signed(_) => match self.fixed_bytes() {
                Some(value) => write!(f, "{secret}i{bits}:{}", signed(value)),
                None => write!(f, "{secret}i{bits}:rand"),
            },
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
            } => write!(f, "{secret}u{bits}:{}", unsigned(value)),
        }
    }
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(LABEL_LENGTH).filter(|_| !text.contains("file:")) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

pub(crate) fn unsigned(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low))
}

/// Of one to eight `bytes`.
pub(crate) fn signed(bytes: &[u8]) -> i64 {
    let spare = 64 - 8 * bytes.len();
    (unsigned(bytes) << spare) as i64 >> spare
}

const PAIRS: [(&str, Reg); 3] = [("X", Reg::X), ("Y", Reg::Y), ("Z", Reg::Z)];

/// The register called `name`, or the low one of a pair.
pub(crate) fn register(name: &str) -> Option<Reg> {
    let mut named = Reg::all()
        .map(|it| (it.to_string(), it))
        .chain(PAIRS.map(|(pair, low)| (pair.into(), low)));
    named.find(|(each, _)| each.eq_ignore_ascii_case(name.trim())).map(|(_, register)| register)
}

fn register_name(register: Reg) -> String {
    PAIRS
        .iter()
        .find(|pair| pair.1 == register)
        .map_or_else(|| register.to_string(), |pair| pair.0.into())
}

/// Whether `text` starts as a buffer or an integer does.
pub(crate) fn has_kind(text: &str) -> bool {
    let kind = text.split_once(':').map_or("", |(kind, _)| kind).trim().to_lowercase();
    let kind = kind.trim_start_matches("secret-").trim_start_matches("inout-");
    ["out", "rand", "inout", "secret", "hex", "file"].contains(&kind)
        || width(kind, 'u').or(width(kind, 'i')).is_some()
}

fn parse(text: &str, folder: &Path) -> Result<Argument, Error> {
    match text.split_once('=').filter(|(name, _)| !name.contains(':')) {
        Some((name, rest)) => {
            let missing = || Error::new("expected r0 to r31, X, Y or Z before `=`");
            Ok(Argument::Placed(
                register(name).ok_or_else(missing)?,
                parse_joined(rest, folder)?.into(),
            ))
        }
        None => parse_joined(text, folder),
    }
}

/// What `text` joins with `+`. A `+` that no kind follows belongs to a file's name.
fn split_joined(text: &str) -> impl Iterator<Item = &str> {
    let joints = text.match_indices('+').map(|(at, _)| at).filter(|&at| has_kind(&text[at + 1..]));
    let mut start = 0;
    joints.chain([text.len()]).map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// The files that the argument `text` names. They are not opened, since a pipe can be read only once.
pub(crate) fn files(text: &str) -> impl Iterator<Item = &Path> {
    split_joined(text).filter_map(|piece| {
        let (kind, path) = piece.split_once(':')?;
        kind.trim().to_lowercase().ends_with("file").then_some(Path::new(path))
    })
}

fn parse_joined(text: &str, folder: &Path) -> Result<Argument, Error> {
    let parts =
        split_joined(text).map(|piece| parse_one(piece, folder)).collect::<Result<Vec<_>, _>>()?;
    match &parts[..] {
        [only] => Ok(only.clone()),
        _ if has_kind(text) => Ok(Argument::Joined(parts)),
        _ => Err(Error::new("only bytes and integers can be parts of a buffer")),
    }
}

fn parse_one(text: &str, folder: &Path) -> Result<Argument, Error> {
    if text.trim().eq_ignore_ascii_case("null") {
        return Ok(Argument::Null);
    }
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
        "out" | "same" | "addr" if secret => return Err(Error::new("only an input can be secret")),
        "out" => Argument::Out(length(value)?),
        "rand" | "inout" | "secret" => buffer(Contents::Random(length(value)?)),
        "hex" | "inout-hex" => buffer(Contents::Fixed(hex::decode_or_empty(value)?)),
        "file" | "inout-file" => buffer(read(folder.join(value))?),
        "same" => Argument::Same(
            value.trim().parse().map_err(|_| Error::new("expected an argument's number"))?,
        ),
        "addr" => Argument::Address(value.trim().to_owned()),
        "n0" => match width(value, 'u') {
            Some(bytes) => Argument::N0 { bytes, secret },
            None => return Err(Error::new("expected `n0:u8`, `n0:u16` or `n0:u32`")),
        },
        _ if let Some(bytes) = width(kind, 'u') => {
            Argument::Integer { contents: integer(value, bytes, false)?, secret }
        }
        _ if let Some(bytes) = width(kind, 'i') => Argument::Signed(
            Argument::Integer { contents: integer(value, bytes, true)?, secret }.into(),
        ),
        _ => return Err(Error::new(format!("there is no kind `{kind}`")).help(KINDS)),
    })
}

/// The bytes of `u8`, `u16`, `u32` or `u64`, or of the same with another `letter`.
fn width(name: &str, letter: char) -> Option<usize> {
    let name = name.trim().to_lowercase();
    [1, 2, 4, 8].into_iter().find(|bytes| name == format!("{letter}{}", 8 * bytes))
}

fn length(text: &str) -> Result<usize, Error> {
    let bytes = units::size(text).ok().map(|bytes| bytes as usize);
    let bytes = bytes.filter(|&bytes| bytes <= MAX_BYTES);
    bytes.ok_or_else(|| Error::new(format!("expected a length of 0 to {MAX_BYTES} bytes")))
}

fn integer_range(bytes: usize, is_signed: bool) -> Range<i128> {
    let count = 1 << (8 * bytes);
    if is_signed { -count / 2..count / 2 } else { 0..count }
}

/// The number `text` in so many `bytes`, if it fits.
pub(crate) fn integer_bytes(text: &str, bytes: usize, is_signed: bool) -> Option<Vec<u8>> {
    let (sign, digits) = text.trim().strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let value = sign * i128::from(units::count(digits).ok()?);
    integer_range(bytes, is_signed).contains(&value).then(|| value.to_le_bytes()[..bytes].to_vec())
}

fn integer(text: &str, bytes: usize, is_signed: bool) -> Result<Contents, Error> {
    if text.trim().eq_ignore_ascii_case("rand") {
        return Ok(Contents::Random(bytes));
    }
    integer_bytes(text, bytes, is_signed).map(Contents::Fixed).ok_or_else(|| {
        let Range { start, end } = integer_range(bytes, is_signed);
        Error::new(format!("expected `rand`, or a number from {start} to {}", end - 1))
    })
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
        let prefixes = ["", "", "secret-", "SECRET-", "inout-", " ", "Z=", "r3=hex:01+"];
        let kinds = [
            "out", "rand", "inout", "secret", "hex", "same", "n0", "u8", "U16", "u64", "é", "i8",
            "i64",
        ];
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
