//! avrprof with its full profile on, against QEMU and simavr: whole processes, start-up included.

mod common;

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Instant;

use common::{FOUR, MORE, Scratch, build, finish, heading, medians, row, time_profile};

/// QEMU has no ATmega128 and never exits, so it runs the program on an ATmega1280 until the
/// checksum has arrived.
fn time_qemu(scratch: &Scratch, elf: &str, checksum: &str) -> f64 {
    let mut command = scratch.command("qemu-system-avr");
    command.args(["-M", "mega", "-bios", elf, "-display", "none", "-monitor", "none"]);
    command.args(["-serial", "stdio"]).stdin(Stdio::null()).stdout(Stdio::piped());
    let start = Instant::now();
    let mut qemu = command.spawn().expect("this needs qemu-system-avr (Debian: qemu-system-misc)");
    let line = BufReader::new(qemu.stdout.take().unwrap()).lines().next();
    let seconds = start.elapsed().as_secs_f64();
    qemu.kill().unwrap();
    qemu.wait().unwrap();
    assert_eq!(line.unwrap().unwrap(), checksum);
    seconds
}

/// Prints the workload's row, and returns how many times faster avrprof is than QEMU and than
/// simavr, and its interpreter than simavr.
fn compare(scratch: &Scratch, workload: &str, expected: Option<&str>) -> [f64; 3] {
    // QEMU lacks the 8-bit timer that an Arduino's clock runs on.
    let is_sketch = workload == "sketch";
    let part = if is_sketch { "atmega328p" } else { "atmega128" };
    let elf = build(scratch, workload, part, &[]);
    let for_qemu = (!is_sketch).then(|| build(scratch, workload, "atmega1280", &[]));

    let outcome = scratch.avrprof(&["profile", &elf, "--format", "json"]).expect(0);
    let (checksum, cycles) = (outcome.stderr.trim(), outcome.json()["cycles"].as_f64().unwrap());
    assert_eq!(checksum, expected.unwrap_or(checksum));
    // simavr takes many seconds, which one run measures well enough.
    let mut simavr = scratch.command("simavr");
    let start = Instant::now();
    let printed = finish(simavr.args(["-m", part, "-f", "16000000", &elf]), b"").expect(0).stderr;
    let simavr = start.elapsed().as_secs_f64();
    assert!(printed.contains(checksum), "{workload}");

    let [ours, interpreter, qemu] = medians(|| {
        [
            time_profile(scratch, &elf, &[]),
            time_profile(scratch, &elf, &["--engine", "interpreter"]),
            for_qemu.as_ref().map_or(f64::NAN, |elf| time_qemu(scratch, elf, checksum)),
        ]
    });
    let [m_cycles, a, b, c, d] =
        [1.0, ours, interpreter, qemu, simavr].map(|s| show(cycles / s / 1e6, 0));
    let ratios = [qemu / ours, simavr / ours, simavr / interpreter];
    let [x, y, z] = ratios.map(|ratio| show(ratio, 1));
    row(&[&workload, &m_cycles, &a, &b, &c, &d, &x, &y, &z]);
    ratios
}

fn show(figure: f64, decimals: usize) -> String {
    if figure.is_nan() { "-".to_owned() } else { format!("{figure:.decimals$}") }
}

fn main() {
    let scratch = Scratch::new();
    let speeds = ["workload", "M cycles", "avrprof", "interpreter", "QEMU", "simavr"];
    let ratios = ["× QEMU", "× simavr", "interpreter × simavr"];
    heading("Simulated MHz, and their ratios", &[&speeds[..], &ratios].concat());
    let checked = FOUR.map(|(workload, checksum)| (workload, Some(checksum)));
    let others = MORE.into_iter().chain(["sketch"]).map(|workload| (workload, None));
    let all = checked.into_iter().chain(others).map(|(name, sum)| compare(&scratch, name, sum));
    let all: Vec<_> = all.collect();
    let column = |index: usize| all.iter().map(move |it| it[index]).filter(|it| !it.is_nan());
    let mean = |index| column(index).product::<f64>().powf(1.0 / column(index).count() as f64);
    let lowest = |index| column(index).fold(f64::INFINITY, f64::min);
    for (name, ratios) in
        [("geometric mean", [0, 1, 2].map(mean)), ("lowest", [0, 1, 2].map(lowest))]
    {
        let [x, y, z] = ratios.map(|ratio| show(ratio, 1));
        row(&[&name, &"", &"", &"", &"", &"", &x, &y, &z]);
    }
}
