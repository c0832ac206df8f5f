//! Finds the function that a user names.

use avrprof_isa::{ByteAddress, Flow, WordAddress, decode};

use crate::suggest::near_names;
use crate::symbol::within_limit;
use crate::{Binding, Content, Image, Symbol, SymbolKind, demangle};

const LISTED_CANDIDATES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LookupError {
    #[error("no function `{name}` in {file}")]
    Unknown { name: String, file: String, near: Vec<String> },
    #[error("no function `{name}` in {file}, which has no symbols")]
    Stripped { name: String, file: String },
    #[error("`{name}` in {file} is data, not a function")]
    Data { name: String, file: String },
    #[error("{file} has no handler for the interrupt `{name}`")]
    Unhandled { name: String, file: String },
    #[error("`{name}` could be any of {} functions in {file}", candidates.len())]
    Ambiguous { name: String, file: String, candidates: Vec<String> },
}

impl LookupError {
    /// The next step, where there is an obvious one.
    pub fn help(&self) -> Option<String> {
        let list = |names: &[String]| {
            let quoted = names.iter().take(LISTED_CANDIDATES).map(|name| format!("`{name}`"));
            quoted.collect::<Vec<_>>().join(" or ")
        };
        Some(match self {
            Self::Unknown { near, .. } if near.is_empty() => {
                "the compiler may have inlined it, or the linker dropped it as unused".into()
            }
            Self::Unknown { near, .. } => format!("did you mean {}?", list(near)),
            Self::Stripped { .. } => "give the unstripped ELF file with `--symbols`".into(),
            Self::Data { .. } | Self::Unhandled { .. } => return None,
            Self::Ambiguous { candidates, .. } => format!("name one: {}", list(candidates)),
        })
    }
}

impl Image {
    /// Where the function or label that a user calls `name` starts. It takes the name in a
    /// report, any alias, a mangled name, or a demangled one without its path or parameters.
    /// A handler also goes by the name of its interrupt.
    pub fn find(&self, name: &str) -> Result<ByteAddress, LookupError> {
        find(self, name)
    }
}

fn find(image: &Image, name: &str) -> Result<ByteAddress, LookupError> {
    let name = &*within_limit(name);
    let functions =
        || image.functions().iter().filter(|function| function.content == Content::Code);
    if let Some(function) = functions().find(|function| function.name == name) {
        return Ok(function.start);
    }

    let is_code = |symbol: &&Symbol| {
        let in_image = |at: ByteAddress| at.0.is_multiple_of(2) && at.index() < image.flash().len();
        symbol.kind != SymbolKind::Object && symbol.flash_address().is_some_and(in_image)
    };
    let tests: [&dyn Fn(&Symbol) -> bool; 3] = [
        &|symbol| symbol.name == name && symbol.binding != Binding::Local,
        &|symbol| symbol.name == name,
        &|symbol| abbreviates(name, &demangle(&symbol.name)),
    ];
    let (name, file) = (name.to_owned(), image.name().to_owned());
    for test in tests {
        let matches = image.symbols().iter().filter(is_code).filter(|symbol| test(symbol));
        let mut addresses: Vec<_> = matches.filter_map(Symbol::flash_address).collect();
        addresses.sort();
        addresses.dedup();
        match addresses[..] {
            [] => {}
            [address] => return Ok(address),
            _ => {
                let candidates = addresses.iter().map(|&at| image.functions().place(at)).collect();
                return Err(LookupError::Ambiguous { name, file, candidates });
            }
        }
    }
    if let Some(address) = place(image, &name) {
        return Ok(address);
    }
    if let Some(vector) = vector(image, &name) {
        return handler(image, vector).ok_or(LookupError::Unhandled { name, file });
    }

    Err(match image.symbol(&name) {
        Some(symbol) if !is_code(&symbol) => LookupError::Data { name, file },
        _ if image.symbols().is_empty() => LookupError::Stripped { name, file },
        _ => {
            let near = near_names(&name, functions().map(|function| function.name.as_str()));
            LookupError::Unknown { name, file, near }
        }
    })
}

/// Where the vector of the interrupt called `name` lies.
fn vector(image: &Image, name: &str) -> Option<WordAddress> {
    let part = image.part()?;
    Some(WordAddress(u32::from(part.vector_named(name)?) * part.vector_words))
}

/// Where `vector` leads, unless that only starts the program again.
fn handler(image: &Image, vector: WordAddress) -> Option<ByteAddress> {
    let jump = |at: WordAddress| {
        let instruction = decode(image.word(at)?, image.word(at.offset(1)).unwrap_or(0))?;
        image.target(&instruction, at).filter(|_| instruction.flow() == Flow::Jump)
    };
    jump(vector).filter(|&handler| jump(handler) != Some(WordAddress(0))).map(WordAddress::byte)
}

/// An address as reports and faults spell one: `0x1a4`, `sub_0x01a4` or `mul160+0x12`.
fn place(image: &Image, text: &str) -> Option<ByteAddress> {
    let (base, digits) = text.rsplit_once("0x")?;
    let base = match base {
        "" | "sub_" => 0,
        _ => image.functions().named(base.strip_suffix('+')?)?.start.0,
    };
    let address = ByteAddress(base.checked_add(u32::from_str_radix(digits, 16).ok()?)?);
    (address.0.is_multiple_of(2) && address.index() < image.flash().len()).then_some(address)
}

/// Whether `short` is `full` without its leading path, its parameters, or the suffix that GCC
/// gives a specialised copy (`.constprop.0`).
fn abbreviates(short: &str, full: &str) -> bool {
    !short.is_empty()
        && full.match_indices(short).any(|(at, _)| {
            let (before, after) = (&full[..at], &full[at + short.len()..]);
            let in_path = before.is_empty() || before.ends_with("::") && is_balanced(before);
            in_path && (after.is_empty() || after.starts_with(['(', '.']))
        })
}

fn is_balanced(text: &str) -> bool {
    text.matches(['(', '<']).count() == text.matches([')', '>']).count()
}
