//! Works out the sizes of the types in STABS strings.
//!
//! A type is a pair of numbers: which header file of the compilation defined it, and which of that
//! file's types it is. It is defined where it is first mentioned, after an `=`. So
//! `next:F(0,66)=*(2,4)` declares a function `next` that returns type (0,66), which is a pointer to
//! type (2,4). The start of a definition is enough for its size, so the rest is not parsed.

use rustc_hash::FxHashMap;

use super::info::{Encoding, ResultType};

/// Real chains of typedefs are far shorter, and a damaged one may be a circle.
const MOST_ALIASES: usize = 32;

/// A file's index in the whole program, and the type's number in that file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TypeId(usize, u32);

#[derive(Clone, Copy)]
enum Size {
    Bytes(u32),
    SameAs(TypeId),
}

#[derive(Default)]
pub(super) struct Types {
    sizes: FxHashMap<TypeId, (Size, Encoding)>,
    /// The index of each header file so far, by its name and checksum.
    header_files: FxHashMap<(String, u32), usize>,
    file_count: usize,
    /// The files of this compilation, in the order in which it numbers them.
    files: Vec<usize>,
    int: Option<TypeId>,
    /// Whether this compilation uses GNU's `@s`, without which every enum looks like an `int`.
    states_sizes: bool,
}

impl Types {
    pub fn start_compilation(&mut self) {
        (self.files, self.int, self.states_sizes) = (Vec::new(), None, false);
        self.add_file();
    }

    pub fn add_header_file(&mut self, name: String, checksum: u32) {
        self.header_files.insert((name, checksum), self.file_count);
        self.add_file();
    }

    pub fn repeat_header_file(&mut self, name: String, checksum: u32) {
        match self.header_files.get(&(name, checksum)) {
            Some(&file) => self.files.push(file),
            None => self.add_file(),
        }
    }

    fn add_file(&mut self) {
        self.files.push(self.file_count);
        self.file_count += 1;
    }

    /// Notes the types that `string` defines. If it declares a function, returns its result's type.
    /// The assembler calls every function `void`, but its types are no pairs, and so are not read.
    pub fn read(&mut self, string: &str) -> Option<TypeId> {
        let (name, declaration) = string.split_once(':')?;
        if name == "int" {
            self.int = declaration.strip_prefix('t').and_then(|rest| self.id(rest));
        }
        let mut rest = declaration;
        while let Some((before, definition)) = rest.split_once('=') {
            let id = before.rfind('(').and_then(|at| self.id(&before[at..]));
            self.states_sizes |= definition.starts_with("@s");
            // The type of `nullptr` is written as `void` is.
            if let Some(id) = id.filter(|_| name != "decltype(nullptr)") {
                self.sizes.extend(
                    self.size(id, definition).map(|size| (id, (size, encoding(definition)))),
                );
            }
            rest = definition;
        }
        self.id(declaration.strip_prefix(['F', 'f'])?)
    }

    pub fn resolve(&self, mut id: TypeId) -> Option<ResultType> {
        for _ in 0..MOST_ALIASES {
            match *self.sizes.get(&id)? {
                (Size::Bytes(bytes), encoding) => return Some(ResultType { bytes, encoding }),
                (Size::SameAs(other), _) => id = other,
            }
        }
        None
    }

    /// The type that `text` starts with.
    fn id(&self, text: &str) -> Option<TypeId> {
        let (file, rest) = number(text.strip_prefix('(')?)?;
        Some(TypeId(*self.files.get(file as usize)?, number(rest.strip_prefix(',')?)?.0))
    }

    fn size(&self, id: TypeId, definition: &str) -> Option<Size> {
        // What matters of a definition is short, and a long one is not searched to its end.
        let definition = &definition[..definition.floor_char_boundary(80)];
        let (kind, rest) = definition.split_at_checked(1)?;
        Some(match kind {
            "@" => Size::Bytes(number(rest.strip_prefix('s')?)?.0 / 8),
            // `void` is defined as itself.
            "(" if self.id(definition) == Some(id) => Size::Bytes(0),
            "(" => Size::SameAs(self.id(definition)?),
            // These two are `const` and `volatile`.
            "k" | "B" => Size::SameAs(self.id(rest)?),
            "*" | "&" => Size::Bytes(2),
            "s" | "u" => Size::Bytes(number(rest)?.0),
            "e" => Size::SameAs(self.int.filter(|_| self.states_sizes)?),
            "r" | "R" => Size::Bytes(range_bytes(rest)?),
            _ => return None,
        })
    }
}

/// The decimal number that `text` starts with, and what follows it.
fn number(text: &str) -> Option<(u32, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    Some((text[..digits].parse().ok()?, &text[digits..]))
}

/// The size of an integer with the bounds `(0,1);-32768;32767;`. A floating-point or fixed-point
/// number has its size in place of the lower bound, and 0 as the upper.
fn range_bytes(range: &str) -> Option<u32> {
    let mut bounds = range.split(';').skip(1);
    let (low, high) = (bounds.next()?, bounds.next()?);
    let high = u64::from_str_radix(high, if high.starts_with('0') { 8 } else { 10 }).ok()?;
    match high.checked_ilog2() {
        None => low.parse().ok(),
        // Without `@s`, GCC cuts the bounds of a `long long` to 32 bits.
        Some(_) if low == "-0" => None,
        Some(top_bit) => Some(top_bit / 8 + 1),
    }
}

/// A signed integer's lower bound is negative, or in octal has its top bit set.
fn encoding(definition: &str) -> Encoding {
    let mut fields = definition.split(';').skip(definition.starts_with("@s").into());
    match [fields.next(), fields.next(), fields.next()] {
        [Some(kind), Some(low), Some(high)] if kind.starts_with(['r', 'R']) => match low {
            _ if low.starts_with('-') || low.starts_with("01") || low.starts_with("02") => {
                Encoding::Signed
            }
            _ if high == "0" && low != "0" => Encoding::Float,
            _ => Encoding::Unsigned,
        },
        _ => Encoding::Unsigned,
    }
}
