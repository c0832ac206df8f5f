//! `avrprof diff`

use serde_json::{Value, json};

use crate::support::{Scratch, function};

/// A folder with old.elf, and new.elf built with `flags`.
fn pair(flags: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.build("gated.S", &["-o", "old.elf"]);
    scratch.build("gated.S", &[flags, &["-o", "new.elf"]].concat());
    scratch
}

fn diff(scratch: &Scratch, old: &str, new: &str) -> Value {
    scratch.avrprof(&["diff", old, new, "--format", "json"]).expect(0).json()
}

fn growth(change: &Value) -> i64 {
    change["new"].as_i64().unwrap() - change["old"].as_i64().unwrap()
}

fn names(diff: &Value) -> Vec<&str> {
    diff["functions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["name"].as_str().unwrap())
        .collect()
}

#[test]
fn functions_are_sorted_by_effect() {
    let scratch = pair(&["-DNOP", "-DADDED", "-DIDLE_NOP"]);
    let forward = diff(&scratch, "old.elf", "new.elf");
    // The added function, its RCALL, and one NOP that runs.
    assert_eq!(
        (growth(&forward["cycles"]), growth(&forward["code_bytes"])),
        (7 + 3 + 1, 6 + 2 + 2 + 2)
    );
    assert_eq!(names(&forward)[..4], ["extra", "main", "load", "idle"]);
    assert_eq!(function(&forward, "extra")["status"], "added");
    assert_eq!(function(&forward, "load")["self_cycles"], json!({"old": 8, "new": 9}));
    assert_eq!(function(&forward, "add2")["total_cycles"], json!({"old": 29, "new": 30}));
    assert_eq!(forward["mnemonics"]["mul"]["new"], json!({"count": 1, "cycles": 2}));
    assert_eq!(function(&diff(&scratch, "new.elf", "old.elf"), "extra")["status"], "removed");

    for format in ["text", "markdown", "csv", "html", "latex"] {
        scratch
            .avrprof(&["diff", "old.elf", "new.elf", "--format", format])
            .expect(0)
            .prints("added");
    }
    scratch.avrprof(&["diff", "old.elf", "new.elf", "--format", "csv"]).prints(",changed,");
}

#[test]
fn saved_reports_compare_as_their_files_do() {
    let scratch = pair(&["-DNOP"]);
    for name in ["old", "new"] {
        scratch
            .avrprof(&["profile", &format!("{name}.elf"), "-o", &format!("{name}.json")])
            .expect(0);
    }
    let expected = diff(&scratch, "old.elf", "new.elf");
    for (old, new) in [("old.json", "new.json"), ("old.json", "new.elf")] {
        let found = diff(&scratch, old, new);
        assert_eq!(
            (&found["functions"], &found["cycles"]),
            (&expected["functions"], &expected["cycles"])
        );
    }
    scratch.avrprof(&["diff", "old.json", "old.elf"]).expect(0).prints("No function changed");
}

#[test]
fn a_nameless_function_that_only_moved_is_no_change() {
    let scratch = pair(&["-DIDLE_NOP", "-s"]);
    scratch.build("gated.S", &["-s", "-o", "old.elf"]);
    // `exit` has moved. All that is new is two bytes at the end of the function before it.
    let found = diff(&scratch, "old.elf", "new.elf");
    assert_eq!(names(&found).len(), 1, "{found}");
    assert_eq!(growth(&found["functions"][0]["code_bytes"]), 2);
}

#[test]
fn a_run_that_went_wrong_is_a_warning() {
    let scratch = pair(&["-DFAULTS"]);
    scratch.avrprof(&["diff", "old.elf", "new.elf"]).expect(0).prints("the run of new.elf faulted");
    scratch.write("other.json", "{}");
    scratch.avrprof(&["diff", "old.elf", "other.json"]).refuses("other.json is not a report");
    scratch.avrprof(&["diff", "old.elf", "absent.elf"]).refuses("absent.elf does not exist");
}
