//! Every opcode, against avr-objdump.

use std::process::Command;

use avrprof_isa::{Instruction, Op, Reg, decode, decode_with};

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
