//! Firmware that goes wrong takes fewer cycles, and must not pass for that.

use serde_json::{Value, json};

use super::{BASELINE, Project};
use crate::support::project_path;

const WITHIN: &str = "function = 'step'\nmode = 'within'\n";
/// Lets nothing but the way in which the run went fail a case.
const ANY: &str = "limits = { cycles = 'any', stack_bytes = 'any', code_bytes = 'any' }\n";

impl Project {
    /// One case of `firmware.c` with these `keys`, and its baseline from a build with `flags`.
    pub fn of_firmware(keys: &str, flags: &[&str]) -> Self {
        let project = Self::new(&format!("[[case]]\nname = 'it'\nfile = 'firmware.elf'\n{keys}"));
        project.rebuild(flags).gate(&["--update"]).expect(0);
        project
    }

    pub fn rebuild(&self, flags: &[&str]) -> &Self {
        let include = format!("-I{}", project_path("firmware").display());
        self.build("gate/firmware.c", &[&["-mmcu=atmega328p", &include], flags].concat());
        self
    }

    fn case(&self, status: i32) -> Value {
        self.gate(&["--format", "json"]).expect(status).json()["cases"][0].take()
    }

    /// Asserts that the case fails for a problem that has `text`.
    #[track_caller]
    fn fails(&self, text: &str) -> &Self {
        let problems = self.case(1)["problems"].to_string();
        assert!(problems.contains(text), "no `{text}` in {problems}");
        self
    }

    #[track_caller]
    fn refuses_update(&self) {
        let before = self.read(BASELINE);
        self.gate(&["--update"]).expect(1).prints("was not written");
        assert_eq!(self.read(BASELINE), before);
    }
}

#[test]
fn a_run_that_misses_its_stop_fails_however_it_ends() {
    for (stop, missed) in [
        ("stop_on = 'OK'", "never printed `OK`"),
        ("stop_at = 'finished'", "never reached `finished`"),
    ] {
        for subject in ["", WITHIN, "region = 'step'\n"] {
            let project = Project::of_firmware(&format!("{subject}{stop}\nstop_after = '1s'"), &[]);
            for bug in ["-DPANICS", "-DSLEEPS", "-DEXITS", "-DWAITS", "-DBLINKS"] {
                project.rebuild(&[bug]).fails(missed).refuses_update();
            }
        }
    }
}

#[test]
fn another_ending_fails_until_it_is_accepted() {
    for (bug, ending) in
        [("-DPANICS", "halt in panic"), ("-DSLEEPS", "sleep in step"), ("-DEXITS", "exit")]
    {
        let project = Project::of_firmware(ANY, &["-DHALTS"]);
        project.rebuild(&["-DHALTS", bug]);
        project.fails(&format!("its ending is `{ending}`, and its baseline's was `halt`"));
        project.gate(&[]).prints("accept it with");
        project.gate(&["--update"]).expect(0);
        project.gate(&[]).expect(0);
    }
}

#[test]
fn a_reset_fails_unless_it_is_allowed() {
    for bug in ["-DBARKS", "-DCALLS_NULL"] {
        let project = Project::of_firmware(&format!("{WITHIN}stop_on = 'OK'"), &[]);
        project.rebuild(&[bug]).fails("allow_warnings = [\\\"reset\\\"]").refuses_update();
        let allowed = Project::of_firmware("stop_on = 'OK'\nallow_warnings = ['reset']", &[bug]);
        assert_eq!(allowed.case(0)["warnings"][0]["kind"], "reset");
    }
}

#[test]
fn a_pass_that_never_ends_fails_but_not_one_that_the_time_limit_cuts_short() {
    let project = Project::of_firmware("region = 'step'\nstop_on = 'OK'", &[]);
    project.rebuild(&["-DLOSES_END"]).fails("open-region").refuses_update();
    // A pass and the loop around it take under 30 cycles, so one of these limits falls inside one.
    for limit in (1000..1030).step_by(3) {
        Project::of_firmware(&format!("region = 'step'\nstop_after = {limit}"), &[]);
    }
}

#[test]
fn under_half_of_the_calls_fails_unless_there_is_a_floor() {
    for subject in [WITHIN, "region = 'step'\n"] {
        let project = Project::of_firmware(&format!("{subject}stop_on = 'OK'"), &[]);
        project.rebuild(&["-DSTEPS=100"]).case(0);
        project
            .rebuild(&["-DSTEPS=99"])
            .fails("99 times, which is under half of its baseline's 200");
        project.rebuild(&["-DSTEPS=0"]).fails("the program never");

        let project =
            Project::of_firmware(&format!("{subject}stop_on = 'OK'\nmin_calls = 30"), &[]);
        project.rebuild(&["-DSTEPS=30"]).case(0);
        project.rebuild(&["-DSTEPS=29"]).fails("`min_calls` is 30").refuses_update();
    }
}

