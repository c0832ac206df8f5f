//! Every opcode against avr-objdump, and effects against the instruction set manual.

use std::process::Command;

use avrprof_isa::semantics::{Cell, Cells, Effects, SideEffects};
use avrprof_isa::{Core, Flow, Instruction, Op, Reg, decode, decode_with};

/// One word long itself, so that the listing stays in step, and with bits in both bytes.
const SECOND_WORD: u16 = 0x015a;

/// What avr-objdump prints for each opcode, without its comment.
fn objdump() -> Vec<String> {
    let words = (0..=u16::MAX).flat_map(|word| [word, SECOND_WORD]);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, words.flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let output = Command::new("avr-objdump")
        .args(["-D", "-z", "-b", "binary", "-m", "avr:51"])
        .arg(file.path())
        .output()
        .expect("this test needs avr-objdump (Debian: binutils-avr)");
    let listing = String::from_utf8(output.stdout).unwrap();
    let text_at_opcode = |line: &str| {
        let (address, rest) = line.trim_start().split_once(":\t")?;
        let text = rest.split_once('\t')?.1.split(';').next()?;
        let is_opcode = u32::from_str_radix(address, 16).ok()? % 4 == 0;
        is_opcode.then(|| text.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    listing.lines().filter_map(text_at_opcode).collect()
}

#[test]
fn every_opcode_decodes_as_objdump_has_it() {
    let expected = objdump();
    assert_eq!(expected.len(), 0x10000);
    for (word, expected) in (0..=u16::MAX).zip(expected) {
        let ours = decode(word, SECOND_WORD);
        let ours = ours.map_or_else(|| format!(".word {word:#06x}"), |known| known.to_string());
        assert_eq!(ours, expected, "{word:#06x}");
    }
}

#[test]
fn encoding_gives_back_the_words() {
    for word in 0..=u16::MAX {
        if let Some(instruction) = decode_with(word, !word, |_| true) {
            let words = instruction.encode().unwrap();
            assert_eq!(*words, [word, !word][..instruction.words() as usize], "{instruction}");
        }
    }
}

#[test]
fn operands_out_of_range_do_not_encode() {
    let with = |op, d, k| Instruction { d: Reg::new(d), k, ..Instruction::new(op) };
    for instruction in [
        with(Op::Ldi, 15, 0),
        with(Op::Ldi, 16, 256),
        with(Op::Movw, 3, 0),
        with(Op::Adiw, 22, 1),
        with(Op::Adiw, 24, 64),
        with(Op::LddY, 0, -1),
        with(Op::Brbs, 0, 64),
        with(Op::Brbs, 0, -65),
        with(Op::Rjmp, 0, 2048),
    ] {
        assert!(instruction.encode().is_err(), "{instruction}");
    }
}

#[test]
fn the_multiply_accumulate_extension_has_its_reserved_opcodes() {
    let text = |word| decode_with(word, 0, |_| true).unwrap().to_string();
    assert_eq!(text(0x0040 + 8 * (18 - 16) + (23 - 16)), "umac r18, r23");
    assert_eq!(text(0x0080 + 29), "shacr r29");
}

#[test]
fn only_nop_does_nothing() {
    let does_nothing = |&&op: &&Op| {
        let instruction = Instruction::new(op);
        let Effects { writes, side_effects, .. } = Effects::of(&Core::AVRE, &instruction);
        writes.is_empty() && side_effects.is_empty() && instruction.flow() == Flow::Next
    };
    assert_eq!(Vec::from_iter(Op::ALL.iter().filter(does_nothing)), [&Op::Nop]);
}

#[test]
fn effects_are_those_of_the_manual() {
    let names = |cells: Cells| {
        let name = |cell| match cell {
            Cell::Register(register) => register.to_string(),
            Cell::Flag(flag) => format!("{flag:?}"),
            other => format!("{other:?}"),
        };
        Vec::from_iter(cells.iter().map(name)).join(" ")
    };
    let (none, sp) = (SideEffects::empty(), "StackPointer");
    let core = Core { rampz_mask: 1, ..Core::AVRE };
    for (word, text, reads, writes, side_effects) in [
        (0x1c23, "adc r2, r3", "r2 r3 C", "r2 C Z N V S H", none),
        (0x0423, "cpc r2, r3", "r2 r3 C Z", "C Z N V S H", none),
        (0x9423, "inc r2", "r2", "r2 Z N V S", none),
        (0x2411, "eor r1, r1", "", "r1 Z N V S", none),
        (0x9c23, "mul r2, r3", "r2 r3", "r0 r1 C Z", none),
        (0x9611, "adiw r26, 0x01", "r26 r27", "r26 r27 C Z N V S", none),
        (0xf820, "bld r2, 0", "r2 T", "r2", none),
        (0xb60f, "in r0, 0x3f", "C Z N V S H T I", "r0", none),
        (0x902d, "ld r2, X+", "r26 r27", "r2 r26 r27", SideEffects::LOADS),
        (0x8229, "std Y+1, r2", "r2 r28 r29", "", SideEffects::STORES),
        (0x902f, "pop r2", sp, "r2 StackPointer", SideEffects::LOADS),
        (0x95c8, "lpm", "r30 r31", "r0", SideEffects::LOADS_FLASH),
        (0x9027, "elpm r2, Z+", "r30 r31 Rampz", "r2 r30 r31 Rampz", SideEffects::LOADS_FLASH),
        (0xbe2d, "out 0x3d, r2", "r2 StackPointer", sp, SideEffects::SETS_SP),
        (0x9478, "sei", "", "I", SideEffects::SIGNALS),
    ] {
        let instruction = decode(word, 0).unwrap();
        let effects = Effects::of(&core, &instruction);
        assert_eq!(instruction.to_string(), text);
        assert_eq!([names(effects.reads), names(effects.writes)], [reads, writes], "{text}");
        assert_eq!(effects.side_effects, side_effects, "{text}");
    }
}
