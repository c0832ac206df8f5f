//! The semantics on plain values.

use std::hint::cold_path;

use avrprof_isa::{DataAddress, WordAddress};

use crate::calls::TransferKind;
use crate::program::{Marks, Slot};
use crate::semantics::{self, Cell, Control, Core, Signal};
use crate::{Access, Config, Fault, FaultKind, Machine, Stop};

/// The machine during one instruction. `pc` and `cycles` stay in host registers, and reach the
/// machine only when something beyond plain RAM needs them.
struct Interpreter<'a> {
    machine: &'a mut Machine,
    pc: WordAddress,
    next: WordAddress,
    /// The cycle at which the instruction ends.
    cycles: u64,
}

impl Machine {
    /// Runs at least one instruction, and goes on until the cycle `pause`, a stop, or an
    /// instruction at which the accelerator or a breakpoint is waiting.
    pub(crate) fn interpret(&mut self) {
        self.step();
        while self.cycles < self.pause {
            self.interpret_unmarked();
            let marks = Marks::MAY_STOP.with(Marks::ACCELERATED);
            // A direct call may return to beyond the program.
            let waiting = self.program.slot(self.pc).is_none_or(|slot| slot.marks.any_of(marks));
            if waiting || self.cycles >= self.pause {
                break;
            }
            self.step();
        }
    }

    #[inline(never)]
    fn interpret_unmarked(&mut self) {
        let mut core = Interpreter::new(self);
        while core.cycles < core.machine.pause {
            match core.machine.program.slots.get_mut(core.pc.index()) {
                Some(slot) if slot.marks == Marks::NONE => {
                    slot.count += 1;
                    let slot = *slot;
                    core.execute(&slot);
                }
                _ => break,
            }
        }
        core.machine();
    }

    /// Runs one instruction, whatever its marks.
    #[inline(never)]
    pub(crate) fn step(&mut self) {
        let from = self.pc;
        let slot = match self.program.fetch(&self.config, from) {
            Ok(slot) => slot,
            Err(kind @ FaultKind::EmptyFlash { .. }) => {
                let address = self.calls.stack().source_of_jump_to(from).unwrap_or(from);
                return self.stop(Stop::Fault(Fault { address, kind }));
            }
            Err(kind) => return self.fault(kind),
        };
        let jumped = if slot.marks.any_of(Marks::INTERPRETED) {
            let Some(next) = self.serve(&slot.instruction) else { return };
            self.pc = next;
            true
        } else {
            self.program.slots[from.index()].count += 1;
            let mut core = Interpreter::new(self);
            let jumped = core.execute(&slot);
            core.machine();
            jumped
        };
        self.pc = self.program.wrap(self.pc);
        // A function whose last instruction ends the run does not run into the next.
        if slot.marks.any_of(Marks::leaves(jumped)) && self.stopping != Some(Stop::Sleep) {
            self.transfer(TransferKind::Jump, from, self.pc);
        }
        if jumped && slot.marks.any_of(Marks::JUMPS_TO_ITSELF) {
            self.spin(&slot);
        }
    }

    /// Pushes `address` as a call does.
    pub(crate) fn push_return_address(&mut self, address: WordAddress) {
        semantics::push_return_address(&mut Interpreter {
            next: address,
            ..Interpreter::new(self)
        });
    }

    #[cold]
    fn load_slowly(&mut self, address: DataAddress) -> u32 {
        semantics::load_direct(&mut Interpreter::new(self), address)
    }

    #[cold]
    pub(crate) fn store_slowly(&mut self, address: DataAddress, value: u32) {
        semantics::store_direct(&mut Interpreter::new(self), address, value);
    }
}

impl<'a> Interpreter<'a> {
    #[inline(always)]
    fn new(machine: &'a mut Machine) -> Self {
        Self { pc: machine.pc, next: machine.pc, cycles: machine.cycles, machine }
    }

    /// The machine, brought up to date.
    #[inline(always)]
    fn machine(&mut self) -> &mut Machine {
        (self.machine.pc, self.machine.cycles) = (self.pc, self.cycles);
        self.machine
    }

    /// Goes through the bus, which may stall the processor.
    #[inline(always)]
    fn on_bus<T>(&mut self, access: impl FnOnce(&mut Machine) -> T) -> T {
        let result = access(self.machine());
        self.cycles = self.machine.cycles;
        result
    }

    /// Returns whether control went anywhere but to the next instruction.
    #[inline(always)]
    fn execute(&mut self, slot: &Slot) -> bool {
        self.cycles += u64::from(slot.cycles);
        self.next = self.pc.offset(1);
        // As a branch, this keeps the load of `words` off the path to the next instruction.
        if slot.words == 2 {
            cold_path();
            self.next = self.pc.offset(2);
        }
        let instruction = slot.instruction;
        semantics::execute_then(
            self,
            &instruction,
            #[inline(always)]
            |core, control| core.go(control),
        )
    }

