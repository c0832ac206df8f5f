use avrprof_image::limits;
use avrprof_isa::DataAddress;

use crate::{assert_refused, parse};

const HEADER_BYTES: u32 = 52;
const SEGMENT_BYTES: u32 = 32;
/// `RCALL .+2; RJMP .-2; RET`
const CODE: [u8; 6] = [0x01, 0xd0, 0xff, 0xcf, 0x08, 0x95];

struct Segment<'a> {
    virtual_address: u32,
    physical_address: u32,
    bytes: &'a [u8],
    memory_bytes: u32,
}

fn at(address: u32, bytes: &[u8]) -> Segment<'_> {
    let memory_bytes = bytes.len() as u32;
    Segment { virtual_address: address, physical_address: address, bytes, memory_bytes }
}

/// An executable for `avr51`, with `symbols` global functions at 0 that are all called `name`.
fn elf(segments: &[Segment<'_>], symbols: usize, name: &str) -> Vec<u8> {
    let words =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let halves = |low: u32, high: u32| low | high << 16;
    let count = segments.len() as u32;
    let mut offset = HEADER_BYTES + count * SEGMENT_BYTES + 3 * 40;

    let mut file = b"\x7fELF\x01\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    file.extend(words(&[halves(2, 83), 1, 0, HEADER_BYTES, offset - 3 * 40, 0x80 | 51]));
    file.extend(words(&[halves(HEADER_BYTES, SEGMENT_BYTES), halves(count, 40), halves(3, 2)]));
    for &Segment { virtual_address, physical_address, bytes, memory_bytes } in segments {
        let size = bytes.len() as u32;
        file.extend(words(&[
            1,
            offset,
            virtual_address,
            physical_address,
            size,
            memory_bytes,
            5,
            1,
        ]));
        offset += size;
    }
    let table = words(&[1, 0, 0, halves(0x12, 1)]).repeat(symbols);
    let (table_bytes, strings) = (table.len() as u32, format!("\0{name}\0"));
    file.extend(words(&[0; 10]));
    file.extend(words(&[0, 2, 0, 0, offset, table_bytes, 2, 0, 1, 16]));
    file.extend(words(&[0, 3, 0, 0, offset + table_bytes, strings.len() as u32, 0, 0, 1, 0]));
    file.extend(segments.iter().flat_map(|segment| segment.bytes));
    [file, table, strings.into()].concat()
}

pub fn sample() -> Vec<u8> {
    let data = Segment { physical_address: 6, ..at(0x80_0100, &[1, 2]) };
    let bss = Segment { memory_bytes: 0x20, ..at(0x80_0102, &[]) };
    let fixed = Segment { memory_bytes: 4, ..at(0x80_1000, &[]) };
    let others = [at(0x81_0000, &[7]), at(0x82_0000, &[8, 9]), at(0x83_0000, &[0xfc])];
    let segments: Vec<_> = [at(0, &CODE), data, bss, fixed].into_iter().chain(others).collect();
    elf(&segments, 1, "_ZN4Ring4pushEh")
}

#[test]
fn segments_load_at_their_physical_addresses() {
    let image = parse(sample()).unwrap();
    assert_eq!(image.flash(), [&CODE[..], &[1, 2]].concat());
    assert_eq!((image.eeprom(), image.fuses()), (&[7][..], &[8, 9][..]));
    assert_eq!(image.static_data_end(), Some(DataAddress(0x122)));
    assert_eq!(image.static_data().count(), 2);
    assert_eq!((image.family(), image.part_name()), (Some(51), None));
    assert_eq!(image.functions()[0].name, "Ring::push(unsigned char)");
}

#[test]
fn every_truncation_is_refused() {
    let file = sample();
    assert_refused([], "is empty");
    for length in 1..file.len() {
        assert_refused(&file[..length], "truncated");
    }
}

#[test]
fn other_files_are_refused_by_name() {
    let patched = |offset: usize, value: u8| {
        let mut file = sample();
        file[offset] = value;
        file
    };
    assert_refused(patched(18, 62), "for x86-64, not for AVR");
    assert_refused(patched(18, 200), "for machine 200, not for AVR");
    assert_refused(patched(16, 1), "has not been linked");
    assert_refused("int main(void) {}", "neither an ELF file nor an Intel HEX file");
    assert_refused(elf(&[at(0x81_0000, &[1])], 0, ""), "puts nothing in flash");
    assert_refused(elf(&[at(0, &CODE), at(4, &CODE)], 0, ""), "two things at address 0x4");
}

#[test]
fn input_past_a_limit_is_refused() {
    let code = [at(0, &CODE)];
    let long = "x".repeat(2 * limits::NAME_BYTES);
    assert_refused(elf(&code, limits::SYMBOLS + 1, "f"), "too many symbols");
    assert_refused(elf(&code, limits::ALL_NAMES_BYTES / limits::NAME_BYTES + 1, &long), "too many");
    assert_refused(elf(&[at(limits::FLASH_BYTES as u32 - 2, &CODE)], 0, ""), "flash contents pass");
    assert_refused(elf(&[at(0, &CODE), at(0x81_fffe, &CODE)], 0, ""), "EEPROM contents pass");
}
