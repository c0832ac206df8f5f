//! Coverage, as lcov and in the gate.

use crate::support::Scratch;

const SOURCE: &str = "volatile char input, output;
void never(void) {
    output = 1;
}
int main(void) {
    for (char i = 0; i < 5; i++) {
        if (input)
            never();
        output = i;
    }
    return 0;
}";

#[test]
fn it_has_the_code_that_never_ran_and_genhtml_reads_it() {
    let scratch = Scratch::new();
    for debug in ["-g", "-gdwarf-2"] {
        let elf = scratch.build_text("covered.c", SOURCE, &["-O0", debug]);
        scratch.avrprof(&["profile", &elf, "-o", "run.info"]).expect(0);
        let info = scratch.read("run.info");
        let records = Vec::from_iter(info.lines());
        for record in [
            "FNDA:0,never",
            "FNDA:1,main",
            "DA:3,0",
            "DA:7,5",
            "DA:8,0",
            "DA:9,5",
            "BRF:4",
            "BRH:3",
        ] {
            assert!(records.contains(&record), "{debug}: no {record} in {info}");
        }
        assert_eq!(info.matches("SF:").count(), 1, "{info}");
        let said = scratch.tool("genhtml", &["--branch-coverage", "-o", "pages", "run.info"]);
        assert!(
            said.contains("(3 of 4 branches)") && said.contains("(1 of 2 functions)"),
            "{said}"
        );

        scratch.avrprof(&["profile", &elf, "-o", "run.json"]).expect(0);
        let saved = scratch.avrprof(&["report", "run.json", "--format", "lcov"]).expect(0).stdout;
        assert!(
            saved.lines().skip(2).eq(info.lines().skip(2)) && saved.contains("SF:covered.c"),
            "{saved}"
        );
    }
}

#[test]
fn without_a_line_table_there_is_none() {
    let scratch = Scratch::new();
    let elf = scratch.build_text("covered.c", SOURCE, &[]);
    scratch
        .avrprof(&["profile", &elf, "--format", "lcov"])
        .refuses("no lines of source")
        .says("`-g`");
    scratch.write(
        "avrprof.toml",
        "[[case]]\nname = 'it'\nfile = 'covered.elf'\nmin_line_coverage = 1",
    );
    scratch.avrprof(&["gate", "--update"]).refuses("no lines of source");
}

#[test]
fn the_gate_has_floors_for_it() {
    let scratch = Scratch::new();
    scratch.build_text("covered.c", SOURCE, &["-O0", "-g"]);
    for (floor, status) in [("75", 0), ("'76%'", 1)] {
        scratch.write(
            "avrprof.toml",
            format!("[[case]]\nname = 'it'\nfile = 'covered.elf'\nmin_branch_coverage = {floor}"),
        );
        scratch.avrprof(&["gate", "--update"]).expect(status);
    }
    scratch
        .avrprof(&["gate"])
        .expect(1)
        .prints("branch_coverage came to 75, below the floor of 76");
}
