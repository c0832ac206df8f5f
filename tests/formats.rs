//! The formats of a report, and `avrprof report`.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::compatibility::assert_holds;
use crate::source_lines::build_squares;
use crate::support::{Scratch, finish, function};

const FORMATS: [&str; 9] =
    ["text", "json", "html", "markdown", "csv", "latex", "svg", "callgrind", "folded"];

/// A scratch folder with squares.elf and its report, saved.json.
fn saved() -> (Scratch, Value) {
    let scratch = Scratch::new();
    let report = scratch.profile(&build_squares(&scratch, &["-gdwarf-2"]), &[]);
    scratch.write("saved.json", report.to_string());
    (scratch, report)
}

fn rendered(scratch: &Scratch, format: &str) -> String {
    scratch.avrprof(&["report", "saved.json", "--format", format]).expect(0).stdout
}

/// Each function's `figure` in the JSON.
fn figures(report: &Value, figure: &str) -> BTreeMap<String, u64> {
    let functions = report["functions"].as_array().unwrap().iter();
    functions
        .map(|it| (it["name"].as_str().unwrap().into(), it[figure].as_u64().unwrap()))
        .collect()
}

#[test]
fn saved_json_alone_gives_what_the_run_gave() {
    let (scratch, _) = saved();
    let elsewhere = Scratch::new();
    elsewhere.write("saved.json", scratch.read("saved.json"));
    let run = |format| ["profile", "squares.elf", "--annotate", "--format", format];
    let direct = FORMATS.map(|format| scratch.avrprof(&run(format)).expect(0).stdout);
    drop(scratch);
    for (format, direct) in FORMATS.into_iter().zip(direct) {
        let again = elsewhere.avrprof(&["report", "saved.json", "--annotate", "--format", format]);
        assert_eq!(again.expect(0).stdout, direct, "as {format}");
    }
}

#[test]
fn callgrind_annotate_agrees_with_the_json() {
    let (scratch, report) = saved();
    scratch.avrprof(&["report", "saved.json", "-o", "callgrind.out"]).expect(0);
    let annotate = |inclusive: &str| -> BTreeMap<String, u64> {
        let arguments =
            ["--threshold=100", "--auto=no", "--show-percs=no", inclusive, "callgrind.out"];
        let outcome = finish(scratch.command("callgrind_annotate").args(arguments), b"").expect(0);
        assert_eq!(outcome.stderr, "");
        let costs = outcome.stdout.lines().filter_map(|line| {
            let (cost, place) = line.trim().split_once(' ')?;
            let name = place.rsplit(':').next()?.trim().to_owned();
            Some((name, cost.replace(',', "").parse().ok()?))
        });
        costs.collect()
    };
    let mut own = annotate("--inclusive=no");
    assert_eq!(own.remove("PROGRAM TOTALS"), report["cycles"].as_u64());
    assert_eq!(own, figures(&report, "self_cycles"));
    let inclusive = annotate("--inclusive=yes");
    for name in ["main", "descend", "sum_of_squares"] {
        assert_eq!(inclusive[name], function(&report, name)["total_cycles"], "{name}");
    }
}

#[test]
fn folded_stacks_add_up_to_each_functions_cycles() {
    let (scratch, report) = saved();
    let folded = rendered(&scratch, "folded");
    let mut sums = BTreeMap::new();
    for (chain, cycles) in folded.lines().map(|line| line.rsplit_once(' ').unwrap()) {
        let innermost = chain.rsplit(';').next().unwrap().to_owned();
        *sums.entry(innermost).or_insert(0) += cycles.parse::<u64>().unwrap();
    }
    assert_eq!(sums, figures(&report, "self_cycles"));
    assert!(folded.contains("main;descend;sum_of_squares "), "{folded}");

    let options = ["--format", "folded", "--function", "descend"];
    let narrowed = scratch.avrprof(&[&["report", "saved.json"], &options[..]].concat()).expect(0);
    let through: Vec<_> = folded.lines().filter(|line| line.contains(";descend")).collect();
    assert_eq!(narrowed.stdout.lines().collect::<Vec<_>>(), through);
}

#[test]
fn csv_has_a_row_for_each_function() {
    let (scratch, report) = saved();
    let csv = rendered(&scratch, "csv");
    let rows: Vec<Vec<&str>> = csv.lines().map(|line| line.split(',').collect()).collect();
    for (column, title) in rows[0].iter().enumerate().take(8).skip(1) {
        let cells = rows[1..].iter().map(|row| (row[0].to_owned(), row[column].parse().unwrap()));
        assert_eq!(cells.collect::<BTreeMap<_, _>>(), figures(&report, title), "{title}");
    }
}

