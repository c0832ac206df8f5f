use serde_json::json;

use super::{Program, assert_sums, include};
use crate::support::{Scratch, project_path};

#[track_caller]
fn assert_measured(scratch: &Scratch, elf: &str) {
    let outcome = scratch.avrprof(&["profile", elf, "--format", "json"]).expect(7);
    assert_eq!(outcome.stderr, "from flash\nfrom RAM\n");
    let region = |name, count, cycles| {
        json!({"name": name, "count": count, "total_cycles": count * cycles,
            "min_cycles": cycles, "max_cycles": cycles})
    };
    let expected = [region("outer", 1, 10), region("empty", 1, 0), region("100% step", 30, 100)];
    assert_eq!(outcome.json()["regions"], json!(expected));
    assert_sums(&outcome.json());
}

#[test]
fn markers_cost_nothing_however_the_firmware_is_built() {
    let scratch = Scratch::new();
    for flags in [
        &["-O0"][..],
        &["-std=c99", "-pedantic"],
        &["-DINTERRUPTS"],
        &["-O3", "-flto", "-mrelax", "-ffunction-sections", "-Wl,--gc-sections"],
    ] {
        let elf =
            scratch.build("devices/regions.c", &[&[&include(), "-DSTATUS=7"], flags].concat());
        assert_measured(&scratch, &elf);
    }
    scratch.tool("avr-objcopy", &["-O", "ihex", "regions.elf", "regions.hex"]);
    assert_measured(&scratch, "regions.hex");
    scratch.avrprof(&["profile", "regions.elf"]).prints("Regions").prints("100% step");

    let source = project_path("tests/programs/devices/regions.c");
    let common = ["-mmcu=atmega128", "-Os", "-DSTATUS=7", &include(), "-c", "-o", "regions.o"];
    for (compiler, flag) in [("avr-g++", "-xc++"), ("clang", "--target=avr")] {
        scratch.tool(compiler, &[&common[..], &[flag, source.to_str().unwrap()]].concat());
        scratch.tool("avr-gcc", &["-mmcu=atmega128", "regions.o", "-o", "other.elf"]);
        assert_measured(&scratch, "other.elf");
    }
}

#[test]
fn disabled_markers_leave_a_program_that_still_stops() {
    let scratch = Scratch::new();
    let elf = scratch.build("devices/regions.c", &[&include(), "-DSTATUS=7", "-DAVRPROF_DISABLE"]);
    let report = scratch.profile(&elf, &["--max-cycles", "1e6"]);
    assert_eq!((&report["stop"]["reason"], report.get("regions")), (&json!("halt"), None));
}

#[test]
fn recursion_counts_once_and_unpaired_markers_are_pointed_out() {
    let lines = r#"AVRPROF_BEGIN("a") $ nop $ AVRPROF_BEGIN("a") $ nop $ AVRPROF_END("a") $ nop
        AVRPROF_END("a") $ AVRPROF_END("early") $ AVRPROF_BEGIN("late")"#;
    let program = Program::new("atmega128", lines);
    assert_eq!(program.regions(&[]), [3, 0, 0]);
    program.run(&[]).says("`early` ends without having begun").says("ended inside region `late`");
}

#[test]
fn a_long_text_is_printed_whole_and_a_long_name_is_marked_as_cut() {
    let long = "x".repeat(5000);
    let lines =
        format!(r#"AVRPROF_BEGIN("{long}") $ AVRPROF_PRINT("{long}") $ AVRPROF_END("{long}")"#);
    let program = Program::new("atmega128", &lines);
    assert_eq!(program.run(&[]).stdout, long);
    let report = program.scratch.profile(&program.elf, &[]);
    assert_eq!(report["regions"][0]["name"], format!("{}…", &long[..2048]));
}

#[test]
fn a_region_can_be_gated() {
    let scratch = Scratch::new();
    let gate = |inside: u8, outside: u8, options: &[&str]| {
        let lines =
            format!(r#"AVRPROF_BEGIN("r") $ spend {inside} $ AVRPROF_END("r") $ spend {outside}"#);
        let program = Program::new("atmega128", &lines);
        std::fs::copy(program.scratch.path(&program.elf), scratch.path("gated.elf")).unwrap();
        scratch.avrprof(&[&["gate"], options].concat())
    };
    scratch.write("avrprof.toml", "[[case]]\nname = 'marked'\nfile = 'gated.elf'\nregion = 'r'\n");
    gate(10, 0, &["--update"]).expect(0);
    gate(10, 50, &["--exact"]).expect(0);
    gate(11, 0, &[]).expect(1).prints("marked");
}
