//! Source lines and the annotated disassembly.

use avrprof_image::{Build, Image};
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

/// The line and the inlined functions of each instruction, by its function and its offset there.
fn lines_by_function(scratch: &Scratch, elf: &str, names: &[&str]) -> Vec<String> {
    let image = Image::load(&scratch.path(elf)).unwrap();
    let mut lines = Vec::new();
    for name in names {
        let function = image.functions().named(name).unwrap();
        for offset in (0..function.code_bytes).step_by(2) {
            let line = image.line_at(ByteAddress(function.start.0 + offset));
            let line = line.map(|line| (&line.file.relative, line.number, line.inlined));
            lines.push(format!("{name}+{offset}: {line:?}"));
        }
    }
    lines
}

/// Writes `NAME.S`, which takes `bytes` of flash and has no lines.
fn write_padding(scratch: &Scratch, name: &str, bytes: u32) {
    scratch.write(&format!("{name}.S"), format!(".global {name}\n{name}: .space {bytes}\n"));
}

fn clang(scratch: &Scratch, source: &str, flags: &[&str]) {
    scratch.tool(
        "clang",
        &[&["--target=avr", "-mmcu=atmega2560", "-Os", "-c", source], flags].concat(),
    );
}

fn link(scratch: &Scratch, files: &[&str]) {
    scratch.tool("avr-gcc", &[&["-mmcu=atmega2560", "-o", "linked.elf"], files].concat());
}

