//! Ctrl-C and a closed pipe, in every command and wherever it may be waiting.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::{BufRead, BufReader, Read};

use crate::support::{Job, Scratch};

const ENDLESS: &str = "volatile char turns;
    void spin(void) { for (;;) turns++; }
    void quick(void) {}
    int main(void) { spin(); }";

#[test]
fn ctrl_c_ends_a_long_run_with_a_report() {
    let scratch = Scratch::new();
    scratch.build_text("endless.c", ENDLESS, &[]);
    for words in [
        "run endless.elf",
        "profile endless.elf",
        "call endless.elf spin --max-cycles 1e15",
        "call endless.elf quick --runs 1e15",
    ] {
        Job::start(&scratch, &format!("{words} -o report.json")).when_busy().ctrl_c();
        let report = scratch.avrprof(&["report", "report.json", "--format", "json"]).json();
        assert_eq!(report["stop"]["reason"], "interrupted", "{words}");
        assert!(report["cycles"].as_u64() > Some(0), "{words}");
        fs::remove_file(scratch.path("report.json")).unwrap();
    }
}

#[test]
fn an_interrupted_diff_compares_only_code() {
    let scratch = Scratch::new();
    scratch.build_text("old.c", ENDLESS, &[]);
    scratch.build_text("new.c", &ENDLESS.replace("{}", "{ __asm__(\"nop\"); }"), &[]);
    let job = Job::start(&scratch, "diff old.elf new.elf --format json");
    let diff = job.when_busy().ctrl_c().prints("only the size of code").json();
    assert_eq!([&diff["cycles"]["old"], &diff["cycles"]["new"]], [0, 0]);
    let [changed] = &diff["functions"].as_array().unwrap()[..] else { panic!("{diff:#}") };
    assert_eq!(changed["name"], "quick");
    assert_eq!([&changed["code_bytes"]["old"], &changed["code_bytes"]["new"]], [2, 4]);
}

#[test]
fn an_interrupted_gate_starts_no_more_cases_and_writes_no_baseline() {
    let scratch = Scratch::new();
    scratch.build_text("endless.c", ENDLESS, &[]);
    // Each case is too short to ask by itself, and has a run of its own.
    let case = |n| {
        format!("[[case]]\nname = '{n}'\nfile = 'endless.elf'\nstop_after = {}\n", 4_000_000 + n)
    };
    scratch.write("avrprof.toml", (0..3000).map(case).collect::<String>());
    let job = Job::start(&scratch, "gate --update --engine interpreter --format json");
    job.when_busy().ctrl_c().prints("\"interrupted\"");
    assert!(!scratch.path("avrprof-baseline.json").exists());
}

#[test]
fn ctrl_c_ends_a_wait_for_a_debugger_or_for_serial_input_with_a_report() {
    let scratch = Scratch::new();
    let source = "#include <avr/io.h>
        int main(void) { UCSR0B = _BV(RXEN0); while (!(UCSR0A & _BV(RXC0))) {} }";
    scratch.build_text("reader.c", source, &[]);
    let mut job = Job::start(&scratch, "profile reader.elf --gdb 0");
    BufReader::new(job.child.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    job.when_blocked().ctrl_c().prints("interrupted");
    Job::start(&scratch, "profile reader.elf").when_blocked().ctrl_c().prints("interrupted");
}

#[test]
fn ctrl_c_ends_a_wait_for_a_file_or_a_compiler_and_leaves_nothing() {
    let scratch = Scratch::new();
    scratch.tool("mkfifo", &["fifo"]);
    scratch.write("f.c", "#include \"fifo\"\n");
    for words in
        ["report -", "run fifo", "diff fifo fifo", "init fifo", "gate --config fifo", "call f.c f"]
    {
        let outcome = Job::start(&scratch, words).when_blocked().ctrl_c();
        assert!(!outcome.stderr.contains("error"), "{outcome}");
    }
    assert_eq!(scratch.path("").read_dir().unwrap().count(), 2);
}

#[test]
fn ctrl_c_ends_a_wait_for_a_reader() {
    let scratch = Scratch::new();
    scratch.build("hello.c", &["-DFOREVER"]);
    let mut job = Job::start(&scratch, "run hello.elf --trace").when_blocked();
    job.interrupt();
    assert_eq!(job.child.wait().unwrap().code(), Some(130));
}

#[test]
fn a_closed_pipe_ends_an_endless_run_quietly() {
    let scratch = Scratch::new();
    scratch.build("hello.c", &["-DFOREVER"]);
    let mut job = Job::start(&scratch, "run hello.elf");
    job.child.stdout.take().unwrap().read_exact(&mut [0; 6]).unwrap();
    assert_eq!(job.end().expect(0).stderr, "");

    let script = format!("'{}' profile hello.elf 2>&1 | head -1", env!("CARGO_BIN_EXE_avrprof"));
    assert_eq!(scratch.tool("sh", &["-c", &script]), "hello\n");
}

#[test]
fn closed_pipes_change_no_status() {
    let scratch = Scratch::new();
    scratch.build("gated.S", &[]);
    for (words, status) in [
        ("profile gated.elf -o run.json", 0),
        ("init gated.elf", 0),
        ("gate --update", 0),
        ("gate --format junit", 0),
        ("run gated.elf --trace", 0),
        ("profile gated.elf --max-cycles 5 --format csv", 124),
        ("profile gated.elf -o /dev/stdout", 0),
        ("call gated.elf add2 out:2 rand:2 rand:2 --check sub", 1),
        ("diff gated.elf run.json", 0),
        ("report run.json", 0),
        ("report absent.json", 2),
        ("schema report", 0),
        ("completions bash", 0),
        ("man", 0),
        ("--help", 0),
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = scratch.avrprof_command();
        command.args(words.split(' ')).stdout(closed.try_clone().unwrap()).stderr(closed);
        assert_eq!(command.status().unwrap().code(), Some(status), "{words}");
    }
}
