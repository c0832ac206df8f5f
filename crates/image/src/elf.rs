//! Reads ELF files.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use avrprof_isa::DataAddress;
use object::elf::{self, FileHeader32, ProgramHeader32, SectionHeader32};
use object::read::elf::{ElfFile32, FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as Le, Object, ObjectSection};

use crate::memories::{Chunk, FLASH, Memories, RAM, merge};
use crate::symbol::within_limit;
use crate::{Binding, Cause, Symbol, SymbolKind, limits};

type Sections<'a> = SectionTable<'a, FileHeader32<Le>>;

pub(crate) const PART_NOTE: &str = ".note.gnu.avr.deviceinfo";

/// Runs of static data no further apart than this are padding, not free memory.
const DATA_ALIGNMENT: u32 = 32;
/// From here on, newer linker scripts put the constants that FLMAP maps.
const MAPPED_BY_FLMAP: u32 = 0xa0_0000;

/// What an ELF file says about its contents, and a HEX file does not.
#[derive(Clone, Debug, Default)]
pub(crate) struct Description {
    pub symbols: Vec<Symbol>,
    /// The parts of flash that may hold instructions, sorted and merged.
    pub code: Vec<Range<u32>>,
    /// The parts of RAM that static data takes, sorted and merged, in the toolchain's addresses.
    pub static_data: Vec<Range<u32>>,
    /// The constants that stay in flash, and that code reads through the data space.
    pub mapped: Vec<MappedConstants>,
    pub flags: Option<u32>,
}

/// A section such as `.rodata` on AVRxt and AVRrc, which is linked at its address in the data space.
#[derive(Clone, Debug)]
pub struct MappedConstants {
    pub data_start: DataAddress,
    /// Where it truly lies.
    pub flash: Range<u32>,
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
    let is_mapped = |segment: &&ProgramHeader32<Le>| {
        let (linked, loaded) = (segment.p_vaddr(Le), segment.p_paddr(Le));
        let is_outside_ram = linked <= u16::MAX.into() || linked >= MAPPED_BY_FLMAP;
        let is_code = segment.p_flags(Le).contains(elf::PF_X);
        linked != loaded && is_outside_ram && FLASH.contains(&loaded) && !is_code
    };
    let mapped: Vec<_> = loads().filter(is_mapped).collect();
    let in_flash =
        |segment: &ProgramHeader32<Le>| within(FLASH, segment.p_paddr(Le), segment.p_filesz(Le));
    // A symbol of mapped constants is given the address in flash of what it names.
    let shift = |section: &SectionHeader32<Le>| {
        let start = section.sh_addr(Le);
        let holds =
            |it: &&&ProgramHeader32<Le>| start.wrapping_sub(it.p_vaddr(Le)) < it.p_memsz(Le);
        let segment = mapped.iter().find(holds).filter(|_| !executable(section.sh_flags(Le)));
        segment.map_or(0, |it| it.p_vaddr(Le).wrapping_sub(it.p_paddr(Le)))
    };
    let constants = |&it: &&ProgramHeader32<Le>| MappedConstants {
        data_start: DataAddress(it.p_vaddr(Le) as u16),
        flash: in_flash(it),
    };
    let description = Description {
        symbols: symbols(&sections, &Vec::from_iter(sections.iter().map(shift)), file)?,
        mapped: mapped.iter().map(constants).collect(),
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

/// The part that stands for a family, when nothing names one. None does for the newer families,
/// whose parts differ in their cycles or in where their RAM lies.
pub fn part_of_family(family: Option<u8>) -> Option<&'static str> {
    match family {
        Some(5) => Some("atmega328p"),
        Some(6) => Some("atmega2560"),
        Some(100..=107) => None,
        _ => Some("atmega128"),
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

/// `shifts` has, for each section, what to take from the values of its symbols.
fn symbols(sections: &Sections<'_>, shifts: &[u32], file: &[u8]) -> Result<Vec<Symbol>, Cause> {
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
        let shift = shifts.get(usize::from(symbol.st_shndx(Le).0)).unwrap_or(&0);
        symbols.push(Symbol {
            name: name.into_owned(),
            value: symbol.st_value(Le).wrapping_sub(*shift),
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
