//! What an instruction is about to do, worked out once for all who watch an inspected run.

use avrprof_isa::semantics::{Cell, Effects};
use avrprof_isa::{
    Addressing, Class, DataAddress, Features, Flag, Instruction, Op, Reg, WordAddress,
};
use avrprof_sim::{Access, Classified, Machine};

#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub pc: WordAddress,
    pub instruction: &'a Instruction,
    /// The registers and flags that it reads and writes.
    pub effects: Effects,
    /// What a load, a store, `PUSH` or `POP` reaches.
    pub memory: Option<Reach>,
    /// Whether the last write of the interrupt flag was a `CLI`, so that no interrupt can come
    /// whoever the caller is.
    pub is_atomic: bool,
    /// What the markers just before it have declared secret or public.
    pub classified: &'a [Classified],
}

#[derive(Clone, Copy)]
pub enum Reach {
    Data(usize, Access),
    /// A byte address.
    Flash(u32),
}

impl<'a> Step<'a> {
    /// `machine` is about to execute `instruction`. `was_atomic` comes from the step before.
    #[inline]
    pub fn new(
        machine: &Machine,
        instruction: &'a Instruction,
        was_atomic: bool,
        classified: &'a [Classified],
    ) -> Self {
        let effects = Effects::of(machine.core(), instruction);
        let writes_flag = effects.writes.contains(Cell::Flag(Flag::I));
        Self {
            pc: machine.pc,
            instruction,
            effects,
            classified,
            memory: reach(machine, instruction),
            is_atomic: if writes_flag { instruction.op == Op::Bclr } else { was_atomic },
        }
    }
}

#[inline]
fn reach(machine: &Machine, instruction: &Instruction) -> Option<Reach> {
    let access = match instruction.class() {
        Class::Load | Class::Stack if instruction.op != Op::Push => Access::Read,
        Class::Store | Class::Stack => Access::Write,
        _ if instruction.op.spec().needs == Features::RMW => Access::Write,
        _ => return None,
    };
    let (state, k) = (&machine.state, instruction.k as u16);
    let flash = |page: u32| Some(Reach::Flash(page << 16 | u32::from(state.pair(Reg::Z))));
    let address = match instruction.op {
        Op::Push => state.sp,
        Op::Pop => state.sp.wrapping_add(1),
        Op::Lds | Op::Sts | Op::LdsShort | Op::StsShort => k,
        Op::Elpm | Op::ElpmZ | Op::ElpmZInc => return flash(state.get(Cell::Rampz)),
        Op::Lpm | Op::LpmZ | Op::LpmZInc => return flash(0),
        _ => {
            let (pointer, addressing) = instruction.pointer()?;
            let before = u16::from(addressing == Addressing::PreDecrement);
            state.pair(pointer).wrapping_add(k).wrapping_sub(before)
        }
    };
    let mapped = machine.flash_address(DataAddress(address)).filter(|_| access == Access::Read);
    Some(mapped.map_or(Reach::Data(address.into(), access), Reach::Flash))
}

/// The calls that are under way, innermost first.
pub fn callers(machine: &mut Machine) -> Vec<WordAddress> {
    /// A deep recursion would fill a page.
    const MAX_CALLERS: usize = 16;
    machine.profiler.calls.stack().backtrace().take(MAX_CALLERS).collect()
}
