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