    /// Reads the slot again, so that the many instructions that do not jump need not hold it.
    #[inline(always)]
    fn go(&mut self, control: Control<u32>) -> bool {
        let slots = &mut self.machine.program.slots;
        let (kind, target) = match control {
            Control::Conditional { condition, when } if condition == u32::from(when) => {
                let slot = &mut slots[self.pc.index()];
                slot.taken += 1;
                self.cycles += u64::from(slot.taken_cycles);
                self.pc = slot.target;
                return true;
            }
            Control::Next | Control::Conditional { .. } => {
                self.pc = self.next;
                return false;
            }
            Control::Jump => {
                self.pc = slots[self.pc.index()].target;
                return true;
            }
            Control::JumpTo(target) => (TransferKind::Jump, WordAddress(target)),
            Control::Call => (TransferKind::Call, slots[self.pc.index()].target),
            Control::CallTo(target) => (TransferKind::Call, WordAddress(target)),
            Control::ReturnTo(target) => (TransferKind::Return, WordAddress(target)),
        };
        let (from, to) = (self.pc, self.machine.program.wrap(target));
        self.machine().transfer(kind, from, to);
        self.pc = to;
        true
    }
}

impl Core for Interpreter<'_> {
    type Value = u32;

    #[inline(always)]
    fn config(&self) -> &Config {
        &self.machine.config
    }

    #[inline(always)]
    fn return_address(&self) -> u32 {
        self.machine.program.wrap(self.next).0
    }

    #[inline(always)]
    fn constant(&mut self, value: u32) -> u32 {
        value
    }

    #[inline(always)]
    fn and(&mut self, a: u32, b: u32) -> u32 {
        a & b
    }

    #[inline(always)]
    fn or(&mut self, a: u32, b: u32) -> u32 {
        a | b
    }

    #[inline(always)]
    fn xor(&mut self, a: u32, b: u32) -> u32 {
        a ^ b
    }

    #[inline(always)]
    fn add(&mut self, a: u32, b: u32, carry: u32) -> [u32; 2] {
        let sum = a + b + carry;
        [sum & 0xff, sum >> 8]
    }

    #[inline(always)]
    fn subtract(&mut self, a: u32, b: u32, borrow: u32) -> [u32; 2] {
        let difference = a.wrapping_sub(b + borrow);
        [difference & 0xff, difference >> 31]
    }

    #[inline(always)]
    fn multiply(&mut self, a: u32, b: u32) -> u32 {
        a * b
    }

    #[inline(always)]
    fn offset(&mut self, word: u32, delta: i32) -> u32 {
        word.wrapping_add_signed(delta) & 0xffff
    }

    #[inline(always)]
    fn field(&mut self, value: u32, shift: u32, width: u32) -> u32 {
        value >> shift & ((1 << width) - 1)
    }

    #[inline(always)]
    fn join(&mut self, low: u32, width: u32, high: u32) -> u32 {
        low | high << width
    }

    #[inline(always)]
    fn is_zero(&mut self, value: u32) -> u32 {
        (value == 0).into()
    }

    #[inline(always)]
    fn get(&mut self, cell: Cell) -> u32 {
        self.machine.state.get(cell)
    }

    #[inline(always)]
    fn set(&mut self, cell: Cell, value: u32) {
        self.machine.state.set(cell, value);
    }

    #[inline(always)]
    fn load(&mut self, address: u32) -> u32 {
        let address = DataAddress(address as u16);
        if self.machine.state.is_plain(address, Access::Read) {
            self.machine.state.data[address.index()].into()
        } else {
            self.on_bus(|machine| machine.load_slowly(address))
        }
    }

    #[inline(always)]
    fn store(&mut self, address: u32, value: u32) {
        let address = DataAddress(address as u16);
        if self.machine.state.is_plain(address, Access::Write) {
            self.machine.state.data[address.index()] = value as u8;
        } else {
            self.on_bus(|machine| machine.store_slowly(address, value));
        }
    }

    #[inline(always)]
    fn load_address(&mut self, address: DataAddress) -> u32 {
        if self.machine.state.is_plain(address, Access::Read) {
            self.machine.state.data[address.index()].into()
        } else {
            self.on_bus(|machine| machine.read_bus(address)).into()
        }
    }

    #[inline(always)]
    fn store_address(&mut self, address: DataAddress, value: u32) {
        if self.machine.state.is_plain(address, Access::Write) {
            self.machine.state.data[address.index()] = value as u8;
        } else {
            self.on_bus(|machine| machine.write_bus(address, value as u8));
        }
    }

    #[inline(always)]
    fn load_flash(&mut self, address: u32) -> u32 {
        self.machine.program.byte(address).into()
    }

    #[inline(always)]
    fn store_port_bit(&mut self, port: DataAddress, bit: u8, set: bool) {
        self.on_bus(|machine| machine.write_port_bit(port, bit, set));
    }

    #[inline(always)]
    fn grow_stack(&mut self, sp: u32) {
        let state = &mut self.machine.state;
        state.lowest_sp = state.lowest_sp.min(sp as u16);
        if (sp as u16) < state.stack_floor {
            cold_path();
            self.machine().overflow_stack();
        }
    }

    #[inline(always)]
    fn write_stack_pointer(&mut self, sp: u32) {
        self.machine().write_stack_pointer(sp as u16);
    }

    #[inline(always)]
    fn signal(&mut self, signal: Signal) {
        self.machine().signal(signal);
    }
}
