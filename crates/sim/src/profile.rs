//! What a run has counted.

use avrprof_isa::{Instruction, WordAddress};

use crate::calls::CallProfile;
use crate::{Machine, WarningKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    /// By ascending address. Their cycles add up to those that the machine was awake.
    pub executed: Vec<Executed>,
    pub calls: CallProfile,
}

/// An instruction that ran. One that faulted on an access did; an illegal one did not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Executed {
    pub address: WordAddress,
    /// An address in the function that is charged: `address`, or for a vector its handler's.
    pub owner: WordAddress,
    pub instruction: Instruction,
    pub count: u64,
    /// How often the branch or skip was taken.
    pub taken: u64,
    /// Over all executions, stalls included, and for a vector the entries into its interrupt.
    pub cycles: u64,
}

impl Machine {
    /// The profile so far, as if every open call ended now.
    pub fn profile(&mut self) -> Profile {
        self.flush_counts();
        let executed = self.program.decoded().iter().filter_map(|&address| {
            let slot = self.program.slot(address)?;
            let cycles = slot.count * u64::from(slot.cycles)
                + slot.taken * u64::from(slot.taken_cycles)
                + self.stalls.get(&address).unwrap_or(&0);
            let (instruction, count, taken) = (slot.instruction, slot.count, slot.taken);
            let vector = self.handlers.iter().find(|&&(vector, _)| vector == address);
            let owner = vector.map_or(address, |&(_, handler)| handler);
            (cycles > 0).then_some(Executed { address, owner, instruction, count, taken, cycles })
        });
        let mut executed: Vec<_> = executed.collect();
        executed.sort_unstable_by_key(|executed| executed.address);
        // Looking only now costs the engines nothing.
        for it in executed.iter().filter(|it| it.instruction.has_undefined_result()) {
            self.warn_at(it.address, WarningKind::UndefinedResult(it.instruction));
        }
        let time = self.awake_cycles();
        Profile { executed, calls: self.calls.stack().profile(self.state.lowest_sp, time) }
    }

    /// The `stack_bytes` that [`Machine::profile`] would give, without the cost of building it.
    pub fn deepest_stack_bytes(&mut self) -> u32 {
        self.calls.stack().deepest_bytes(self.state.lowest_sp)
    }

    /// Drops all counts, as of start-up code. Follow it with [`Machine::call`].
    pub fn clear_profile(&mut self) {
        let origin = self.host.counter_origins[1].wrapping_sub(self.instructions());
        self.host.counter_origins[1] = origin;
        for slot in &mut self.program.slots {
            (slot.count, slot.taken) = (0, 0);
        }
        self.stalls.clear();
        self.handlers.clear();
        self.regions = Default::default();
        self.host.warnings.clear();
        self.calls.stack().clear();
    }

    /// How many instructions the profile has counted.
    pub(crate) fn instructions(&mut self) -> u64 {
        self.flush_counts();
        let slots = self.program.decoded().iter().filter_map(|&at| self.program.slot(at));
        slots.map(|slot| slot.count).sum()
    }

    /// Brings the counters of the program up to date with what compiled code has executed.
    pub fn flush_counts(&mut self) {
        if let Some(accelerator) = &mut self.accelerator {
            accelerator.flush_counts(&mut self.program);
        }
    }
}
