//! What passes and what fails.

use serde_json::json;

use super::{BASELINE, CALL, PROGRAM, Project, WITHIN};
use crate::support::{function, project_path};

#[test]
fn one_added_nop_fails_and_is_named() {
    for config in [CALL, WITHIN, PROGRAM] {
        let project = Project::with_baseline(config);
        project.gate(&["--exact"]).expect(0).prints("1 unchanged");
        project.change(&["-DNOP"]).gate(&[]).expect(1).prints("cycles grew").prints("load");

        let report = project.gate(&["--format", "json"]).expect(1).says("load").json();
        let changes = &report["cases"][0]["changes"];
        assert_eq!(changes["functions"][0]["name"], "load");
        assert_eq!(function(changes, "load")["self_cycles"], json!({"old": 8, "new": 9}));
        let other = |side: &str| changes["mix"][side]["other"].as_u64().unwrap();
        assert_eq!(other("new"), other("old") + 1);
    }
}

#[test]
fn growth_in_code_that_never_runs_is_named_too() {
    let project = Project::with_baseline(&[CALL, PROGRAM].concat());
    project.change(&["-DIDLE_NOP"]).gate(&[]).expect(1).prints("code_bytes grew").prints("idle");
    project.gate(&["add2"]).expect(0);
}

#[test]
fn each_kind_of_case_has_the_figures_of_the_instruction_set() {
    for (keys, expected) in [("", [29, 2, 30]), ("body = true", [24, 2, 26])] {
        let project = Project::with_baseline(&format!("{CALL}{keys}{WITHIN}{keys}"));
        for (name, entry) in project.baseline()["cases"].as_object().unwrap() {
            let figures =
                ["cycles", "stack_bytes", "code_bytes"].map(|key| entry[key].as_u64().unwrap());
            assert_eq!(figures, expected, "{name} with `{keys}`");
            assert_eq!((&entry["mix"]["load"], &entry["mix"]["add"]), (&json!(4), &json!(2)));
        }
    }
}

#[test]
fn a_function_is_not_blamed_for_being_called_more() {
    Project::with_baseline(WITHIN).change(&["-DCALLED_TWICE"]).gate(&[]).expect(0);
}

#[test]
fn limits_allow_exactly_what_they_say() {
    // PUSH and POP add 4 cycles to 29, which is 13.8%.
    let project = Project::with_baseline(CALL);
    project.change(&["-DDEEPER"]);
    let rest = "stack_bytes = 1\ncode_bytes = 'any'";
    for (limits, status) in [
        (format!("cycles = 4\n{rest}"), 0),
        (format!("cycles = 3\n{rest}"), 1),
        (format!("cycles = '13.8%'\n{rest}"), 0),
        (format!("cycles = '13.7 %'\n{rest}"), 1),
        (format!("cycles = 4\n{rest}\nmix.load = 0\nmix.stack = 2"), 0),
        (format!("cycles = 4\n{rest}\nmix.stack = '100%'"), 1),
        ("cycles = 4\ncode_bytes = 4".into(), 1),
    ] {
        project.configure(&format!("[limits]\n{limits}{CALL}")).gate(&[]).expect(status);
    }
    project.configure(&format!("[limits]\ncycles = 0\n{rest}{CALL}[case.limits]\ncycles = 4"));
    project.gate(&[]).expect(0).prints("grew within limits");
    project.gate(&["--exact"]).expect(1);
}

#[test]
fn a_ceiling_holds_whatever_the_baseline_says() {
    let project = Project::with_baseline(CALL);
    let before = project.read(BASELINE);
    for (key, figure) in
        [("max_cycles", 29), ("max_stack_bytes", 2), ("max_code_bytes", 30), ("max_mix.load", 4)]
    {
        project.configure(&format!("{CALL}{key} = {figure}")).gate(&[]).expect(0);
        project.configure(&format!("{CALL}{key} = {}", figure - 1));
        project.gate(&[]).expect(1).prints("above the ceiling");
    }
    project.change(&["-DFASTER"]).gate(&["--update"]).expect(1);
    assert_eq!(project.read(BASELINE), before);
}

#[test]
fn an_improvement_passes_unless_the_gate_is_exact() {
    let project = Project::with_baseline(CALL);
    project.change(&["-DFASTER"]).gate(&[]).expect(0).prints("the baseline can be tightened");
    project.gate(&["--exact"]).expect(1).prints("cycles shrank from 29 to 28");
}

