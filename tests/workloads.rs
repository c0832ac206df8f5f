//! The benchmark's programs, as a test of whole runs on each engine.

use crate::support::workloads::{FOUR, MORE, build};
use crate::support::{Scratch, finish};

#[test]
fn each_prints_its_checksum_and_has_one_report_on_every_engine() {
    let scratch = Scratch::new();
    for (workload, checksum) in FOUR {
        let elf = build(&scratch, workload, "atmega128", &[]);
        let [auto, interpreter, jit] = ["auto", "interpreter", "jit"].map(|engine| {
            let arguments =
                ["profile", &elf, "--format", "json", "--engine", engine, "--engine-stats"];
            let outcome = scratch.avrprof(&arguments).expect(0);
            assert_eq!(outcome.stderr.lines().next(), Some(checksum), "{workload} on {engine}");
            // The share of compiled code is the first percentage.
            let share = outcome.stderr.split_whitespace().find_map(|word| word.strip_suffix('%'));
            let share: f64 = share.unwrap().parse().unwrap();
            let expected = match engine {
                "interpreter" => 0.0..=0.0,
                "auto" => 0.1..=100.0,
                _ => 99.0..=100.0,
            };
            assert!(expected.contains(&share), "{workload}: {outcome}");
            outcome.stdout
        });
        assert!(auto == interpreter && auto == jit, "the reports of {workload} differ");
    }
}

#[test]
fn the_others_have_one_report_on_every_engine_under_a_tick_too() {
    let scratch = Scratch::new();
    let tick = crate::support::workloads::path("benches/workloads/tick.c");
    let ticking = MORE.map(|workload| (workload, &*tick));
    for (workload, flag) in ticking.into_iter().chain([("motion", "-g")]) {
        let elf = build(&scratch, workload, "atmega128", &[flag]);
        let [auto, interpreter, jit] = ["auto", "interpreter", "jit"]
            .map(|engine| scratch.profile(&elf, &["--stop-after", "30M", "--engine", engine]));
        assert!(auto == interpreter && auto == jit, "the reports of {workload} differ");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn without_executable_memory_the_interpreter_takes_over() {
    let scratch = Scratch::new();
    let source = crate::support::workloads::path("tests/programs/no_exec.c");
    scratch.tool("cc", &["-Wall", "-Wextra", "-Werror", &source, "-o", "no_exec"]);
    let elf = build(&scratch, "branchy", "atmega128", &["-DROUNDS=10"]);
    let profile = ["profile", &elf, "--format", "json"];
    let expected = scratch.avrprof(&profile).expect(0).stdout;
    let refused = |options: &str| {
        let mut command = scratch.command(scratch.path("no_exec").to_str().unwrap());
        command.arg(env!("CARGO_BIN_EXE_avrprof")).args(profile).args(options.split(' '));
        let outcome = finish(&mut command, b"").expect(0);
        assert!(outcome.stdout == expected, "{options}");
        outcome
    };
    assert!(!refused("--engine auto").stderr.contains("warning"));
    refused("--engine jit --engine-stats")
        .says("warning: `--engine jit` could not compile")
        .says("the host refuses executable memory")
        .says("the JIT cannot run here");
}

/// The cycles that `--engine-stats` shows in the row for `reason`.
fn interpreted(stderr: &str, reason: &str) -> u64 {
    let row = stderr.lines().find(|line| line.contains(reason));
    let cycles = row.unwrap_or_else(|| panic!("no `{reason}` in {stderr}")).split_whitespace();
    cycles.rev().nth(1).unwrap().replace(',', "").parse().unwrap()
}

#[test]
fn the_statistics_say_why_cycles_were_interpreted() {
    let scratch = Scratch::new();
    let stats_after = |cycles: &str, name: &str, body: &str, options: &str| {
        let source = format!(".global main\nmain: {body}\n rjmp main\n");
        let elf = scratch.build_text(name, &source, &["-nostartfiles"]);
        let command = ["run", &elf, "--engine-stats", "--stop-after", cycles];
        let arguments: Vec<_> = command.into_iter().chain(options.split(' ')).collect();
        scratch.avrprof(&arguments).expect(0).stderr
    };
    let stats = |name, body, options| stats_after("6000", name, body, options);
    assert_eq!(interpreted(&stats("short.S", "inc r16", "--engine auto"), "warming up"), 6000);
    assert_eq!(interpreted(&stats("stepped.S", "inc r16", "--trace"), "single steps"), 6000);
    // Each iteration takes four cycles, of which `OUT` takes one. No trace ends in the last six
    // cycles before a limit, so the last `OUT` counts among those.
    let port = stats("port.S", "out 0x18, r16\n inc r16", "--engine jit");
    assert_eq!(interpreted(&port, "I/O"), 1499);
    // X is zero, so it points at a register and not at plain RAM. The run ends before the next
    // scan would start a trace after the `LD`, so only the last two iterations have another reason.
    let register = stats_after("2000", "register.S", "ld r16, X\n inc r17", "--engine jit");
    assert_eq!(interpreted(&register, "a guard failed"), 1990, "{register}");
    let last = stats("last.S", "inc r16", "--engine jit --engine-without chaining,fast-loops");
    assert_eq!(interpreted(&last, "a limit was due"), 3 + 6);
}
