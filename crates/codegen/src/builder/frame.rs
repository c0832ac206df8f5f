//! The frame that avr-gcc's calling convention forces.

use avrprof_isa::semantics::Effects;
use avrprof_isa::{Convention, Core, CpuVersion, Flow, Instruction, Reg};

use super::{Asm, Item, R1, Target};

/// Every core with a multiplier has this convention, and the same effects of its instructions.
const CONVENTION: Convention = CpuVersion::AvrePlus.convention();
const ANY_CORE: Core = Core::with_multiplier(CpuVersion::AvrePlus);

/// A set of registers.
#[derive(Clone, Copy)]
struct Registers(u32);

impl Registers {
    fn contains(self, register: Reg) -> bool {
        self.0 >> register.number() & 1 == 1
    }

    fn iter(self) -> impl DoubleEndedIterator<Item = Reg> {
        Reg::all().filter(move |&register| self.contains(register))
    }

    fn pair(low: Reg) -> u32 {
        3 << low.number()
    }

    fn written_by(instruction: Instruction) -> Self {
        let written = Effects::of(&ANY_CORE, &instruction).writes.registers();
        Self(written.map(|register| 1 << register.number()).sum())
    }
}

impl Asm {
    /// Makes this fragment the body of a function that C can call. Its frame pushes the call-saved
    /// registers that the body and its callees write, makes each `(pointer, argument)` move, and
    /// afterwards pops, clears r1 if need be, and returns. The body leaves by falling off its end.
    pub fn frame(&mut self, pointers: &[(Reg, Reg)]) {
        self.frame = Some(pointers.to_vec());
    }

    /// The registers that this fragment and its callees write, its own frame apart.
    /// `file` holds the subroutines, and `seen` those that are counted already.
    fn written<'a>(&'a self, file: &'a Asm, seen: &mut Vec<&'a str>) -> Registers {
        let mut written = 0;
        for (instruction, target) in self.items.iter().filter_map(Item::instruction) {
            written |= Registers::written_by(instruction).0;
            if let Some(Target::Subroutine(name)) = target
                && !seen.contains(&name.as_str())
            {
                seen.push(name);
                let callee = file.find_subroutine(name);
                let callee = callee.unwrap_or_else(|| panic!("no subroutine `{name}`"));
                written |= match callee.frame {
                    Some(_) => call_used(),
                    None => callee.written(file, seen).0,
                };
            }
        }
        Registers(written)
    }

    /// The whole function: this body, with its frame or its `RET`.
    pub(super) fn function(&self, file: &Asm, core: CpuVersion) -> Vec<Item> {
        let mut whole = Asm::new();
        let Some(pointers) = &self.frame else {
            whole.extend_for(core, &self.items);
            if self.falls_off_end() {
                whole.ret();
            }
            return whole.items;
        };
        let mut written = self.written(file, &mut Vec::new());
        pointers.iter().for_each(|&(pointer, _)| written.0 |= Registers::pair(pointer));
        let saved = || written.iter().filter(|&register| CONVENTION.is_call_saved(register));

        saved().for_each(|register| whole.push(register));
        pointers.iter().for_each(|&(pointer, source)| whole.movw(pointer, source));
        whole.extend_for(core, &self.items);
        whole.comment("Restore what the caller expects.");
        whole.unname_all();
        saved().rev().for_each(|register| whole.pop(register));
        if written.contains(R1) {
            whole.clr(R1);
        }
        whole.ret();
        whole.items
    }

    fn falls_off_end(&self) -> bool {
        let mut flows = self.items.iter().rev().filter_map(|item| match item {
            Item::Instruction(instruction, _) => Some(instruction.flow()),
            Item::Label(_) | Item::WriteSp(_) => Some(Flow::Next),
            _ => None,
        });
        !matches!(flows.next(), Some(Flow::Jump | Flow::Return)) || flows.next() == Some(Flow::Skip)
    }
}

/// What a function that keeps the ABI may leave changed.
fn call_used() -> u32 {
    let free = Reg::all().filter(|&register| !CONVENTION.is_call_saved(register) && register != R1);
    free.map(|register| 1 << register.number()).sum()
}
