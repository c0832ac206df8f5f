//! Symbols, and their names as people read them.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::sync::Arc;

use avrprof_isa::{ByteAddress, DataAddress};

use crate::limits;
use crate::memories::{FLASH, RAM};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// As the file spells it, mangled or not.
    pub name: String,
    /// The toolchain's address, in which RAM starts at 0x800000, or the value of a constant.
    pub value: u32,
    /// Zero when the file does not say.
    pub size: u32,
    pub kind: SymbolKind,
    pub binding: Binding,
    /// The source file of a local symbol, without its folder.
    pub file: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Object,
    /// An address with no type: assembly's functions, labels and tables all look like this.
    Label,
    /// A number that belongs to no section, such as `__stack`.
    Constant,
}

/// Ordered from the most visible to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Global,
    Weak,
    Local,
}

impl Symbol {
    /// A global function of `size` bytes.
    pub fn function(name: impl Into<String>, start: ByteAddress, size: u32) -> Self {
        let (kind, binding) = (SymbolKind::Function, Binding::Global);
        Self { name: name.into(), value: start.0, size, kind, binding, file: None }
    }

    /// A local label, which names a function only if something calls it.
    pub fn label(name: impl Into<String>, address: ByteAddress) -> Self {
        Self {
            kind: SymbolKind::Label,
            binding: Binding::Local,
            ..Self::function(name, address, 0)
        }
    }

    pub fn flash_address(&self) -> Option<ByteAddress> {
        let in_flash = self.kind != SymbolKind::Constant && FLASH.contains(&self.value);
        in_flash.then_some(ByteAddress(self.value))
    }

    /// Whether it names something in flash that the programmer named. binutils 2.42 leaves the
    /// assembler's own labels in the symbol table: `.Loc.4` for a line, `.L1^B1` for `1:` and `L0^A`
    /// for `.`, where `^A` and `^B` are control characters.
    pub(crate) fn names_flash(&self) -> bool {
        let is_internal = self.name.starts_with(".L") || self.name.contains(['\x01', '\x02', '^']);
        self.flash_address().is_some() && !(self.kind == SymbolKind::Label && is_internal)
    }

    pub fn data_address(&self) -> Option<DataAddress> {
        RAM.contains(&self.value).then(|| DataAddress((self.value - RAM.start) as u16))
    }
}

/// `name`, or if that is too long, its start with `…` and a hash that keeps it apart from others.
pub(crate) fn within_limit(name: &str) -> Cow<'_, str> {
    if name.len() <= limits::NAME_BYTES {
        return name.into();
    }
    let mark = format!("…{}", fingerprint(name));
    (name[..name.floor_char_boundary(limits::NAME_BYTES - mark.len())].to_owned() + &mark).into()
}

/// The 64-bit FNV-1a hash of `text`, in hex. Baselines store it, so it may never change.
pub fn fingerprint(text: &str) -> String {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

/// A Rust or C++ name as its source spells it. Any other name comes back as it is.
pub fn demangle(name: &str) -> Cow<'_, str> {
    let mut text = Capped(String::new());
    // Rust's older scheme is C++'s with a hash at the end, so Rust goes first.
    if (name.starts_with("_R") || name.contains("17h"))
        && let Ok(rust) = rustc_demangle::try_demangle(name)
    {
        if write!(text, "{rust:#}").is_err() {
            text.0.clear();
        }
    } else if name.starts_with("_Z")
        && let Ok(cpp) = cpp_demangle::Symbol::new(name)
    {
        let options = cpp_demangle::DemangleOptions::new().no_return_type();
        if cpp.structured_demangle(&mut text, &options).is_err() {
            text.0.clear();
        }
    }
    if text.0.is_empty() { name.into() } else { text.0.into() }
}

/// Stops a demangler at the limit: back references let a short name stand for gigabytes.
struct Capped(String);

impl Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > limits::NAME_BYTES {
            return Err(fmt::Error);
        }
        self.0.write_str(text)
    }
}
