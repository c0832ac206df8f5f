//! What an instruction reads and writes, found by executing it on values that hold nothing.

use bitflags::bitflags;

use super::cell::{Cell, Cells};
use super::cpu::{Cpu, Signal};
use super::des::DesOperands;
use super::domain::Domain;
use super::execute::execute;
use crate::address::DataAddress;
use crate::core::Core;
use crate::instruction::Instruction;

/// What an instruction reads and writes, whatever values it meets. Where it goes next is its
/// [`Instruction::flow`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// A cell that is reached through a pointer is in neither set. Nor is an operand read if the
    /// result cannot depend on it, as in `EOR r1, r1`.
    pub reads: Cells,
    pub writes: Cells,
    pub side_effects: SideEffects,
}

bitflags! {
    /// What an instruction does apart from reading and writing cells.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SideEffects: u8 {
        /// It reads RAM or a peripheral.
        const LOADS = 1;
        const STORES = 1 << 1;
        const LOADS_FLASH = 1 << 2;
        /// It writes SPL or SPH, which may switch stacks.
        const SETS_SP = 1 << 3;
        /// It sends the machine a [`Signal`].
        const SIGNALS = 1 << 4;
    }
}

impl Effects {
    pub fn of(core: &Core, instruction: &Instruction) -> Self {
        let mut observer = Observer { core, effects: Self::default() };
        execute(&mut observer, instruction);
        observer.effects
    }

    /// Whether the instruction has any of these side effects.
    pub fn has(&self, side_effects: SideEffects) -> bool {
        self.side_effects.intersects(side_effects)
    }
}

struct Observer<'a> {
    core: &'a Core,
    effects: Effects,
}

impl Domain for Observer<'_> {
    type Value = ();

    fn constant(&mut self, _: u32) {}
    fn and(&mut self, _: (), _: ()) {}
    fn or(&mut self, _: (), _: ()) {}
    fn xor(&mut self, _: (), _: ()) {}
    fn multiply(&mut self, _: (), _: ()) {}
    fn offset(&mut self, _: (), _: i32) {}
    fn field(&mut self, _: (), _: u32, _: u32) {}
    fn join(&mut self, _: (), _: u32, _: ()) {}
    fn is_zero(&mut self, _: ()) {}

    fn add(&mut self, _: (), _: (), _: ()) -> [(); 2] {
        [(); 2]
    }

    fn subtract(&mut self, _: (), _: (), _: ()) -> [(); 2] {
        [(); 2]
    }
}

impl Cpu for Observer<'_> {
    fn core(&self) -> &Core {
        self.core
    }

    fn return_address(&self) -> u32 {
        0
    }

    fn get(&mut self, cell: Cell) {
        self.effects.reads.insert(cell);
    }

    fn set(&mut self, cell: Cell, _: ()) {
        self.effects.writes.insert(cell);
    }

    fn load(&mut self, _: ()) {
        self.effects.side_effects |= SideEffects::LOADS;
    }

    fn store(&mut self, _: (), _: ()) {
        self.effects.side_effects |= SideEffects::STORES;
    }

    fn load_address(&mut self, _: DataAddress) {
        self.load(());
    }

    fn store_address(&mut self, _: DataAddress, _: ()) {
        self.store((), ());
    }

    fn load_flash(&mut self, _: ()) {
        self.effects.side_effects |= SideEffects::LOADS_FLASH;
    }

    fn store_port_bit(&mut self, _: DataAddress, _: u8, _: bool) {
        self.store((), ());
    }

    fn write_stack_pointer(&mut self, _: (), _: u8) {
        self.set(Cell::StackPointer, ());
        self.effects.side_effects |= SideEffects::SETS_SP;
    }

    fn des_round(&mut self, _: DesOperands<()>) -> [(); 8] {
        // Its time depends on the instruction before it, which only the machine knows.
        self.effects.side_effects |= SideEffects::SIGNALS;
        [(); 8]
    }

    fn signal(&mut self, _: Signal) {
        self.effects.side_effects |= SideEffects::SIGNALS;
    }
}
