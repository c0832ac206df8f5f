//! A firmware file, loaded.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use avrprof_isa::{ByteAddress, DataAddress, Instruction, WordAddress};
use avrprof_parts::Part;

use crate::debug::{self, DebugInfo, Line};
use crate::elf::{self, Description};
use crate::memories::{Chunk, ERASED, Memories, RAM};
use crate::symbol::within_limit;
use crate::{Binding, Cause, Functions, LoadError, Symbol, functions, hex, limits};

/// What a firmware file puts in each memory, and the names of what is there. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Image {
    contents: Arc<Contents>,
    functions: Arc<Functions>,
    /// Where functions are known to start, beyond what the file shows.
    entries: Vec<ByteAddress>,
    /// The part that it is to run on, once that is known.
    part: Option<&'static Part>,
}

#[derive(Debug)]
struct Contents {
    name: String,
    memories: Memories,
    description: Description,
    /// The ELF file, kept for its other sections. Empty if there is none.
    elf: Vec<u8>,
    symbols_differ: bool,
    /// It is read when it is first needed, since a plain run never needs it.
    debug_info: OnceLock<DebugInfo>,
}

impl Image {
    /// Loads an ELF or Intel HEX file, whatever its extension.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        Self::parse(path, read_file(path)?)
    }

    /// Loads `file` as though it had been read from `path`.
    pub fn parse(path: &Path, file: Vec<u8>) -> Result<Self, LoadError> {
        Contents::parse(path, file).map(Self::new).map_err(blame(path))
    }

    /// Loads the memories from `path`, and all that describes them from the ELF file `symbols`.
    pub fn load_with_symbols(path: &Path, symbols: &Path) -> Result<Self, LoadError> {
        let program = Contents::parse(path, read_file(path)?).map_err(blame(path))?;
        let file = read_file(symbols)?;
        if !elf::is_elf(&file) {
            return Err(blame(symbols)(Cause::NotElf));
        }
        let names = Contents::parse(symbols, file).map_err(blame(symbols))?;
        let (flash, described) = (&program.memories.flash.bytes, &names.memories.flash.bytes);
        let symbols_differ = names.description.code.iter().any(|range| {
            let range = range.start as usize..range.end as usize;
            flash.get(range.clone()) != described.get(range)
        });
        Ok(Self::new(Contents {
            name: program.name,
            memories: program.memories,
            symbols_differ,
            ..names
        }))
    }

    /// An image of machine code that starts at address 0 and has no static data.
    pub fn from_code(name: &str, code: &[u8], symbols: Vec<Symbol>) -> Result<Self, LoadError> {
        let memories = Memories::load(vec![Chunk { address: 0, bytes: code }]);
        let mut contents = Contents::bare(name.to_owned(), memories.map_err(blame(name.as_ref()))?);
        contents.description.symbols = symbols;
        Ok(Self::new(contents))
    }

    fn new(contents: Contents) -> Self {
        let functions = Arc::new(contents.functions(&[]));
        Self { contents: Arc::new(contents), functions, entries: Vec::new(), part: None }
    }

    /// The same image, in which handlers go by the names that `part` gives its interrupts.
    #[must_use]
    pub fn on_part(self, part: &'static Part) -> Self {
        Self { part: Some(part), ..self }
    }

    pub(crate) fn part(&self) -> Option<&'static Part> {
        self.part.or_else(|| avrprof_parts::named(self.part_name()?))
    }

    /// The same image, knowing that a function starts at each of `entries`, such as a label that
    /// the user asked to call. What those call becomes known too.
    #[must_use]
    pub fn with_entries(&self, entries: impl IntoIterator<Item = ByteAddress>) -> Self {
        let mut image = self.clone();
        let is_new = |&entry: &ByteAddress| self.functions.starting_at(entry).is_none();
        image.entries.extend(entries.into_iter().filter(is_new));
        if image.entries.len() > self.entries.len() {
            image.functions = Arc::new(self.contents.functions(&image.entries));
        }
        image
    }

    /// The function table, split at the addresses that a run turned out to call. No other range
    /// is added, since the run could not have counted the jumps into it. The table covers
    /// `flash_bytes`, which are more than the file has if the run wrote pages beyond it.
    pub fn functions_after_run(
        &self,
        mut called: Vec<ByteAddress>,
        flash_bytes: usize,
    ) -> Arc<Functions> {
        called.retain(|&entry| self.functions.starting_at(entry).is_none());
        if called.is_empty() && flash_bytes <= self.flash().len() {
            return self.functions.clone();
        }
        let mut flash = self.flash().to_vec();
        flash.resize(flash.len().max(flash_bytes), ERASED);
        Arc::new(functions::discover(&flash, &self.contents.description, &self.entries, &called))
    }

    /// The file's name, without its folder.
    pub fn name(&self) -> &str {
        &self.contents.name
    }

    /// Flash from address 0 to the last word loaded, with 0xff in any holes.
    pub fn flash(&self) -> &[u8] {
        &self.contents.memories.flash.bytes
    }

    /// The word of flash at `address`, if the image reaches that far.
    pub fn word(&self, address: WordAddress) -> Option<u16> {
        Some(u16::from_le_bytes(*self.flash().get(address.byte().index()..)?.first_chunk()?))
    }

    /// The runs of flash that the file fills, from the lowest.
    pub fn loaded(&self) -> &[Range<u32>] {
        &self.contents.memories.flash.loaded
    }

    /// How many bytes the file puts in flash, holes not counted.
    pub fn flash_bytes(&self) -> u32 {
        self.loaded().iter().map(|range| range.end - range.start).sum()
    }

    /// EEPROM from address 0 to the last byte loaded.
    pub fn eeprom(&self) -> &[u8] {
        &self.contents.memories.eeprom.bytes
    }

    pub fn fuses(&self) -> &[u8] {
        &self.contents.memories.fuses.bytes
    }

    /// The part that avr-libc's start-up code names, such as `atmega128`.
    pub fn part_name(&self) -> Option<&str> {
        elf::part_name(self.section(elf::PART_NOTE)?)
    }

    pub fn part_sizes(&self) -> Option<elf::PartSizes> {
        elf::part_sizes(self.section(elf::PART_NOTE)?)
    }

    /// The family of cores in an ELF file's `e_flags`: 51 for `avr51`.
    pub fn family(&self) -> Option<u8> {
        self.contents.description.flags.map(elf::family)
    }

    /// The contents of an ELF section, such as `.mmcu`.
    pub fn section(&self, name: &str) -> Option<&[u8]> {
        elf::section(&self.contents.elf, name)
    }

    /// Every run of RAM that static data takes, from the lowest: `.data`, `.bss` and `.noinit`
    /// together, and then any section that the firmware placed elsewhere.
    pub fn static_data(&self) -> impl Iterator<Item = Range<DataAddress>> {
        let address = |at: u32| DataAddress(u16::try_from(at - RAM.start).unwrap_or(u16::MAX));
        let runs = self.contents.description.static_data.iter();
        runs.map(move |run| address(run.start)..address(run.end))
    }

    /// The first address past `.data`, `.bss` and `.noinit`, if the firmware has any of them.
    pub fn static_data_end(&self) -> Option<DataAddress> {
        self.static_data().next().map(|run| run.end)
    }

    pub fn mapped_constants(&self) -> &[elf::MappedConstants] {
        &self.contents.description.mapped
    }

    /// Where the direct jump, branch or call at `address` goes.
    pub fn target(&self, instruction: &Instruction, address: WordAddress) -> Option<WordAddress> {
        functions::target(self.flash(), instruction, address)
    }

    pub fn symbols(&self) -> &[Symbol] {
        &self.contents.description.symbols
    }

    /// The symbol spelt exactly `name`, a global one for preference.
    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        let name = within_limit(name);
        let named = || self.symbols().iter().filter(|symbol| symbol.name == name);
        named().find(|symbol| symbol.binding != Binding::Local).or_else(|| named().next())
    }

    /// Whether the file given for symbols has other code than the one that was loaded.
    pub fn symbols_differ(&self) -> bool {
        self.contents.symbols_differ
    }

    pub fn functions(&self) -> &Functions {
        &self.functions
    }

    /// The line of source that the instruction at `address` came from, by DWARF or STABS.
    pub fn line_at(&self, address: ByteAddress) -> Option<Line<'_>> {
        self.debug_info().line(address.0, self.functions.at(address)?.start.0)
    }

    /// What the function that starts at `address` returns. `None` if no compiler recorded it, as
    /// for assembly. STABS gives every pointer two bytes, even one to `__memx`.
    pub fn result_type(&self, address: ByteAddress) -> Option<debug::ResultType> {
        self.debug_info().result_type(address.0)
    }

    /// The parameters of the function that starts at `address`, if DWARF has its prototype in C and
    /// their number is fixed.
    pub fn parameters(&self, address: ByteAddress) -> Option<&[debug::Parameter]> {
        self.debug_info().parameters(address.0)
    }

    fn debug_info(&self) -> &DebugInfo {
        let read = || debug::read(&self.contents.elf, self.symbols(), self.flash().len() as u32);
        self.contents.debug_info.get_or_init(read)
    }
}

