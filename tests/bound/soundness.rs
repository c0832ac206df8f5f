//! No run of a real program exceeds its bounds, and they are near enough to be of use.

use super::{Program, assert_holds, kinds, number};
use crate::support::{Scratch, project_path, workloads};

#[track_caller]
fn assert_near((bounds, run): (serde_json::Value, serde_json::Value)) {
    let [bound, reached] = [&bounds, &run].map(|it| number(&it["stack_bytes"]));
    println!("{}: {bound} against {reached}", bounds["program"]);
    assert!(bound <= 2 * reached, "{bound} against {reached}");
}

#[test]
fn the_workloads_keep_to_their_bounds() {
    for workload in ["branchy", "compiled", "floats", "karatsuba", "looped", "unrolled"] {
        let scratch = Scratch::new();
        let answer = if workload == "branchy" { "--recursion qsort=8" } else { "" };
        assert_near(
            Program { elf: workloads::build(&scratch, workload, "atmega128", &[]), scratch }
                .check(answer),
        );
    }
}

#[test]
fn a_sketch_that_prints_needs_no_answer() {
    let scratch = Scratch::new();
    let sketch = "void setup() { Serial.begin(115200); }
        void loop() { Serial.print(F(\"at \")); Serial.print(millis()); Serial.print(\" ms: \"); Serial.println(analogRead(0) * 0.25); }";
    scratch.write("prints.ino", sketch);
    scratch.tool(&workloads::path(".ci/build-sketch"), &["atmega2560", "prints.ino", "prints.elf"]);
    assert_near(Program { elf: "prints.elf".into(), scratch }.check(""));
}

#[test]
fn sprintf_and_qsort_need_only_the_depth() {
    for flags in [&[][..], &["-flto", "-mrelax"], &["-O0", "-mmcu=atmega2560"]] {
        let program = Program::of("library.c", flags);
        assert!(
            kinds(&program.bound("", 3)).iter().all(|kind| ["loop", "recursion"].contains(kind))
        );
        assert_near(program.check("--recursion qsort=5"));
    }
}

#[test]
fn constructors_streams_and_virtual_calls_need_no_answer() {
    for flags in [&[][..], &["-flto"], &["-O0"]] {
        assert_near(Program::of("objects.cpp", flags).check(""));
    }
}

#[test]
fn every_program_of_the_tests_keeps_to_its_bounds() {
    let (mut folders, mut bounded) =
        (vec![project_path("tests/programs"), project_path("firmware/examples")], 0);
    let scratch = Scratch::new();
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
                continue;
            }
            let mut build = scratch.command("avr-gcc");
            build
                .args(["-mmcu=atmega128", "-std=gnu99", "-Os", "-o", "any.elf", "-I"])
                .arg(project_path("firmware"));
            let is_source = path.extension().is_some_and(|it| it == "c" || it == "S");
            // The others need another part, or more files.
            if is_source && build.arg(&path).output().unwrap().status.success() {
                let bounds = scratch.avrprof(&["bound", "any.elf", "--format", "json"]).json();
                let run = scratch.avrprof(&[
                    "profile",
                    "any.elf",
                    "--stop-after",
                    "5M",
                    "--format",
                    "json",
                ]);
                assert_holds(path.to_str().unwrap(), &bounds, &run.json());
                bounded += u32::from(!bounds["stack_bytes"].is_null());
            }
        }
    }
    assert!(bounded >= 15, "{bounded}");
}

#[test]
fn frames_that_depend_on_a_key_have_no_bound() {
    let scratch = Scratch::new();
    let program =
        Program { elf: workloads::build(&scratch, "signatures", "atmega128", &[]), scratch };
    assert!(kinds(&program.bound("", 3)).contains(&"frame"));
}

#[test]
fn the_output_of_clang_keeps_to_its_bounds() {
    for level in ["-O0", "-Os", "-O2"] {
        let (scratch, source) = (Scratch::new(), workloads::path("tests/programs/bound/library.c"));
        scratch.tool(
            "clang",
            &["--target=avr", "-mmcu=atmega328p", level, "-I/usr/lib/avr/include", "-c", &source],
        );
        scratch.tool("avr-gcc", &["-mmcu=atmega328p", "library.o", "-o", "clang.elf"]);
        assert_near(Program { elf: "clang.elf".into(), scratch }.check("--recursion qsort=5"));
    }
}

#[test]
fn a_maze_of_gotos_has_a_bound_on_its_stack() {
    let step = |i| {
        format!(
            "l{i}: a += port; if (port > {i}) goto l{}; if (a == {i} + 1) goto l{};\n",
            (i * 37 + 11) % 120,
            (i * 53 + 7) % 120
        )
    };
    let steps = String::from_iter((0..120).map(step));
    let text = format!(
        "volatile unsigned char port; int main(void) {{ unsigned char a = 0;\n{steps} return 0; }}"
    );
    assert_near(Program::of_text("maze.c", &text, &[]).check(""));
}
