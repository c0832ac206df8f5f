//! Every opcode against avr-objdump, and effects against the instruction set manual.

use std::process::Command;

use avrprof_isa::semantics::{Cell, Cells, DesOperands, Effects, SideEffects, des_round};
use avrprof_isa::{Core, CpuVersion, Features, Flow, Instruction, Op, Reg, decode, decode_with};

const ATMEGA: Core = Core::with_multiplier(CpuVersion::AvrePlus);
/// One word long itself, so that the listing stays in step, and with bits in both bytes.
const SECOND_WORD: u16 = 0x015a;

/// What avr-objdump prints for each opcode in a `family`, without its comment.
fn objdump(family: u8) -> Vec<String> {
    let words = (0..=u16::MAX).flat_map(|word| [word, SECOND_WORD]);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, words.flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let output = Command::new("avr-objdump")
        .args(["-D", "-z", "-b", "binary", "-m", &format!("avr:{family}")])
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
    for family in [2, 25, 35, 4, 5, 51, 6, 100, 102, 103, 104, 105, 106, 107] {
        let expected = objdump(family);
        assert_eq!(expected.len(), 0x10000);
        let own = if family == 100 { Features::REDUCED } else { Features::empty() };
        for (word, expected) in (0..=u16::MAX).zip(expected) {
            let mut ours = decode_with(word, SECOND_WORD, Features::USUAL | own);
            // binutils 2.26 drops bit 7 of a short address, which the next test sees to.
            if let Some(short) = ours.as_mut().filter(|it| it.op.spec().needs == Features::REDUCED)
            {
                short.k &= if expected.contains(&format!("{:#x}", short.k)) { 0xff } else { 0x7f };
            }
            let ours = ours.map_or_else(|| format!(".word {word:#06x}"), |known| known.to_string());
            assert_eq!(ours, expected, "{word:#06x} in family {family}");
        }
    }
}

#[test]
fn the_short_lds_and_sts_have_the_addresses_that_the_assembler_gives_them() {
    let folder = tempfile::tempdir().unwrap();
    let lines =
        (0x40..0xc0).flat_map(|at| [format!("lds r21, {at:#x}"), format!("sts {at:#x}, r30")]);
    let lines: Vec<_> = lines.collect();
    std::fs::write(folder.path().join("a.s"), lines.join("\n") + "\n").unwrap();
    for command in
        ["avr-gcc -mmcu=attiny40 -nostdlib a.s -o a.elf", "avr-objcopy -O binary a.elf a.bin"]
    {
        let (program, arguments) = command.split_once(' ').unwrap();
        let status = Command::new(program).args(arguments.split(' ')).current_dir(&folder).status();
        assert!(status.unwrap().success());
    }
    let code = std::fs::read(folder.path().join("a.bin")).unwrap();
    let words = code.as_chunks().0.iter().map(|&bytes| u16::from_le_bytes(bytes));
    let ours = words.map(|word| decode_with(word, 0, Features::REDUCED).unwrap().to_string());
    assert_eq!(Vec::from_iter(ours), lines);
}

#[test]
fn sixteen_rounds_of_des_are_the_cipher() {
    use des::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
    let (mut key, mut plain) = (0x1334_5779_9bbc_dff1_u64, 0x0123_4567_89ab_cdef_u64);
    for decrypts in [0, 1].repeat(200) {
        let (cipher, mut block) =
            (des::Des::new(&key.to_be_bytes().into()), plain.to_be_bytes().into());
        if decrypts == 0 {
            cipher.encrypt_block(&mut block)
        } else {
            cipher.decrypt_block(&mut block)
        }
        let expected = u64::from_be_bytes(block.into());
        let registers = |value: u64| value.to_le_bytes().map(u32::from);
        let round =
            |block, round| des_round(DesOperands { block, key: registers(key), decrypts, round });
        assert_eq!((0..16).fold(registers(plain), round), registers(expected), "{key:x} {plain:x}");
        (key, plain) = (expected.rotate_left(7) ^ plain, expected);
    }
}

#[test]
fn encoding_gives_back_the_words() {
    for word in 0..=u16::MAX {
        let cores = [Features::USUAL, Features::REDUCED];
        for instruction in cores.iter().filter_map(|it| decode_with(word, !word, it.recognized())) {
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
    let text = |word| decode_with(word, 0, Features::USUAL.recognized()).unwrap().to_string();
    assert_eq!(text(0x0040 + 8 * (18 - 16) + (23 - 16)), "umac r18, r23");
    assert_eq!(text(0x0080 + 29), "shacr r29");
}

#[test]
fn only_nop_does_nothing() {
    let does_nothing = |&&op: &&Op| {
        let instruction = Instruction::new(op);
        let Effects { writes, side_effects, .. } = Effects::of(&ATMEGA, &instruction);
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
    let core = Core { rampz_mask: 1, ..ATMEGA };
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
