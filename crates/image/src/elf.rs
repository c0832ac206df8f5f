//! Reads ELF files.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use object::elf::{self, FileHeader32, ProgramHeader32};
use object::read::elf::{ElfFile32, FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as Le, Object, ObjectSection};

use crate::memories::{Chunk, FLASH, Memories, RAM, merge};
use crate::symbol::within_limit;
use crate::{Binding, Cause, Symbol, SymbolKind, limits};

type Sections<'a> = SectionTable<'a, FileHeader32<Le>>;

pub(crate) const PART_NOTE: &str = ".note.gnu.avr.deviceinfo";

/// Runs of static data no further apart than this are padding, not free memory.
const DATA_ALIGNMENT: u32 = 32;

/// What an ELF file says about its contents, and a HEX file does not.
#[derive(Clone, Debug, Default)]
pub(crate) struct Description {
    pub symbols: Vec<Symbol>,
    /// The parts of flash that may hold instructions, sorted and merged.
    pub code: Vec<Range<u32>>,
    /// The parts of RAM that static data takes, sorted and merged, in the toolchain's addresses.
    pub static_data: Vec<Range<u32>>,
    pub flags: Option<u32>,
}

pub(crate) fn is_elf(file: &[u8]) -> bool {
    file.starts_with(&elf::ELFMAG) || elf::ELFMAG.starts_with(file)
}

pub(crate) fn read(file: &[u8]) -> Result<(Memories, Description), Cause> {
    let header = header(file)?;
    let segments = header.program_headers(Le, file)?;
    let loads = || segments.iter().filter(|segment| segment.p_type(Le) == elf::PT_LOAD);
    let chunks = loads().map(|segment| chunk(segment, file)).collect::<Result<_, _>>()?;
    let sections = header.sections(Le, file)?;

    let executable = |flags: elf::SectionFlags| flags.contains(elf::SHF_EXECINSTR | elf::SHF_ALLOC);
    let code = if sections.is_empty() {
        let code = loads().filter(|segment| segment.p_flags(Le).contains(elf::PF_X));
        code.map(|segment| within(FLASH, segment.p_paddr(Le), segment.p_filesz(Le))).collect()
    } else {
        let code = sections.iter().filter(|section| executable(section.sh_flags(Le)));
        code.map(|section| within(FLASH, section.sh_addr(Le), section.sh_size(Le))).collect()
    };
    // Where `.data` is empty, avr-strip gives the segment of `.bss` a size of megabytes.
    let static_data = if loads().any(|it| it.p_vaddr(Le) >= RAM.start && it.p_memsz(Le) > 1 << 16) {
        let data = sections.iter().filter(|it| it.sh_flags(Le).contains(elf::SHF_ALLOC));
        data.map(|section| within(RAM, section.sh_addr(Le), section.sh_size(Le))).collect()
    } else {
        loads().map(|segment| within(RAM, segment.p_vaddr(Le), segment.p_memsz(Le))).collect()
    };
    let description = Description {
        symbols: symbols(&sections, file)?,
        code: merge(code, 0),
        static_data: merge(static_data, DATA_ALIGNMENT),
        flags: Some(header.e_flags(Le).0),
    };
    Ok((Memories::load(chunks)?, description))
}

/// The contents of the first section called `name`.
pub(crate) fn section<'a>(file: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let sections = header(file).ok()?.sections(Le, file).ok()?;
    sections.section_by_name(Le, name.as_bytes())?.1.data(Le, file).ok()
}

/// The contents of a DWARF section, which `-gz` may have compressed in place or as `.zdebug_*`.
pub(crate) fn decompressed_section<'a>(file: &'a [u8], name: &str) -> Option<Cow<'a, [u8]>> {
    let data = ElfFile32::<Le>::parse(file).ok()?.section_by_name(name)?.compressed_data().ok()?;
    (data.uncompressed_size <= limits::FILE_BYTES as u64).then(|| data.decompress().ok())?
}

/// The part's name in avr-libc's `.note.gnu.avr.deviceinfo`: a note's header, six sizes, a table
/// of offsets that starts with its own length, and then the strings.
pub(crate) fn part_name(note: &[u8]) -> Option<&str> {
    const OFFSET_TABLE: usize = 16 + 6 * 4;
    let number = |at: usize| Some(u32::from_le_bytes(*note.get(at..)?.first_chunk()?) as usize);
    let strings = note.get(OFFSET_TABLE..)?.get(number(OFFSET_TABLE)?..)?;
    let name = terminated(strings.get(number(OFFSET_TABLE + 4)?..)?);
    str::from_utf8(name).ok().filter(|name| (1..=limits::NAME_BYTES).contains(&name.len()))
}

/// The family of cores in a file's `e_flags`: 51 for `avr51`.
pub(crate) fn family(flags: u32) -> u8 {
    flags as u8 & 0x7f
}

