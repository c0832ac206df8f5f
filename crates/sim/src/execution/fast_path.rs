//! The interpreter's fast path, for the instructions that need only registers and plain memory.
//!
//! Its loop calls no function, so the host can keep all that it needs in its own registers. An
//! instruction that turns out to need more is undone, and left to the slow path. For example,
//! `LD r0, X+` has already stepped X when its address proves to be an I/O register.

use std::hint::cold_path;

use avrprof_isa::semantics::{self, Cell, Concrete, Cpu, DesOperands, Signal};
use avrprof_isa::{Core, DataAddress, Flag, WordAddress};

use super::onward::{Onward, take};
use crate::calls::TransferKind;
use crate::flash::Flash;
use crate::machine::Machine;
use crate::program::Slot;
use crate::state::{Plain, State};

/// One instruction's view of the machine.
struct FastPath<'a> {
    state: &'a mut State,
    flash: &'a Flash,
    next: WordAddress,
    undo: Undo,
    /// The instruction has been undone, and changes nothing from here on.
    declined: bool,
    has_read_flash: bool,
}

/// What an instruction has overwritten. One that would overfill a list is declined before that
/// write, so none is ever lost. The compiler drops all this where no decline can follow. Flags are
/// not kept, since no instruction writes one before the last point at which it may be declined.
#[derive(Default)]
struct Undo {
    /// The latest come first. `ELPM Rd, Z+` writes four cells, and a call up to three bytes.
    cells: [Option<(Cell, u32)>; 4],
    bytes: [Option<(DataAddress, u8)>; 3],
    lowest_sp: Option<u16>,
}

/// Where and when the loop stands.
struct Position {
    pc: WordAddress,
    cycles: u64,
}

impl Machine {
    /// Goes on until the cycle `pause`, or an instruction that is marked or needs the slow path.
    pub(super) fn run_fast_path(&mut self, pause: u64) {
        loop {
            let mut at = Position { pc: self.pc, cycles: self.cycles };
            let (slots, flash) = (&mut self.program.slots, &self.program.flash);
            let transfer = run(&mut self.state, slots, flash, &mut at, pause);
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
        let undo = Undo::default();
        let mut cpu = FastPath { state, flash, next, undo, declined: false, has_read_flash: false };
        let control = semantics::execute(&mut cpu, &slot.instruction);
        if cpu.declined {
            break;
        }
        if cpu.has_read_flash {
            cold_path();
            take(slot, &mut cycles);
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

impl FastPath<'_> {
    #[inline(always)]
    fn decline(&mut self) {
        cold_path();
        let Undo { cells, bytes, lowest_sp } = std::mem::take(&mut self.undo);
        let state = &mut *self.state;
        for (cell, value) in cells.into_iter().flatten() {
            state.set(cell, value);
        }
        for (address, byte) in bytes.into_iter().flatten() {
            state.data[address.index()] = byte;
        }
        if let Some(lowest_sp) = lowest_sp {
            state.lowest_sp = lowest_sp;
        }
        self.declined = true;
    }
}

impl Concrete for FastPath<'_> {}

impl Cpu for FastPath<'_> {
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
        match (cell, self.undo.cells) {
            _ if self.declined => return,
            (Cell::Flag(Flag::I), _) if self.state.flag(Flag::I) => return self.decline(),
            (Cell::Flag(_), _) => {}
            (_, [a, b, c, None]) => self.undo.cells = [Some((cell, self.state.get(cell))), a, b, c],
            _ => return self.decline(),
        }
        self.state.set(cell, value);
    }

    #[inline(always)]
    fn set_flag_from(&mut self, flag: Flag, value: u32, index: u32) {
        if !self.declined {
            self.state.set_flag_from(flag, value, index);
        }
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
        if !self.state.is_plain(address, Plain::ReadRam) {
            cold_path();
            self.has_read_flash = true;
            if !self.state.is_plain(address, Plain::ReadFlash) {
                self.decline();
            }
        }
        self.state.data[address.index()].into()
    }

    #[inline(always)]
    fn store_address(&mut self, address: DataAddress, value: u32) {
        if !self.state.is_plain(address, Plain::WriteRam) {
            self.decline();
        }
        if !self.declined {
            let [a, b, None] = self.undo.bytes else { return self.decline() };
            let before = std::mem::replace(&mut self.state.data[address.index()], value as u8);
            self.undo.bytes = [Some((address, before)), a, b];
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
        if !self.declined {
            self.undo.lowest_sp.get_or_insert(self.state.lowest_sp);
            if !self.state.grow_stack(sp as u16) {
                self.decline();
            }
        }
    }

    #[inline(always)]
    fn write_stack_pointer(&mut self, _: u32, _: u8) {
        self.decline();
    }

    #[inline(always)]
    fn select_page(&mut self, _: Cell, page: u32) {
        if page != 0 {
            self.decline();
        }
    }

    #[inline(always)]
    fn des_round(&mut self, operands: DesOperands<u32>) -> [u32; 8] {
        self.decline();
        operands.block
    }

    #[inline(always)]
    fn signal(&mut self, _: Signal) {
        self.decline();
    }
}
