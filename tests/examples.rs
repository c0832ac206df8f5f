//! The scheduler and the stepper controller of `firmware/examples`, and the figures of whole programs.

use std::collections::HashMap;

use serde_json::Value;

use crate::support::{Scratch, function, project_path};

/// A folder with the example `name`, built.
pub fn example(name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.tool(
        "cp",
        &["-R", &format!("{}/.", project_path("firmware/examples").join(name).display()), "."],
    );
    scratch.tool("make", &["-B"]);
    scratch
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[test]
fn each_tasks_stack_is_the_schedulers_own_high_water_mark_and_no_call_is_a_phantom() {
    let scratch = example("scheduler");
    let run = |engine| {
        scratch.avrprof(&[
            "profile",
            "scheduler.elf",
            "--format",
            "json",
            "--max-cycles",
            "1e7",
            "--engine",
            engine,
        ])
    };
    let outcome = run("interpreter").expect(0);
    let printed: HashMap<_, u64> = outcome
        .stderr
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(name, n)| (name, n.parse().unwrap()))
        .collect();
    let report = outcome.json();
    let tasks = list(&report["tasks"]);
    assert_eq!(
        Vec::from_iter(tasks.iter().map(|task| &task["name"])),
        ["main", "compute", "blink", "monitor"]
    );
    for task in &tasks[1..] {
        assert_eq!(task["stack_bytes"], printed[task["name"].as_str().unwrap()], "{task}");
    }
    assert_eq!(
        tasks.iter().map(|task| task["cycles"].as_u64().unwrap()).sum::<u64>(),
        report["cycles"]
    );
    assert_eq!(function(&report, "yield")["calls"], printed["yields"]);
    assert_eq!(
        [&function(&report, "__vector_14")["calls"], &report["interrupts"][0]["count"]],
        [200, 200]
    );
    assert_eq!(run("jit").stdout, outcome.stdout);
}

#[test]
fn a_timeline_has_every_call_nested_on_its_tasks_track_and_changes_no_figure() {
    let scratch = example("scheduler");
    let report =
        scratch.profile("scheduler.elf", &["--stop-after", "10ms", "--timeline", "all.json"]);
    assert_eq!(report, scratch.profile("scheduler.elf", &["--stop-after", "10ms"]));
    let timeline: Value = serde_json::from_str(&scratch.read("all.json")).unwrap();
    let (mut open, mut begun) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, u64>::new());
    for event in list(&timeline["traceEvents"]).iter().filter(|event| event["ph"] != "M") {
        let (track, name) =
            (open.entry(event["tid"].as_u64()).or_default(), event["name"].as_str().unwrap());
        if event["ph"] == "B" {
            track.push((name, event["ts"].as_f64()));
            *begun.entry(name).or_default() += 1;
        } else {
            assert!(
                track.pop().is_some_and(|(own, time)| own == name && time <= event["ts"].as_f64()),
                "{event}"
            );
        }
    }
    assert!(open.len() == 5 && open.values().all(Vec::is_empty));
    for (slice, name) in
        [("yield", "yield"), ("fibonacci", "fibonacci"), ("TIMER0_COMPA", "__vector_14")]
    {
        assert_eq!(function(&report, name)["calls"], begun[slice], "{name}");
    }

    let outcome = scratch.avrprof(&[
        "run",
        "scheduler.elf",
        "--timeline",
        "part.json",
        "--trace-cycles",
        "2ms..3ms",
    ]);
    assert!(!outcome.expect(0).stderr.contains("instruction"));
    let part: Value = serde_json::from_str(&scratch.read("part.json")).unwrap();
    let times =
        Vec::from_iter(list(&part["traceEvents"]).iter().filter_map(|event| event["ts"].as_f64()));
    assert!(times.len() > 100 && times.iter().all(|time| (2000.0..3001.0).contains(time)));
}

#[test]
fn memory_is_static_data_heap_stack_and_what_they_leave() {
    let scratch = Scratch::new();
    let source = "#include <stdlib.h>
        volatile char table[TABLE];
        int main(void) { volatile char frame[FRAME]; char *volatile block = malloc(300); free(block); return frame[0] & table[0]; }";
    let build = |table: u32, frame: u32| {
        let flags = [
            "-mmcu=atmega328p",
            "-Wno-uninitialized",
            &format!("-DTABLE={table}"),
            &format!("-DFRAME={frame}"),
        ];
        scratch.build_text("heap.c", source, &flags)
    };
    let report = scratch.profile(&build(400, 100), &[]);
    let static_bytes = u64::from(scratch.address_of("heap.elf", "__heap_start") - 0x80_0100);
    let memory = &report["memory"];
    // A block has a header of two bytes.
    assert_eq!(
        [&memory["static_bytes"], &memory["heap_bytes"], &memory["ram_capacity"]],
        [static_bytes, 302, 2048]
    );
    assert_eq!(
        memory["min_free_bytes"],
        2048 - static_bytes - 302 - report["stack_bytes"].as_u64().unwrap()
    );

    // The frame, `block`, the saved Y and the return address take 1,006 bytes, of the 638 that are left.
    let missing = 1006 - (2048 - 1000 - static_bytes);
    scratch.avrprof(&["run", &build(1400, 1000)]).expect(125).says(&format!("at least {missing}"));
    scratch
        .avrprof(&["run", "heap.elf", "--ram", "1k"])
        .refuses(&format!("{} bytes too few", static_bytes + 1000 - 1024));
}

#[test]
fn other_is_broken_down_and_the_seven_classes_stay() {
    let scratch = Scratch::new();
    let code = "f: cp r1, r1 \n breq 1f \n 1: rcall g \n mov r0, r1 \n ldi r24, 1 \n lsr r0 \n in r0, 0x16 \n nop \n add r0, r0 \n g: ret";
    let elf = scratch.build_text("mix.S", &format!(".global f, main \n main: \n {code}"), &[]);
    let report = scratch.avrprof(&["call", &elf, "f", "--format", "json"]).expect(0).json();
    let other = serde_json::json!({ "branch": 1, "call": 3, "arithmetic": 1, "logic": 1, "move": 2, "io": 1, "rest": 1 });
    assert_eq!([&report["other"], &report["mix"]["other"]], [&other, &10.into()]);
}
