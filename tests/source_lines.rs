//! Source lines and the annotated disassembly.

use avrprof_image::{Image, Lines};
use avrprof_isa::ByteAddress;
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;

use crate::support::{Scratch, project_path};

/// Builds squares.c from a copy in the scratch folder, as a user builds in a project.
pub fn build_squares(scratch: &Scratch, flags: &[&str]) -> String {
    let read = |name| std::fs::read_to_string(project_path("tests/programs/reports").join(name));
    scratch.write("squares.h", read("squares.h").unwrap());
    scratch.build_text("squares.c", &read("squares.c").unwrap(), flags)
}

fn addresses(report: &Value) -> impl Iterator<Item = &Value> {
    report["addresses"].as_array().unwrap().iter()
}

/// As `file:line`.
fn place(report: &Value, address: &Value) -> Option<String> {
    let file = &report["sources"][address["source"]["file"].as_u64()? as usize];
    Some(format!("{}:{}", file["path"].as_str()?, address["source"]["line"]))
}

/// The source of the one `MUL` that ran, and its place.
fn multiplication(report: &Value) -> (&Value, Option<String>) {
    let is_mul = |address: &&Value| address["words"][0].as_u64().unwrap() & 0xfc00 == 0x9c00;
    let mul = addresses(report).find(is_mul).unwrap();
    (&mul["source"], place(report, mul))
}

#[test]
fn every_line_is_the_one_that_addr2line_gives() {
    for debug in ["-g", "-gdwarf-2", "-gdwarf-4"] {
        let scratch = Scratch::new();
        let elf = build_squares(&scratch, &[debug]);
        let report =
            scratch.profile(&elf, &["--function", "sum_of_squares", "--function", "descend"]);
        let asked: Vec<String> = addresses(&report)
            .map(|at| format!("{:#x}", at["address"].as_u64().unwrap()))
            .collect();
        let arguments = ["-s", "-e", &elf].into_iter().chain(asked.iter().map(String::as_str));
        let theirs = scratch.tool("avr-addr2line", &arguments.collect::<Vec<_>>());
        let theirs: Vec<_> = theirs.lines().map(|line| line.split(' ').next().unwrap()).collect();
        let ours: Vec<_> = addresses(&report).map(|at| place(&report, at).unwrap()).collect();
        assert!(ours.len() > 20);
        assert_eq!(ours, theirs, "with {debug}");
    }
}

#[test]
fn dwarf_names_inlined_functions() {
    for flags in [&["-gdwarf-2"][..], &["-gdwarf-4", "-flto"]] {
        let scratch = Scratch::new();
        let report = scratch.profile(&build_squares(&scratch, flags), &[]);
        let (source, place) = multiplication(&report);
        assert_eq!(place.as_deref(), Some("squares.h:5"), "with {flags:?}");
        assert_eq!(source["inlined"], serde_json::json!(["square"]), "with {flags:?}");
    }
}

#[test]
fn clangs_dwarf_is_read() {
    for version in ["-gdwarf-4", "-gdwarf-5"] {
        let scratch = Scratch::new();
        build_squares(&scratch, &[]);
        scratch
            .tool("clang", &["--target=avr", "-mmcu=atmega128", "-Os", version, "-c", "squares.c"]);
        scratch.tool("avr-gcc", &["-mmcu=atmega128", "squares.o", "-o", "clang.elf"]);
        let report = scratch.profile("clang.elf", &[]);
        let (source, place) = multiplication(&report);
        assert_eq!(place.as_deref(), Some("squares.h:5"), "with {version}");
        assert_eq!(source["inlined"][0], "square", "with {version}");
    }
}

#[test]
fn discarded_code_lends_its_lines_to_nothing() {
    for debug in ["-g", "-gdwarf-2"] {
        let scratch = Scratch::new();
        let elf = build_squares(&scratch, &[debug, "-ffunction-sections", "-Wl,--gc-sections"]);
        let report = scratch.profile(&elf, &[]);
        let of_unused: Vec<_> = (6..=11).map(|line| Some(format!("squares.c:{line}"))).collect();
        for address in addresses(&report) {
            assert!(!of_unused.contains(&place(&report, address)), "{address} with {debug}");
            let inlines = address["function"] == "sum_of_squares";
            assert!(inlines || address["source"]["inlined"].is_null(), "{address} with {debug}");
        }
        assert_eq!(multiplication(&report).1.as_deref(), Some("squares.h:5"));
    }
}

