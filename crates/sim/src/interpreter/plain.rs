//! Instructions that need only registers and plain RAM, in a loop that calls nothing.
//!
//! That lets the host keep all it needs in its own registers. An instruction that turns out to
//! need more is undone, and left to the general core.

use std::hint::cold_path;

use avrprof_isa::{Core, DataAddress, Flag, WordAddress};

use super::Onward;
use crate::calls::TransferKind;
use crate::flash::Flash;
use crate::program::Slot;
use crate::{Access, Machine, State};
use avrprof_isa::semantics::{self, Cell, Concrete, Cpu, Signal};

/// One instruction's view of the machine.
struct Plain<'a> {
    state: &'a mut State,
    flash: &'a Flash,
    next: WordAddress,
    /// What the last cells to be set held before, latest first. A pointer takes two, and the
    /// longest return address three.
    overwritten: [Option<(Cell, u32)>; 3],
    declined: bool,
}

/// Where and when the loop stands.
struct Position {
    pc: WordAddress,
    cycles: u64,
}

impl Machine {
    /// Goes on until the cycle `pause`, or an instruction that is marked or not plain.
    pub(super) fn interpret_plain(&mut self) {
        loop {
            let mut at = Position { pc: self.pc, cycles: self.cycles };
            let (slots, flash) = (&mut self.program.slots, &self.program.flash);
            let transfer = run(&mut self.state, slots, flash, &mut at, self.pause);
            (self.pc, self.cycles) = (at.pc, at.cycles);
            let Some((kind, to)) = transfer else { return };
            self.pc = self.program.flash.wrap(to);
            self.transfer(kind, at.pc, self.pc);
        }
    }
}

/// Stops on an instruction that has made a transfer, and returns that.
#[inline(never)]
fn run(
    state: &mut State,
    slots: &mut [Slot],
    flash: &Flash,
    at: &mut Position,
    pause: u64,
) -> Option<(TransferKind, WordAddress)> {
    let (mut pc, mut cycles, mut transfer) = (at.pc, at.cycles, None);
    while cycles < pause && pc.index() < slots.len() {
        let slot = &mut slots[pc.index()];
        if !slot.marks.is_empty() {
            break;
        }
        let mut next = pc.offset(1);
        // As a branch, this keeps the load of `words` off the path to the next instruction.
        if slot.words == 2 {
            cold_path();
            next = pc.offset(2);
        }
        let mut core = Plain { state, flash, next, overwritten: [None; _], declined: false };
        let control = semantics::execute(&mut core, &slot.instruction);
        if core.declined {
            break;
        }
        slot.count += 1;
        cycles += u64::from(slot.cycles);
        match Onward::of(control, slot, &mut cycles) {
            Onward::Next => pc = next,
            Onward::Jump(to) => pc = to,
            Onward::Transfer(kind, to) => {
                transfer = Some((kind, to));
                break;
            }
        }
    }
    *at = Position { pc, cycles };
    transfer
}

impl Plain<'_> {
    /// Flags, RAM and the lowest SP are not put back: the general core runs this instruction
    /// next, and writes the same to them.
    #[inline(always)]
    fn decline(&mut self) {
        cold_path();
        for (cell, value) in std::mem::take(&mut self.overwritten).into_iter().flatten() {
            self.state.set(cell, value);
        }
        self.declined = true;
    }

    /// Whether the access goes ahead.
    #[inline(always)]
    fn reaches(&mut self, address: DataAddress, access: Access) -> bool {
        if !self.state.is_plain(address, access) {
            self.decline();
        }
        !self.declined
    }
}

impl Concrete for Plain<'_> {}

impl Cpu for Plain<'_> {
    #[inline(always)]
    fn core(&self) -> &Core {
        &self.flash.core
    }

    #[inline(always)]
    fn return_address(&self) -> u32 {
        self.flash.wrap(self.next).0
    }

    #[inline(always)]
    fn get(&mut self, cell: Cell) -> u32 {
        self.state.get(cell)
    }

    #[inline(always)]
    fn set(&mut self, cell: Cell, value: u32) {
        if !self.declined {
            let [latest, earlier, _] = self.overwritten;
            self.overwritten = [Some((cell, self.state.get(cell))), latest, earlier];
            self.state.set(cell, value);
        }
    }

    #[inline(always)]
    fn set_flag_from(&mut self, flag: Flag, value: u32, index: u32) {
        self.state.set_flag_from(flag, value, index);
    }

    #[inline(always)]
    fn load(&mut self, address: u32) -> u32 {
        self.load_address(DataAddress(address as u16))
    }

    #[inline(always)]
    fn store(&mut self, address: u32, value: u32) {
        self.store_address(DataAddress(address as u16), value);
    }

    #[inline(always)]
    fn load_address(&mut self, address: DataAddress) -> u32 {
        if self.reaches(address, Access::Read) {
            self.state.data[address.index()].into()
        } else {
            0
        }
    }

    #[inline(always)]
    fn store_address(&mut self, address: DataAddress, value: u32) {
        if self.reaches(address, Access::Write) {
            self.state.data[address.index()] = value as u8;
        }
    }

    #[inline(always)]
    fn load_flash(&mut self, address: u32) -> u32 {
        self.flash.byte(address).into()
    }

    #[inline(always)]
    fn store_port_bit(&mut self, _: DataAddress, _: u8, _: bool) {
        self.decline();
    }

    #[inline(always)]
    fn grow_stack(&mut self, sp: u32) {
        if !self.declined && !self.state.grow_stack(sp as u16) {
            self.decline();
        }
    }

    #[inline(always)]
    fn write_stack_pointer(&mut self, _: u32) {
        self.decline();
    }

    #[inline(always)]
    fn signal(&mut self, _: Signal) {
        self.decline();
    }
}