impl Contents {
    fn parse(path: &Path, file: Vec<u8>) -> Result<Self, Cause> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if file.is_empty() {
            Err(Cause::Empty)
        } else if elf::is_elf(&file) {
            let (memories, description) = elf::read(&file)?;
            Ok(Self { description, elf: file, ..Self::bare(name, memories) })
        } else if hex::is_hex(&file) {
            Ok(Self::bare(name, hex::read(&file)?))
        } else {
            Err(Cause::UnknownFormat)
        }
    }

    fn bare(name: String, memories: Memories) -> Self {
        let description = Description { code: memories.flash.loaded.clone(), ..Default::default() };
        Self {
            name,
            memories,
            description,
            elf: Vec::new(),
            symbols_differ: false,
            debug_info: OnceLock::new(),
        }
    }

    fn functions(&self, entries: &[ByteAddress]) -> Functions {
        functions::discover(&self.memories.flash.bytes, &self.description, entries, &[])
    }
}

fn blame(path: &Path) -> impl Fn(Cause) -> LoadError {
    |cause| LoadError { path: path.to_owned(), cause }
}

/// All of a file, within the limit for firmware.
fn read_file(path: &Path) -> Result<Vec<u8>, LoadError> {
    let read = || {
        let limit = limits::FILE_BYTES as u64;
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        if size > limit {
            return Err(Cause::TooLarge);
        }
        // A pipe or a device has no size to go by.
        let mut bytes = Vec::with_capacity(size as usize);
        if file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
            return Err(Cause::TooLarge);
        }
        Ok(bytes)
    };
    read().map_err(blame(path))
}