/// The part that stands for a family, when nothing names one.
pub fn part_of_family(family: Option<u8>) -> &'static str {
    match family {
        Some(5) => "atmega328p",
        Some(6) => "atmega2560",
        _ => "atmega128",
    }
}

/// The memories of the part that a file was built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartSizes {
    pub flash_bytes: u32,
    pub ram_start: u32,
    /// The first address past RAM.
    pub ram_end: u32,
}

/// The same note's sizes: the start and length of flash, then of RAM.
pub(crate) fn part_sizes(note: &[u8]) -> Option<PartSizes> {
    let [_, flash_bytes, ram_start, ram_bytes] =
        note.get(16..)?.as_chunks().0.first_chunk()?.map(u32::from_le_bytes);
    Some(PartSizes { flash_bytes, ram_start, ram_end: ram_start.saturating_add(ram_bytes) })
}

fn header(file: &[u8]) -> Result<&FileHeader32<Le>, Cause> {
    // Every class of ELF file keeps its byte order and its machine at these offsets.
    let (Some(&order), Some(&[first, second])) = (file.get(5), file.get(18..20)) else {
        return Err(Cause::Damaged("it ends inside its ELF header".into()));
    };
    let machine = u16::from_le_bytes(if order == 2 { [second, first] } else { [first, second] });
    let other = match elf::Machine(machine) {
        elf::EM_AVR => {
            let header = FileHeader32::<Le>::parse(file)?;
            header.endian()?;
            return if header.e_type(Le) == elf::ET_REL {
                Err(Cause::NotLinked)
            } else {
                Ok(header)
            };
        }
        elf::EM_386 => "x86",
        elf::EM_X86_64 => "x86-64",
        elf::EM_ARM => "Arm",
        elf::EM_AARCH64 => "AArch64",
        elf::EM_RISCV => "RISC-V",
        elf::EM_MSP430 => "MSP430",
        elf::EM_XTENSA => "Xtensa",
        _ => &format!("machine {machine}"),
    };
    Err(Cause::NotAvr(other.to_owned()))
}

fn chunk<'a>(segment: &ProgramHeader32<Le>, file: &'a [u8]) -> Result<Chunk<'a>, Cause> {
    let address = segment.p_paddr(Le);
    let bytes = segment.data(Le, file).map_err(|()| {
        Cause::Damaged(format!("the segment for address {address:#x} runs past the file's end"))
    })?;
    Ok(Chunk { address, bytes })
}

/// The `size` bytes at `start`, if they start in `space`, and as far as they stay in it.
fn within(space: Range<u32>, start: u32, size: u32) -> Range<u32> {
    if space.contains(&start) { start..start.saturating_add(size).min(space.end) } else { 0..0 }
}

fn symbols(sections: &Sections<'_>, file: &[u8]) -> Result<Vec<Symbol>, Cause> {
    let table = sections.symbols(Le, file, elf::SHT_SYMTAB)?;
    if table.is_empty() {
        return Ok(Vec::new());
    }
    if table.len() > limits::SYMBOLS {
        return Err(Cause::TooManySymbols);
    }
    let strings = sections.section(table.string_section())?.data(Le, file)?;

    let mut symbols = Vec::with_capacity(table.len());
    let mut source: Option<Arc<str>> = None;
    let mut name_bytes = 0;
    for symbol in table.iter() {
        let name = strings.get(symbol.st_name(Le) as usize..).map(terminated);
        let name = name.ok_or_else(|| Cause::Damaged("a symbol's name is missing".into()))?;
        name_bytes += name.len();
        if name_bytes > limits::ALL_NAMES_BYTES {
            return Err(Cause::TooManySymbols);
        }
        let name = String::from_utf8_lossy(name);
        let name = within_limit(&name);
        let kind = match symbol.st_type() {
            elf::STT_FILE => {
                // Assembly has only its object file's name, which is often a temporary one.
                let base = name.rsplit(['/', '\\']).next();
                source =
                    base.filter(|base| !base.is_empty() && !base.ends_with(".o")).map(Arc::from);
                continue;
            }
            _ if name.is_empty() || symbol.is_undefined(Le) => continue,
            _ if symbol.st_shndx(Le) == elf::SHN_ABS => SymbolKind::Constant,
            elf::STT_FUNC => SymbolKind::Function,
            elf::STT_OBJECT => SymbolKind::Object,
            elf::STT_NOTYPE => SymbolKind::Label,
            _ => continue,
        };
        let binding = match symbol.st_bind() {
            elf::STB_LOCAL => Binding::Local,
            elf::STB_WEAK => Binding::Weak,
            _ => Binding::Global,
        };
        symbols.push(Symbol {
            name: name.into_owned(),
            value: symbol.st_value(Le),
            size: symbol.st_size(Le),
            kind,
            binding,
            file: source.clone().filter(|_| binding == Binding::Local),
        });
    }
    Ok(symbols)
}

/// The C string at the start of `bytes`.
pub(crate) fn terminated(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}