#[test]
fn a_new_kind_of_warning_fails_and_every_format_shows_it() {
    let project = Project::of_firmware(&format!("{ANY}stop_on = 'OK'"), &[]);
    project.rebuild(&["-DWARNS"]).fails("a warning that its baseline lacks");
    project.gate(&["--update"]).expect(0);
    assert_eq!(project.baseline()["cases"]["it"]["warnings"], json!(["sleep-disabled"]));
    for format in ["text", "json", "markdown", "html", "github", "junit", "benchmark-action"] {
        project.gate(&["--format", format]).expect(0).prints("SLEEP");
    }
    let bencher = project.gate(&["--format", "bencher"]).expect(0).says("SLEEP").json();
    assert_eq!(bencher["it"]["warnings"]["value"], 1);

    let keys = format!("{ANY}stop_on = 'OK'\nallow_warnings = 'sleep-disabled'");
    Project::of_firmware(&keys, &[]).rebuild(&["-DWARNS"]).case(0);
}

#[test]
fn the_conditions_of_a_run_are_keys_too() {
    for (condition, problem) in [
        ("expect_output = 'OK'", "never printed `OK`"),
        ("fail_on = ['ERROR', 'PANIC']", "printed `PANIC`"),
        ("fail_at = ['panic']", "reached `panic`"),
    ] {
        let project = Project::of_firmware(condition, &["-DHALTS"]);
        project.rebuild(&["-DHALTS", "-DPANICS"]).fails(problem).refuses_update();
    }
}

#[test]
fn the_cycles_of_a_time_limit_are_not_gated() {
    for subject in ["", "function = 'main'\nmode = 'within'\n"] {
        let keys =
            format!("{subject}stop_after = '10ms'\nlimits.code_bytes = 'any'\nmax_cycles = 9");
        let project = Project::of_firmware(&keys, &[]);
        // The limit falls on another cycle of the last loop in each of these.
        for steps in ["-DSTEPS=197", "-DSTEPS=198", "-DSTEPS=199"] {
            project.rebuild(&[steps]).gate(&["--exact"]).expect(0).prints("not gated");
        }
    }
}

#[test]
fn a_hang_fails_a_baseline_that_has_no_ending() {
    let project =
        Project::of_firmware("stop_after = '10ms'\nlimits.code_bytes = 'any'", &["-DHALTS"]);
    let mut baseline = project.baseline();
    for added in ["ending", "warnings", "data_bytes"] {
        baseline["cases"]["it"].as_object_mut().unwrap().remove(added).unwrap();
    }
    project.write(BASELINE, baseline.to_string());
    project.gate(&["--exact"]).expect(0).prints("so those are not compared");
    project.rebuild(&["-DHALTS", "-DBLINKS"]).gate(&[]).expect(1).prints("cycles grew");
}

#[test]
fn a_halt_in_main_before_the_last_line_fails() {
    let project = Project::of_firmware(ANY, &["-DHALTS"]);
    project.rebuild(&["-DHALTS", "-DHALTS_EARLY"]).fails("after printing 0 lines");
}

#[test]
fn an_endless_poll_fails_without_running_to_the_limit() {
    Project::of_firmware("", &["-DHALTS"])
        .rebuild(&["-DPOLLS"])
        .fails("a pin to change")
        .refuses_update();
}

#[test]
fn a_limited_figure_that_is_gone_is_no_pass() {
    let scratch = crate::support::Scratch::new();
    let build = |first| {
        scratch.build_text(
            "it.S",
            &format!(".global main\nmain: {first}\nclr r24\nclr r25\nret"),
            &[],
        )
    };
    scratch
        .write("avrprof.toml", "[[case]]\nname = 'it'\nfile = 'it.elf'\nlimits.interrupts_off = 0");
    build("sei");
    scratch.avrprof(&["gate", "--update"]).expect(0);
    build("nop");
    scratch.avrprof(&["gate"]).expect(1).prints("no longer has the figure `interrupts_off`");
}

#[test]
fn unity_tests_that_fail_fail_the_case() {
    let scratch = crate::support::Scratch::new();
    let case = "[[case]]\nname = 'it'\nfile = 'tests.c'\nstop_on = 'end'";
    scratch.write("avrprof.toml", case);
    for (failures, status) in [(0, 0), (1, 1)] {
        let text = format!("3 Tests {failures} Failures 0 Ignored\\nend");
        let main = format!("int main(void) {{ char *at = \"{text}\"; for (;;) UDR0 = *at++; }}");
        scratch.write("tests.c", format!("#include <avr/io.h>\n{main}"));
        scratch.avrprof(&["gate", "--update"]).expect(status);
    }
}
