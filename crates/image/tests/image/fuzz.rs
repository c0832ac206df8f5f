//! Seeded fuzzing. `PROPTEST_CASES` makes it longer, and `PROPTEST_RNG_SEED` different.

use std::collections::HashSet;

use avrprof_image::{Binding, Functions, Image, Symbol, SymbolKind};
use avrprof_isa::ByteAddress;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::{elf, hex, parse};

/// The function table's promises, which hold whatever the file.
fn assert_covers(functions: &Functions, flash: &[u8]) {
    let mut names = HashSet::new();
    let mut covered = 0;
    for function in functions.iter() {
        assert!(function.start.0 == covered && function.start < function.end, "{function:?}");
        assert!(function.start.0 % 2 == 0 && names.insert(&function.name), "{function:?}");
        covered = function.end.0;
    }
    assert_eq!(covered as usize, flash.len());
}

fn assert_sound(image: &Image) {
    assert_covers(image.functions(), image.flash());
    assert!(image.static_data().all(|run| run.start <= run.end));
    _ = (image.part_name(), image.find("f").map_err(|error| error.help()));
}

fn symbol() -> impl Strategy<Value = Symbol> {
    use SymbolKind::{Constant, Function, Label, Object};
    let markers = ["__ctors_end", "__trampolines_start", "__trampolines_end", "main"];
    let name = prop_oneof![
        select(markers.to_vec()).prop_map(String::from),
        "f(@0x000[024])?|sub_0x000[024]|_ZN?[0-9a-zA-Z_]{0,20}|_R[0-9a-zA-Z_]{0,20}",
    ];
    let number = || prop_oneof![8 => 0..120u32, 1 => any::<u32>(), 1 => Just(u32::MAX)];
    let kind = select(vec![Function, Object, Label, Constant]);
    let binding = select(vec![Binding::Global, Binding::Weak, Binding::Local]);
    (name, number(), number(), kind, binding).prop_map(|(name, value, size, kind, binding)| {
        Symbol { name, value, size, kind, binding, file: None }
    })
}

/// Mostly short jumps, calls and returns, after a vector table of any length.
fn code() -> impl Strategy<Value = Vec<u8>> {
    let near =
        |opcode: u16| (-40..40i16).prop_map(move |distance| opcode | distance as u16 & 0xfff);
    let common = select(vec![0x9508, 0x940c, 0x940e, 0x1000, 0x0010]);
    let word = prop_oneof![any::<u16>(), near(0xc000), near(0xd000), common];
    (vec(0..60u16, 0..12), vec(word, 1..60)).prop_map(|(vectors, words)| {
        let table = vectors.into_iter().flat_map(|target| [0x940c, target]);
        table.chain(words).flat_map(u16::to_le_bytes).collect()
    })
}

/// A record with the right length and checksum, so that its contents get read.
fn record() -> impl Strategy<Value = String> {
    let data = prop_oneof![vec(any::<u8>(), 0..5), (0..4u8).prop_map(|high| vec![0, high])];
    (any::<[u8; 2]>(), prop_oneof![Just(0), 0..7u8], data).prop_map(|(address, kind, data)| {
        let mut bytes = [&[data.len() as u8], &address[..], &[kind], &data].concat();
        bytes.push(bytes.iter().fold(0u8, |sum, &byte| sum.wrapping_sub(byte)));
        bytes.iter().fold(String::from(":"), |line, byte| format!("{line}{byte:02X}")) + "\n"
    })
}

proptest! {
    #[test]
    fn any_code_and_symbols_give_a_sound_table(
        code in code(),
        symbols in vec(symbol(), 0..8),
        entries in vec(0..200u32, 0..3),
    ) {
        let image = Image::from_code("fuzz", &code, symbols).unwrap();
        assert_sound(&image);
        let entries = Vec::from_iter(entries.into_iter().map(ByteAddress));
        assert_sound(&image.with_entries(entries.clone()));
        assert_covers(&image.functions_after_run(entries, 0), image.flash());
    }

    #[test]
    fn damaged_files_load_or_are_refused(
        mut file in select(vec![elf::sample(), hex::SAMPLE.into()]),
        damage in vec((any::<Index>(), prop_oneof![any::<u8>(), Just(0), Just(0xff)]), 1..6),
    ) {
        for (index, byte) in damage {
            *index.get_mut(&mut file) = byte;
        }
        if let Ok(image) = parse(file) {
            assert_sound(&image);
        }
    }

    #[test]
    fn any_records_load_or_are_refused(records in vec(record(), 0..6)) {
        if let Ok(image) = parse(records.concat() + ":00000001FF") {
            assert_sound(&image);
        }
    }
}