#[test]
fn a_run_that_goes_wrong_fails_and_is_never_recorded() {
    for (config, flag, option, message) in [
        (CALL, "-DWRONG", "1e10", "the result check failed"),
        (CALL, "-DFAULTS", "1e10", "outside memory"),
        (WITHIN, "-DFAULTS", "1e10", "in add2+0x14"),
        (PROGRAM, "-DFAILS", "1e10", "exited with status 3"),
        (PROGRAM, "-DNOP", "20", "still running"),
    ] {
        let project = Project::with_baseline(config);
        let before = project.read(BASELINE);
        project.change(&[flag]).gate(&["--max-cycles", option]).expect(1).prints(message);
        project.gate(&["--update", "--max-cycles", option]).expect(1).prints("was not written");
        assert_eq!(project.read(BASELINE), before);
    }
}

#[test]
fn a_region_is_gated_on_the_input_that_the_case_gives() {
    let source = r#"
        #include <avr/io.h>
        #include "avrprof.h"
        int main(void) {
            UCSR0B = _BV(RXEN0);
            while (!(UCSR0A & _BV(RXC0))) {}
            AVRPROF_BEGIN("wait");
            __builtin_avr_delay_cycles(CYCLES);
            AVRPROF_END("wait");
            return UDR0 != 'y';
        }"#;
    let project =
        Project::new("[[case]]\nname = 'w'\nfile = 'marked.elf'\nregion = 'wait'\ninput = 'line'");
    let include = format!("-I{}", project_path("firmware").display());
    project.write("line", "y");
    project.build_text("marked.c", source, &[&include, "-DCYCLES=100"]);
    project.gate(&["--update"]).expect(0);
    project.build_text("marked.c", source, &[&include, "-DCYCLES=101"]);
    project.gate(&[]).expect(1).prints("cycles grew from 100 to 101");
    project.write("line", "n");
    project.gate(&[]).refuses("input was `79` and is `6e`");
}

#[test]
fn a_case_can_skip_a_check() {
    let project = Project::new(&format!("{CALL}skip_checks = ['result']"));
    project.change(&["-DWRONG"]).gate(&["--update"]).expect(0);
}

#[test]
fn nothing_passes_unmeasured() {
    let project = Project::new(&[CALL, WITHIN].concat());
    project.gate(&[]).refuses("there is no baseline");
    project.gate(&["--update", "add*"]).expect(0);
    project.gate(&[]).refuses("has no baseline for `inside`");
    project.gate(&["insdie"]).refuses("no case in avrprof.toml matches `insdie`").says("`inside`");
    project.change(&["-DNEVER_CALLED"]).gate(&["--update"]).refuses("never called `add2`");
    project.configure("[limits]").gate(&["--update"]).refuses("has no cases");
    project
        .configure(&CALL.replace("on = \"add2", "on = \"add3"))
        .gate(&[])
        .refuses("no function `add3`");
    project.configure(&CALL.replace("gated", "gone")).gate(&[]).refuses("gone.elf does not exist");
    project
        .configure(&format!("{PROGRAM}region = 'r'"))
        .gate(&["--update"])
        .refuses("never ran the region");
}

#[test]
fn a_case_that_changed_since_its_baseline_is_refused() {
    let project = Project::with_baseline(CALL);
    for (config, change) in [
        (CALL.replace("\"secret:2\"]", "\"hex:0102\"]"), "args was `out:2 secret:2 secret:2`"),
        (format!("{CALL}mcu = 'ATmega1284P'"), "mcu was `atmega128` and is `atmega1284p`"),
        (format!("{CALL}seed = 1"), "seed was not set and is `1`"),
        (format!("{CALL}body = true"), "body was not set"),
    ] {
        project.configure(&config).gate(&[]).refuses(change);
    }
    project.configure(CALL).change(&["-mmcu=atmega328p"]).gate(&[]).refuses("is `atmega328p`");
    project.gate(&["--update"]).expect(0).prints("1 new");
}

#[test]
fn a_changed_input_file_is_a_changed_case() {
    let project =
        Project::new(&CALL.replace("\"secret:2\"]\ncheck = \"add\"", "\"file:input.bin\"]"));
    project.write("input.bin", [0; 100]);
    project.gate(&["--update"]).expect(0);
    project.write("input.bin", [[0; 50], [1; 50]].concat());
    project.gate(&[]).refuses("args was");
}
