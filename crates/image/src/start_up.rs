//! Builds for a part that the user's avr-gcc lacks, as a member of its family.
//!
//! The compiler then has the instructions and the libraries. What it lacks is the start-up file and
//! the places of the memories, which come from the table of parts, and the part's header.

use std::fmt::Write;

use avrprof_isa::{Features, port};
use avrprof_parts::Part;

use crate::elf::PART_NOTE;
use crate::memories::RAM;

/// The family whose linker script leaves constants in flash, at an offset that differs by part.
const MAPS_CONSTANTS: u8 = 103;

/// What takes the place of `-mmcu=PART`.
pub fn options(part: &Part) -> Vec<String> {
    let ram_start = RAM.start + u32::from(part.ram_start);
    let mut options = vec![
        format!("-mmcu={}", part.family_name()),
        format!("-D__AVR_{}__", part.title),
        format!("-D__AVR_DEVICE_NAME__={}", part.name),
        format!("-Wl,-Tdata={ram_start:#x},--defsym=__DATA_REGION_ORIGIN__={ram_start:#x}"),
    ];
    if let Some(window) = part.mapped_flash.as_ref().filter(|_| part.family == MAPS_CONSTANTS) {
        options.push(format!("-Wl,--defsym=__RODATA_PM_OFFSET__={:#x}", window.start()));
        options
            .extend((!part.features.contains(Features::JMP)).then(|| "-mshort-calls".to_owned()));
    }
    options.extend(part.features.contains(Features::RMW).then(|| "-mrmw".to_owned()));
    options
}

/// The start-up file. As with avr-libc's, libgcc adds the code for `.data`, `.bss` and constructors.
pub fn source(part: &Part) -> String {
    let has_jmp = part.features.contains(Features::JMP);
    let (jump, call) = if has_jmp { ("jmp", "call") } else { ("rjmp", "rcall") };
    let mut vectors = String::new();
    for number in 1..part.vectors.len() {
        let name = format!("__vector_{number}");
        _ = writeln!(vectors, ".weak {name}\n.set {name}, __bad_interrupt\n{jump} {name}");
    }
    let Part { name, flash_bytes, ram_start, ram_bytes, eeprom_bytes, .. } = part;
    let (zero, ram_end) = (part.core.convention().zero, part.ram_end());
    let [sreg, spl, sph] = [port::SREG, port::SPL, port::SPH];
    format!(
        r#".section .vectors, "ax", @progbits
.global __vectors
__vectors:
{jump} __init
{vectors}
.section .init0, "ax", @progbits
.weak __init, __stack, __heap_end
.set __stack, {ram_end}
.set __heap_end, 0
__init:
.section .init2, "ax", @progbits
clr {zero}
out {sreg}, {zero}
ldi r28, lo8(__stack)
ldi r29, hi8(__stack)
out {spl}, r28
out {sph}, r29
.section .init9, "ax", @progbits
{call} main
{jump} exit
.text
.global __bad_interrupt
__bad_interrupt:
{jump} __vectors
.section {PART_NOTE}, "", @note
.long 4, 2f - 1f, 1
.asciz "AVR"
1: .long 0, {flash_bytes}, {ram_start}, {ram_bytes}, 0, {eeprom_bytes}, 8, 1
.asciz "", "{name}"
2: .balign 4
"#
    )
}
