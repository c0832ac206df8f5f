//! Criterion benchmarks of the parts of a run, inside one process. Elements are simulated cycles.

mod common;

use std::hint::black_box;
use std::path::Path;

use avrprof_image::Image;
use avrprof_run::engine::Engine;
use avrprof_run::{MachineOptions, Target};
use common::{FOUR, Scratch, build};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

const STRETCH: u64 = 1_000_000;
/// By then the JIT has compiled what is hot.
const WARM_UP: u64 = 200_000_000;

fn target(elf: &str, engine: Engine) -> Target {
    let image = Image::load(Path::new(elf)).unwrap();
    Target::new(image, &MachineOptions { engine: Some(engine), ..MachineOptions::default() })
        .unwrap()
}

fn steady_state(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    for (workload, _) in FOUR {
        let elf = build(&scratch, workload, "atmega128", &["-DROUNDS=4000000000"]);
        let mut group = criterion.benchmark_group(workload);
        group.throughput(Throughput::Elements(STRETCH));
        for (name, engine) in [("interpreter", Engine::Interpreter), ("auto", Engine::Auto)] {
            let mut machine = target(&elf, engine).machine();
            machine.run(WARM_UP);
            group.bench_function(name, |bencher| {
                bencher.iter(|| machine.run(machine.cycles + STRETCH))
            });
        }
    }
}

fn start_up(criterion: &mut Criterion) {
    let scratch = Scratch::new();
    let elf = build(&scratch, "branchy", "atmega128", &[]);
    criterion
        .bench_function("load", |bencher| bencher.iter(|| target(&elf, Engine::Auto).machine()));
    let eager = target(&elf, Engine::Jit);
    criterion.bench_function("compile", |bencher| bencher.iter(|| eager.machine().run(STRETCH)));
    criterion.bench_function("decode", |bencher| {
        bencher.iter(|| {
            (0..=u16::MAX).filter_map(|word| avrprof_isa::decode(black_box(word), 0)).count()
        });
    });
}

criterion_group!(benches, steady_state, start_up);
criterion_main!(benches);
