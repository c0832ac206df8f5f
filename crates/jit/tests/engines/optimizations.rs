//! The JIT with some of its optimizations switched off.

use avrprof_jit::Mode;
use avrprof_report::engine::{EngineStats, Optimization, Optimizations};
use avrprof_sim::{Stop, part};
use strum::VariantArray;

use crate::lockstep::{Lockstep, assert_compiled};
use crate::loops::run_loop;
use crate::seeds;
use crate::structured::load;

#[test]
fn no_result_depends_on_an_optimization() {
    let all = Optimization::VARIANTS;
    let choices: Vec<_> = all.chunks(1).chain([all]).map(Optimizations::without).collect();
    let mut stats = vec![EngineStats::default(); choices.len()];
    for seed in seeds(4 * choices.len() as u64) {
        let choice = seed as usize % choices.len();
        let (config, flash) = load(part::atmega128(), seed, 20);
        let mut engines = Lockstep::with(&config, &flash, Mode::Eager, choices[choice], seed);
        assert_eq!(engines.run(u64::MAX), Stop::Sleep, "seed {seed}");
        stats[choice] += &engines.finish();
        stats[choice] += &run_loop(seed, choices[choice]);
    }
    stats.iter().for_each(assert_compiled);
}
