//! The benchmark's programs, as a test of whole runs on each engine.

use crate::support::Scratch;
use crate::support::workloads::{FOUR, build};

#[test]
fn each_prints_its_checksum_and_has_one_report_on_every_engine() {
    let scratch = Scratch::new();
    for (workload, checksum) in FOUR {
        let elf = build(&scratch, workload, "atmega128", &[]);
        let [auto, interpreter, jit] = ["auto", "interpreter", "jit"].map(|engine| {
            let arguments = ["profile", &elf, "--format", "json", "--engine", engine];
            let outcome = scratch.avrprof(&arguments).expect(0);
            assert_eq!(outcome.stderr.trim(), checksum, "{workload} on {engine}");
            outcome.stdout
        });
        assert!(auto == interpreter && auto == jit, "the reports of {workload} differ");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn without_executable_memory_the_interpreter_takes_over() {
    let scratch = Scratch::new();
    let source = crate::support::workloads::path("tests/programs/no_exec.c");
    scratch.tool("cc", &["-Wall", "-Wextra", "-Werror", &source, "-o", "no_exec"]);
    let elf = build(&scratch, "branchy", "atmega128", &["-DROUNDS=10"]);
    let profile = ["profile", &elf, "--format", "json"];
    let expected = scratch.avrprof(&profile).expect(0).stdout;
    for engine in ["auto", "jit"] {
        let arguments = [&[env!("CARGO_BIN_EXE_avrprof")], &profile[..], &["--engine", engine]];
        assert!(
            scratch.tool(scratch.path("no_exec").to_str().unwrap(), &arguments.concat())
                == expected
        );
    }
}
