//! How time and memory go with the length of a run, the size of a program, and interrupts.

mod common;

use avrprof_report::engine::Optimization;
use common::{
    FOUR, Scratch, build, finish, heading, medians, path, row, time, time_profile, workloads,
};
use strum::VariantArray;

fn milliseconds(seconds: f64) -> String {
    format!("{:.1}", seconds * 1e3)
}

fn engines(scratch: &Scratch) {
    let columns = ["workload", "cycles", "interpreter, ms", "auto", "auto on one core", "jit"];
    heading("Times as long as the interpreter", &columns);
    for workload in ["unrolled", "branchy", "exchange"] {
        let elf = build(scratch, workload, "atmega128", &["-DROUNDS=4000000000"]);
        // Compiling has begun by 2e5, and has not yet paid.
        for cycles in "1e5 2e5 5e5 1e6 2e6 5e6 2e7".split(' ') {
            let with = |cores, engine| {
                let mut command = scratch.command("taskset");
                command.args(["-c", cores, env!("CARGO_BIN_EXE_avrprof"), "profile", &elf]);
                time(command.args(["--stop-after", cycles, "--engine", engine]))
            };
            let round = || {
                let both = with("0,1", "interpreter");
                let [auto, jit] = ["auto", "jit"].map(|engine| with("0,1", engine) / both);
                [both, auto, with("0", "auto") / with("0", "interpreter"), jit]
            };
            // These runs are short, and the differences are small.
            let [seconds, ratios @ ..] = medians(|| medians(round));
            let [a, b, c] = ratios.map(|ratio| format!("{ratio:.2}"));
            row(&[&workload, &cycles, &milliseconds(seconds), &a, &b, &c]);
        }
    }
}

fn interrupts(scratch: &Scratch) {
    heading("With a timer interrupt every 16,384 cycles", &["workload", "speed kept"]);
    for workload in workloads() {
        let plain = build(scratch, workload, "atmega128", &[]);
        let ticking = build(scratch, workload, "atmega128", &[&path("benches/workloads/tick.c")]);
        let [plain, ticking] =
            medians(|| [&plain, &ticking].map(|elf| time_profile(scratch, elf, &[])));
        row(&[&workload, &format!("{:.0}%", 100.0 * plain / ticking)]);
    }
}

fn firmware(scratch: &Scratch) {
    let columns = ["workload", "M cycles", "auto", "interpreter"];
    heading("Milliseconds for firmware that waits", &columns);
    for (workload, flags, stop) in [
        ("motion", &[][..], &[][..]),
        ("waits", &["-DWAIT=serial"], &[]),
        (
            "waits",
            &["-DWAIT=serial"],
            &["--stop-on", "a text that never comes", "--stop-after", "10s"],
        ),
        ("waits", &["-DWAIT=eeprom"], &[]),
        ("waits", &["-DWAIT=variable"], &[]),
    ] {
        let elf = build(scratch, workload, "atmega128", flags);
        let cycles = scratch.profile(&elf, stop)["cycles"].as_f64().unwrap() / 1e6;
        let with = |engine| time_profile(scratch, &elf, &[&["--engine", engine], stop].concat());
        let times = medians(|| ["auto", "interpreter"].map(with));
        let [auto, interpreter] = times.map(milliseconds);
        row(&[
            &format!("{workload} {} {}", flags.concat(), stop.first().unwrap_or(&"")),
            &cycles.round(),
            &auto,
            &interpreter,
        ]);
    }
}

fn cores(scratch: &Scratch) {
    heading("Simulated MHz by core", &["workload", "AVRe+", "AVRxm", "AVRxt", "lower share"]);
    // avr-gcc 5.4 knows no AVRxt part, so that program is the XMEGA's with its RAM moved.
    let moved =
        "-Wl,-Tdata=0x806000,--defsym=__stack=0x7fff,--defsym=__DATA_REGION_LENGTH__=0x8000";
    for (workload, _) in FOUR {
        let programs = [
            ("atmega128", build(scratch, workload, "atmega128", &[])),
            ("atxmega32a4u", build(scratch, workload, "atxmega32a4u", &[])),
            ("avr64du32", build(scratch, workload, "atxmega32a4u", &[moved])),
        ];
        let runs = programs.map(|(part, elf)| {
            (scratch.profile(&elf, &["-m", part])["cycles"].as_f64().unwrap(), part, elf)
        });
        let speeds = medians(|| {
            let speed = |(cycles, part, elf): &(f64, &str, String)| {
                cycles / time_profile(scratch, elf, &["-m", part]) / 1e6
            };
            runs.each_ref().map(speed)
        });
        let [a, b, c] = speeds.map(f64::round);
        row(&[&format!("`{workload}`"), &a, &b, &c, &format!("{:.0}%", 100.0 * b.min(c) / a)]);
    }
}

