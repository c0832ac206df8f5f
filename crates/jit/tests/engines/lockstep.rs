//! One program on both engines, compared at every stop.

use avrprof_isa::Reg;
use avrprof_jit::{Jit, Mode};
use avrprof_sim::{Config, Machine, Stop};

pub struct Lockstep {
    pub interpreted: Machine,
    pub compiled: Machine,
    pub seed: u64,
}

fn processor(machine: &Machine) -> impl std::fmt::Debug + PartialEq {
    let state = &machine.state;
    let registers: Vec<_> = Reg::all().map(|register| state.registers[register.index()]).collect();
    let stack = (state.sp, state.lowest_sp, state.stack_floor);
    let others = (state.rampz, state.eind, state.accumulator);
    (machine.pc, machine.cycles, machine.sleep_cycles, registers, state.sreg(), stack, others)
}

impl Lockstep {
    pub fn new(config: &Config, flash: &[u8], mode: Mode, seed: u64) -> Self {
        let [interpreted, mut compiled] =
            [(); 2].map(|()| Machine::new(config.clone(), flash).unwrap());
        compiled.accelerate(Box::new(Jit::new(mode)));
        Self { interpreted, compiled, seed }
    }

    pub fn both(&mut self, change: impl Fn(&mut Machine)) {
        change(&mut self.interpreted);
        change(&mut self.compiled);
    }

    pub fn run(&mut self, cycles: u64) -> Stop {
        let (seed, from) = (self.seed, self.interpreted.pc);
        let limit = self.interpreted.cycles.saturating_add(cycles);
        let stop = self.interpreted.run(limit);
        assert_eq!(
            (stop, processor(&self.interpreted)),
            (self.compiled.run(limit), processor(&self.compiled)),
            "seed {seed}, from {from:?}"
        );
        assert!(self.interpreted.state.data == self.compiled.state.data, "memory, seed {seed}");
        stop
    }

    pub fn compare_profiles(&mut self) {
        let profile = self.interpreted.profile();
        assert_eq!(profile, self.compiled.profile(), "seed {}", self.seed);
        let cycles: u64 = profile.executed.iter().map(|executed| executed.cycles).sum();
        assert_eq!(cycles, self.interpreted.awake_cycles(), "seed {}", self.seed);
    }
}
