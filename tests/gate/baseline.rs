//! The baseline as a stored file.

use super::{BASELINE, CALL, PROGRAM, Project, WITHIN};
use crate::compatibility::assert_holds;
use crate::support::{finish, project_path};

#[test]
fn format_1_is_still_read_and_written() {
    let sample = std::fs::read_to_string(project_path("tests/formats/baseline-1.json")).unwrap();
    let project = Project::with_baseline(&[WITHIN, CALL].concat());
    assert_holds(&project.baseline(), &serde_json::from_str(&sample).unwrap(), BASELINE);
    project.write(BASELINE, format!("\u{feff}{}", sample.replace('\n', "\r\n")));
    project.gate(&["--exact"]).expect(0);
}

#[test]
fn updating_some_cases_keeps_the_rest() {
    let project = Project::with_baseline(&[CALL, WITHIN, PROGRAM].concat());
    let before = project.baseline();
    project.configure(&[CALL, WITHIN].concat()).change(&["-DNOP"]);
    project.gate(&["--update", "inside"]).expect(0).prints("the baseline has `program`");
    let after = project.baseline();
    assert_eq!(after["cases"]["inside"]["cycles"], 30);
    assert!(["add2", "program"].iter().all(|&name| after["cases"][name] == before["cases"][name]));

    project.gate(&["--update"]).expect(0);
    assert_eq!(
        Vec::from_iter(project.baseline()["cases"].as_object().unwrap().keys()),
        ["add2", "inside"]
    );
}

#[test]
fn a_newer_format_is_refused_by_name_and_never_replaced() {
    let project = Project::new(CALL);
    let newer = r#"{"format": 2, "cases": []}"#;
    project.write(BASELINE, newer);
    for options in [&[][..], &["--update"]] {
        project.gate(options).refuses("avrprof-baseline.json is in format 2");
    }
    assert_eq!(project.read(BASELINE), newer);
}

#[test]
fn a_damaged_baseline_is_refused_until_all_is_measured_anew() {
    let project = Project::with_baseline(CALL);
    let whole = project.read(BASELINE);
    let conflict = format!("<<<<<<< HEAD\n{whole}=======\n");
    for damaged in ["", "{}", &whole[..100], &whole.replace("\"cycles\": 29,", ""), &conflict] {
        project.write(BASELINE, damaged);
        project.gate(&[]).refuses("is damaged");
        project.gate(&["--update", "add2"]).refuses("is damaged");
    }
    project.gate(&["--update"]).expect(0);
    assert_eq!(project.read(BASELINE), whole);
}

#[test]
fn a_kill_or_a_full_disk_leaves_the_old_baseline_whole() {
    let project = Project::with_baseline(&[CALL, WITHIN, PROGRAM].concat());
    let before = project.read(BASELINE);
    project.change(&["-DNOP"]);
    // Past 512 bytes of a file the system kills the writer, or if it ignores that, fails the write.
    let update = |prelude: &str| {
        let script = format!("{prelude} ulimit -c 0; ulimit -f 1; exec \"$0\" gate --update");
        finish(project.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_avrprof")]), b"")
    };
    update("trap '' XFSZ;").refuses("cannot write avrprof-baseline.json");
    assert_eq!(std::fs::read_dir(project.path(".")).unwrap().count(), 3, "a draft was left behind");
    assert_eq!(update("").status, None);
    assert_eq!(project.read(BASELINE), before);
}

#[test]
fn a_key_that_stands_twice_is_refused() {
    let project = Project::with_baseline(&[CALL, WITHIN].concat());
    let whole = project.read(BASELINE);
    for (old, new, key) in [
        ("\"inside\"", "\"add2\"", "add2"),
        ("\"cycles\": 29,", "\"cycles\": 29, \"cycles\": 99,", "cycles"),
        ("\"load\": 4,", "\"load\": 4, \"load\": 9,", "load"),
        ("\"mcu\":", "\"mcu\": \"\", \"mcu\":", "mcu"),
    ] {
        project.write(BASELINE, whole.replace(old, new));
        project.gate(&[]).refuses("duplicate").says(key);
    }
}

#[test]
fn a_case_that_was_removed_fails_an_exact_gate_and_shows_in_junit() {
    let project = Project::with_baseline(&[CALL, WITHIN].concat());
    project.configure(CALL);
    project.gate(&["--format", "junit"]).expect(0).prints("name=\"inside\"").prints("<skipped");
    project.gate(&["--exact", "--format", "junit"]).expect(1).prints("failures=\"1\"");
    project.gate(&["--exact", "--format", "github"]).expect(1).prints("::error file=avrprof.toml");
    project.gate(&["--exact", "add"]).expect(0);
    project.gate(&["--update"]).expect(0);
    project.gate(&["--exact"]).expect(0);
}