fn growth(scratch: &Scratch) {
    heading("Growth", &["workload", "built with", "M cycles", "ns a cycle", "peak MB"]);
    for (workload, flags) in [
        ("branchy", "-DROUNDS=1500"),
        ("branchy", "-DROUNDS=15000"),
        ("recursion", "-DROUNDS=10000"),
        ("recursion", "-DROUNDS=100000"),
        ("functions", "-DFUNCTIONS=100 -DROUNDS=60000"),
        ("functions", "-DFUNCTIONS=1000 -DROUNDS=30000"),
        // These fill 256 KiB.
        ("functions", "-DFUNCTIONS=10000 -DROUNDS=3000"),
        ("functions", "-DFUNCTIONS=10000 -DROUNDS=30000"),
    ] {
        let part = if workload == "functions" { "atmega2560" } else { "atmega128" };
        let elf = build(scratch, workload, part, &flags.split(' ').collect::<Vec<_>>());
        let cycles = scratch.profile(&elf, &[])["cycles"].as_f64().unwrap();
        let [seconds] = medians(|| [time_profile(scratch, &elf, &[])]);
        let mut command = scratch.command("time");
        command.args(["-f", "%M", env!("CARGO_BIN_EXE_avrprof"), "profile", &elf]);
        let stderr = finish(&mut command, b"").expect(0).stderr;
        let kilobytes: f64 = stderr.lines().last().unwrap().parse().unwrap();
        let [a, b, c] = [(cycles / 1e6, 0), (seconds / cycles * 1e9, 2), (kilobytes / 1e3, 0)]
            .map(|(figure, decimals)| format!("{figure:.decimals$}"));
        row(&[&workload, &flags, &a, &b, &c]);
    }
}

fn optimizations(scratch: &Scratch) {
    heading("Times as long without", &[vec!["optimization"], workloads()].concat());
    let elves =
        Vec::from_iter(workloads().into_iter().map(|it| build(scratch, it, "atmega128", &[])));
    for name in Optimization::VARIANTS.iter().map(<&str>::from) {
        let ratios = elves.iter().map(|elf| {
            let options = [&[][..], &["--engine-without", name]];
            let [with, without] =
                medians(|| options.map(|options| time_profile(scratch, elf, options)));
            format!("{:.1}", without / with)
        });
        let cells = Vec::from_iter([format!("`{name}`")].into_iter().chain(ratios));
        row(&Vec::from_iter(cells.iter().map(|cell| cell as _)));
    }
}

fn commands(scratch: &Scratch) {
    heading("Whole commands", &["command", "ms"]);
    std::fs::copy(build(scratch, "karatsuba", "atmega128", &[]), scratch.path("k.elf")).unwrap();
    let small = path("firmware/asm/karatsuba_160.S");
    scratch.tool("avr-gcc", &["-mmcu=atmega128", "-nostartfiles", &small, "-o", "small.elf"]);
    let functions =
        build(scratch, "functions", "atmega2560", &["-DFUNCTIONS=10000", "-DROUNDS=3000"]);
    std::fs::copy(functions, scratch.path("256k.elf")).unwrap();
    for line in [
        "call small.elf karatsuba_160 out:40 rand:20 rand:20",
        "call k.elf karatsuba_256 out:64 rand:32 rand:32",
        "call k.elf karatsuba_256 out:64 secret:32 secret:32 --check mul",
        "call k.elf karatsuba_256 out:64 secret:32 secret:32 --check mul --runs 1000000",
        "papers",
        "bound 256k.elf",
    ] {
        let [seconds] = medians(|| [time(scratch.avrprof_command().args(line.split(' ')))]);
        row(&[&format!("`{line}`"), &milliseconds(seconds)]);
    }
}

fn main() {
    type Part = fn(&Scratch);
    let parts: [(&str, Part); 7] = [
        ("commands", commands),
        ("interrupts", interrupts),
        ("firmware", firmware),
        ("engines", engines),
        ("cores", cores),
        ("optimizations", optimizations),
        ("growth", growth),
    ];
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let scratch = Scratch::new();
    for (name, part) in parts {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            part(&scratch);
        }
    }
}