#[test]
fn text_fits_100_columns_and_has_no_colour_off_a_terminal() {
    let (scratch, _) = saved();
    let text = scratch.avrprof(&["report", "saved.json", "--annotate", "--top", "0"]).expect(0);
    let text = text.prints("Call tree").prints("Deepest stack").prints("recursive").stdout;
    assert!(text.lines().all(|line| line.chars().count() <= 100), "{text}");
    assert!(!text.contains('\x1b'));
}

#[test]
fn a_report_reads_the_same_however_it_was_saved() {
    let (scratch, report) = saved();
    let expected = rendered(&scratch, "text");
    let windows = format!("\u{feff}{report:#}").replace('\n', "\r\n");
    let utf_16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.as_bytes(), &utf_16] {
        scratch.write("saved.json", bytes);
        assert_eq!(rendered(&scratch, "text"), expected);
    }
    let piped = finish(scratch.avrprof_command().args(["report", "-"]), windows.as_bytes());
    assert_eq!(piped.expect(0).stdout, expected);
}

#[test]
fn a_file_that_is_no_whole_report_is_refused_with_the_reason() {
    let (scratch, report) = saved();
    let changed = |pointer: &str, value: Value| {
        let mut report = report.clone();
        *report.pointer_mut(pointer).unwrap() = value;
        report.to_string()
    };
    let mut node = report["call_tree"]["nodes"][0].clone();
    node["parent"] = 0.into();
    let cases = [
        (String::new(), "is empty"),
        ("[1, 2]".to_owned(), "is not a report"),
        (r#"{"name": "other"}"#.to_owned(), "is not a report"),
        (report.to_string()[..500].to_owned(), "is damaged"),
        (format!(r#"{{"format": 1, "cycles": {}"#, "[".repeat(100_000)), "is damaged"),
        (r#"{"format": 7}"#.to_owned(), "is in format 7"),
        (changed("/cycles", (-1).into()), "is damaged"),
        (changed("/call_tree/nodes/0", node), "before its parent"),
        (changed("/sources", Value::Array(Vec::new())), "source file"),
    ];
    for (contents, reason) in cases {
        scratch.write("bad.json", contents);
        scratch
            .avrprof(&["report", "bad.json", "-o", "page.html"])
            .refuses("bad.json")
            .says(reason);
        assert!(!scratch.path("page.html").exists());
    }
    scratch.avrprof(&["report", "squares.elf"]).refuses("is not a report");
    scratch.avrprof(&["report", "missing.json"]).refuses("missing.json");
}

/// What the first release saved. Every later one must read these, so they never change.
#[test]
fn the_other_commands_reports_of_format_1_still_render() {
    let scratch = Scratch::new();
    for (sample, figure) in [
        (include_str!("formats/papers-1.json"), "product"),
        (include_str!("formats/compare-1.json"), "karatsuba"),
        (include_str!("formats/gate-1.json"), "add2"),
        (include_str!("formats/diff-1.json"), "load"),
    ] {
        scratch.write("sample.json", sample);
        scratch.avrprof(&["report", "sample.json"]).expect(0).prints(figure);
        let again = scratch.avrprof(&["report", "sample.json", "--format", "json"]).expect(0);
        assert_holds(&again.json(), &serde_json::from_str(sample).unwrap(), figure);
    }
}

#[test]
fn the_other_commands_reports_render_from_their_json_too() {
    let (scratch, _) = saved();
    scratch
        .avrprof(&["profile", "squares.elf", "--stop-after", "500", "-o", "short.json"])
        .expect(0);
    let commands: [(&[&str], &str); 3] = [
        (&["papers", "hutter-schwabe-2014/2/product-scanning"], "Cycles against code size"),
        (&["compare", "karatsuba", "hybrid", "--bits", "96,160"], "published"),
        (&["diff", "short.json", "saved.json"], "Cycles against code size"),
    ];
    for (command, drawn) in commands {
        let run = |format| scratch.avrprof(&[command, &["--format", format]].concat()).expect(0);
        scratch.write("other.json", run("json").stdout);
        let again = |format| scratch.avrprof(&["report", "other.json", "--format", format]);
        for format in &FORMATS[..7] {
            assert_eq!(
                again(format).expect(0).stdout,
                run(format).stdout,
                "{command:?} as {format}"
            );
        }
        again("svg").prints(drawn).prints("<circle");
        again("callgrind").refuses("no callgrind format");
    }
}

#[test]
fn a_long_name_is_whole_off_a_terminal() {
    let scratch = Scratch::new();
    let name = "a_rather_long_name_".repeat(8);
    let source = format!("__attribute__((noinline)) int {name}(int x) {{ return x; }}");
    let elf = scratch.build_text(
        "long.c",
        &format!("{source} int main(void) {{ volatile int x = 0; return {name}(x); }}"),
        &[],
    );
    let text = scratch.avrprof(&["profile", &elf]).expect(0).prints(&name).stdout;
    assert!(!text.contains('…'), "{text}");
}
