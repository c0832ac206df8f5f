use crate::{assert_refused, parse};

/// Four bytes at 0, two at 0x10, two at 0x10000 by segment, two at 0x20000 by linear address.
pub const SAMPLE: &str = "\
:0400000000C0FFCF6E
:02001000AABB89
:020000021000EC
:020000001122CB
:020000040002F8
:02000000334487
:0400000300000000F9
:00000001FF
";

#[test]
fn ranges_land_at_their_addresses() {
    let image = parse(SAMPLE).unwrap();
    let flash = image.flash();
    assert_eq!(flash[..6], [0x00, 0xc0, 0xff, 0xcf, 0xff, 0xff]);
    assert_eq!(flash[0x10..0x12], [0xaa, 0xbb]);
    assert_eq!(flash[0x10000..0x10002], [0x11, 0x22]);
    assert_eq!(flash[0x20000..], [0x33, 0x44]);
    assert_eq!(image.flash_bytes(), 10);
}

#[test]
fn files_load_as_people_have_them() {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{SAMPLE}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let variants: [Vec<u8>; 9] = [
        SAMPLE.to_lowercase().into(),
        SAMPLE.replace('\n', "\r\n").into(),
        SAMPLE.replace('\n', "\r").into(),
        format!("\n{}", SAMPLE.replace('\n', " \n\n\t")).into(),
        format!("\u{feff}; built by hand\n{SAMPLE}\x1a").into(),
        SAMPLE.trim_end().into(),
        SAMPLE
            .replacen(
                ":0400000000C0FFCF6E\n:02001000AABB89",
                ":02001000AABB89\n:0400000000C0FFCF6E",
                1,
            )
            .into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    let expected = parse(SAMPLE).unwrap();
    for (index, variant) in variants.into_iter().enumerate() {
        assert!(parse(variant).unwrap().flash() == expected.flash(), "variant {index}");
    }
}

#[test]
fn eeprom_comes_from_its_own_address_space() {
    let image = parse(":02000000FFCF30\n:02000004008179\n:010001002AD4\n:00000001FF").unwrap();
    assert_eq!(image.eeprom(), [0xff, 0x2a]);
}

#[test]
fn damage_is_reported_with_its_line() {
    for (good, bad, message) in [
        ("AABB89", "AABB88", "line 2: its checksum is 88, and should be 89"),
        ("AABB89", "AAB", "line 2: it has 11 digits, and should have 14"),
        ("AABB89", "AOBB89", "line 2: `O` is not a hexadecimal digit"),
        (":020000021000EC", "020000021000EC", "line 3: it does not start with a colon"),
        (":020000021000EC", ":020000091000E5", "line 3: no record has type 09"),
        (":020000021000EC", ":00000001FF", "line 4: it follows the end-of-file record"),
        (":020000021000EC", "", "two things at address 0x0"),
        (":00000001FF", "", "truncated or damaged: it has no end-of-file record"),
    ] {
        assert_refused(SAMPLE.replace(good, bad), message);
    }
    assert_refused(":00000001FF", "puts nothing in flash");
}
