//! One program on both engines, compared at every stop with a machine that goes step by step.

use std::sync::mpsc::{self, Receiver};

use avrprof_isa::{Reg, WordAddress};
use avrprof_jit::{Jit, Mode};
use avrprof_report::engine::{EngineStats, Optimizations};
use avrprof_sim::{Config, Machine, Profile, Stop};

pub struct Lockstep {
    /// The reference, which takes only the interpreter's slow path.
    pub stepped: Machine,
    interpreted: Machine,
    compiled: Machine,
    stats: Receiver<EngineStats>,
    seed: u64,
    /// The cycles awake before the profiles were last cleared.
    dropped: u64,
}

fn processor(machine: &Machine) -> impl std::fmt::Debug + PartialEq {
    let state = &machine.state;
    let registers: Vec<_> = Reg::all().map(|register| state.registers[register.index()]).collect();
    let stack = (state.sp, state.lowest_sp, state.stack_floor);
    let others = (state.pages, state.accumulator);
    (machine.pc, machine.cycles, machine.sleep_cycles, registers, state.sreg(), stack, others)
}

impl Lockstep {
    pub fn new(config: &Config, flash: &[u8], mode: Mode, seed: u64) -> Self {
        Self::with(config, flash, mode, Optimizations::default(), seed)
    }

    pub fn with(
        config: &Config,
        flash: &[u8],
        mode: Mode,
        optimizations: Optimizations,
        seed: u64,
    ) -> Self {
        let (sender, stats) = mpsc::channel();
        let [stepped, interpreted, mut compiled] =
            [(); 3].map(|()| Machine::new(config.clone(), flash).unwrap());
        compiled.accelerate(Box::new(Jit::new(mode, optimizations, move |stats| {
            _ = sender.send(stats.clone())
        })));
        Self { stepped, interpreted, compiled, stats, seed, dropped: 0 }
    }

    pub fn each(&mut self, change: impl Fn(&mut Machine)) {
        [&mut self.stepped, &mut self.interpreted, &mut self.compiled].into_iter().for_each(change);
    }

    /// Has the JIT start over, now with counts to tell it the likely paths.
    pub fn recompile(&mut self) {
        self.compiled.set_breakpoint(WordAddress(0), true);
        self.compiled.set_breakpoint(WordAddress(0), false);
    }

    pub fn run(&mut self, cycles: u64) -> Stop {
        let (seed, from) = (self.seed, self.stepped.pc);
        let limit = self.stepped.cycles.saturating_add(cycles);
        let stop = self.stepped.run_observed(limit, |_, _| {});
        for (name, machine) in [("interpreter", &mut self.interpreted), ("JIT", &mut self.compiled)]
        {
            assert_eq!(
                (machine.run(limit), processor(machine)),
                (stop, processor(&self.stepped)),
                "{name}, seed {seed}, from {from:?}"
            );
            assert!(machine.state.data == self.stepped.state.data, "{name}'s memory, seed {seed}");
        }
        stop
    }

    /// Returns the profile on which all agree.
    pub fn compare_profiles(&mut self) -> Profile {
        let (seed, profile) = (self.seed, self.stepped.profile());
        assert_eq!(self.interpreted.profile(), profile, "interpreter, seed {seed}");
        assert_eq!(self.compiled.profile(), profile, "JIT, seed {seed}");
        let cycles: u64 = profile.executed.iter().map(|executed| executed.cycles).sum();
        assert_eq!(self.dropped + cycles, self.stepped.awake_cycles(), "seed {seed}");
        profile
    }

    /// Compares the profiles, and returns what the JIT did.
    pub fn finish(mut self) -> EngineStats {
        self.compare_profiles();
        drop(self.compiled);
        let stats = self.stats.recv().unwrap();
        assert_eq!(stats.obstacle, None, "seed {}", self.seed);
        assert_eq!(stats.cycles(), self.stepped.awake_cycles(), "seed {}", self.seed);
        stats
    }

    pub fn clear_profiles(&mut self) {
        self.compare_profiles();
        self.each(Machine::clear_profile);
        self.dropped = self.stepped.awake_cycles();
    }
}

/// Asserts that over a quarter of the cycles ran as compiled code. Otherwise a test might only
/// compare the interpreter with itself.
#[track_caller]
pub fn assert_compiled(stats: &EngineStats) {
    assert!(4 * stats.compiled_cycles > stats.cycles(), "{stats:?}");
}