#[test]
fn code_has_the_same_lines_wherever_two_byte_addresses_put_it() {
    let scratch = Scratch::new();
    build_squares(&scratch, &[]);
    let collected = ["-ffunction-sections", "-Wl,--gc-sections,-u,pad"];
    for flags in [
        &["-gdwarf-4"][..],
        &["-gdwarf-5"],
        &["-gline-tables-only"],
        &["-gdwarf-4", collected[0]],
        &["-gdwarf-5", collected[0]],
    ] {
        clang(&scratch, "squares.c", flags);
        let lines = |padding: u32| {
            write_padding(&scratch, "pad", padding);
            link(&scratch, &["pad.S", "squares.o", collected[1]]);
            let pad = lines_by_function(&scratch, "linked.elf", &["__vectors", "pad"]);
            assert_eq!(pad.iter().find(|line| !line.ends_with("None")), None, "{flags:?}");
            lines_by_function(&scratch, "linked.elf", &["sum_of_squares", "descend", "main"])
        };
        let expected = lines(2);
        assert!(expected.iter().any(|line| line.contains(r#"("squares.h", 5, ["square"])"#)));
        // The boundary falls at the function's start, then in its inlined call, then before it.
        let at_boundary = 0x10002 - scratch.address_of("linked.elf", "sum_of_squares");
        for padding in [at_boundary, at_boundary - 0x1a, at_boundary + 2, 70_000, 140_000] {
            assert_eq!(lines(padding), expected, "{flags:?} after {padding} bytes");
        }
    }
}

#[test]
fn functions_exactly_64_kib_apart_keep_their_own_lines() {
    let scratch = Scratch::new();
    for name in ["a", "b"] {
        let source = "static __attribute__((noinline)) int step(int x) { return x + 3; }";
        scratch.write(
            &format!("{name}.c"),
            format!("{source}\nint {name}(int x) {{ return step(x) ^ 5; }}\n"),
        );
        clang(&scratch, &format!("{name}.c"), &["-g"]);
    }
    scratch.write("main.c", "int main(void) { return 0; }");
    link(&scratch, &["a.o", "b.o", "main.c"]);
    let [a, b] = ["a", "b"].map(|name| scratch.address_of("linked.elf", name));
    write_padding(&scratch, "pad", 0x10000 - (b - a));
    link(&scratch, &["a.o", "pad.S", "b.o", "main.c"]);
    assert_eq!(scratch.address_of("linked.elf", "b"), a + 0x10000);
    for (name, place) in
        [("a", "a.c\", 2"), ("b", "b.c\", 2"), ("step@a.c", "a.c\", 1"), ("step@b.c", "b.c\", 1")]
    {
        let lines = lines_by_function(&scratch, "linked.elf", &[name]);
        // clang gives some instructions no line.
        let is_own = |line: &String| line.contains(place) || line.ends_with("None");
        assert!(lines[0].contains(place) && lines.iter().all(is_own), "{lines:?}");
    }
}

#[test]
fn compressed_dwarf_is_read() {
    let scratch = Scratch::new();
    let elf = build_squares(&scratch, &["-gdwarf-2"]);
    let expected = lines_by_function(&scratch, &elf, &["sum_of_squares"]);
    assert!(expected.iter().any(|line| line.contains(r#"("squares.h", 5, ["square"])"#)));
    for style in ["zlib-gnu", "zlib-gabi"] {
        scratch
            .tool("avr-objcopy", &[&format!("--compress-debug-sections={style}"), &elf, "gz.elf"]);
        let size = |name| scratch.path(name).metadata().unwrap().len();
        assert!(size("gz.elf") < size(&elf));
        assert_eq!(lines_by_function(&scratch, "gz.elf", &["sum_of_squares"]), expected, "{style}");
    }
}

/// Each function in these files is named `rN_...`, and the compiler checks that it returns N bytes.
#[test]
fn the_size_of_a_result_is_the_one_that_the_compiler_gives_it() {
    let scratch = Scratch::new();
    let source = |name| project_path("tests/programs/reports").join(name).display().to_string();
    let (c, cpp) = (source("results.c"), source("results.cpp"));
    scratch.write("first.c", "#include <stdint.h>\nuint32_t first(void) { return 1; }\n");
    scratch.write(
        "hand.S",
        ".global hand\n.func hand\n.type hand, @function\nhand: ret\n.size hand, 2\n.endfunc\n",
    );
    let sizes = |arguments: &[&str], is_known: bool| {
        // With `first.c` before them, the linker drops their STABS for `stdint.h`.
        link(&scratch, &[&["-Os", "-fno-ipa-icf", "first.c", "hand.S"], arguments].concat());
        let image = Image::load(&scratch.path("linked.elf")).unwrap();
        assert_eq!(image.result_type(image.find("hand").unwrap()), None, "{arguments:?}");
        let mut count = 0;
        for function in image.functions().iter() {
            let name = function.name.rsplit("::").next().unwrap();
            let size = name.strip_prefix('r').and_then(|rest| rest.split('_').next()?.parse().ok());
            if size.is_some() {
                let found = image.result_type(function.start).map(|it| it.bytes);
                assert_eq!(found, size.filter(|_| is_known), "{name} with {arguments:?}");
                count += 1;
            }
        }
        assert_eq!(count, 24, "{arguments:?}");
    };
    for debug in ["-g", "-gdwarf-2", "-gdwarf-4"] {
        sizes(&[debug, &c, &cpp], true);
    }
    sizes(&["-gdwarf-4", "-flto", &c, &cpp], true);
    sizes(&["-gdwarf-2", "-g1", &c, &cpp], false);
    sizes(&[&c, &cpp], false);
    write_padding(&scratch, "pad", 70_000);
    for (debug, is_known) in
        [("-gdwarf-4", true), ("-gdwarf-5", true), ("-gline-tables-only", false)]
    {
        clang(&scratch, &c, &[debug, "-o", "c.o"]);
        clang(&scratch, &cpp, &[debug, "-o", "cpp.o"]);
        sizes(&["pad.S", "c.o", "cpp.o"], is_known);
    }

    let built = Build::default().load(c.as_ref()).unwrap();
    assert_eq!(built.result_type(built.find("r4_typedef").unwrap()).map(|it| it.bytes), Some(4));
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
            let addresses = (0..image.flash_bytes()).step_by(2).map(ByteAddress);
            counts.insert(addresses.filter_map(|address| image.line_at(address)).count());
        }
        assert!(counts.len() > 3, "the damage never reached the lines of {debug}");
    }
}