#[test]
fn assembly_has_lines_and_the_library_after_it_does_not_borrow_them() {
    for debug in ["-Wa,--gstabs", "-Wa,--gdwarf-2"] {
        let scratch = Scratch::new();
        let source = ".global main\nmain:\n  mul r1, r1\n  clr r24\n  clr r25\n  ret";
        let elf = scratch.build_text("kernel.s", source, &[debug]);
        let report = scratch.profile(&elf, &[]);
        let places = addresses(&report).filter_map(|address| place(&report, address));
        let places: Vec<_> = places.filter(|place| place.starts_with("kernel")).collect();
        assert_eq!(
            places,
            ["kernel.s:3", "kernel.s:4", "kernel.s:5", "kernel.s:6"],
            "with {debug}"
        );
    }
}

#[test]
fn a_report_holds_no_absolute_path_and_no_text_of_a_file_that_is_not_source() {
    let scratch = Scratch::new();
    scratch.write("private.key", "hunter2\n");
    let source = "#line 1 \"private.key\"\nint main(void) { return 0; }";
    for elf in [
        scratch.build("reports/squares.c", &["-gdwarf-2"]),
        scratch.build_text("sly.c", source, &["-gdwarf-2"]),
    ] {
        let report = scratch.profile(&elf, &[]);
        let files = report["sources"].as_array().unwrap();
        assert!(!files.is_empty() && !report.to_string().contains("hunter2"));
        assert!(files.iter().all(|file| !file["path"].as_str().unwrap().starts_with('/')));
    }
}

#[test]
fn the_listing_has_counts_loops_branches_and_source() {
    let scratch = Scratch::new();
    let elf = build_squares(&scratch, &["-gdwarf-2"]);
    let run = scratch.avrprof(&["profile", &elf, "--function", "sum_of_squares", "--annotate"]);
    let listing = run.expect(0).stdout;
    let row = |text: &str| {
        let found = listing.lines().rfind(|line| line.contains(text));
        found.unwrap_or_else(|| panic!("no `{text}` in {listing}"))
    };
    // 1 + 2 + ... + 8 turns from main, and 8 from descend, at two cycles each.
    let multiply: Vec<&str> = row("mul    r").split_whitespace().collect();
    assert_eq!(multiply[..2], ["44", "88"]);
    assert!(multiply.contains(&"│"));
    assert!(row("inlined square").contains("return (uint16_t)x * x;"));
    assert!(row("brcc").contains("taken 9 ("));
}

#[test]
fn damaged_debugging_information_loses_lines_and_nothing_else() {
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let rounds = std::env::var("PROPTEST_CASES").map_or(600, |cases| cases.parse().unwrap());
    let dwarf = [".debug_line", ".debug_info", ".debug_abbrev"];
    for (debug, sections) in [("-g", &[".stab", ".stabstr"][..]), ("-gdwarf-4", &dwarf)] {
        let scratch = Scratch::new();
        let path = scratch.path(&build_squares(&scratch, &[debug]));
        let (file, whole) = (std::fs::read(&path).unwrap(), Image::load(&path).unwrap());
        let sections = sections.iter().map(|name| {
            let section = whole.section(name).unwrap();
            let start = file.windows(section.len()).position(|bytes| bytes == section).unwrap();
            start..start + section.len()
        });
        let mut counts = std::collections::BTreeSet::new();
        for section in sections.collect::<Vec<_>>().into_iter().cycle().take(rounds) {
            let mut damaged = file.clone();
            for _ in 0..rng.random_range(1..40) {
                let byte = [0, 0xff, rng.random()][rng.random_range(0..3)];
                damaged[rng.random_range(section.clone())] = byte;
            }
            let image = Image::parse(&path, damaged).unwrap();
            let lines = Lines::read(&image);
            let addresses = (0..image.flash_bytes()).step_by(2).map(ByteAddress);
            counts.insert(addresses.filter_map(|address| lines.at(address)).count());
        }
        assert!(counts.len() > 3, "the damage never reached the lines of {debug}");
    }
}
