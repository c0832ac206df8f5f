//! Pointers, the stack, and the processor's own registers in the data space.

use super::cell::Cell;
use super::cpu::{Cpu, CpuExt, Signal};
use crate::address::DataAddress;
use crate::core::Core;
use crate::instruction::Instruction;
use crate::operand::Addressing;
use crate::port;
use crate::register::{Flag, Reg};

/// The address that an access through `pointer` reaches. Updates the pointer.
#[inline(always)]
fn advance<C: Cpu>(cpu: &mut C, pointer: Reg, addressing: Addressing, k: i32) -> C::Value {
    let before = cpu.pair(pointer);
    match addressing {
        Addressing::Plain => before,
        Addressing::Displaced => cpu.offset(before, k),
        Addressing::PostIncrement => {
            let after = cpu.offset(before, 1);
            cpu.set_pair(pointer, after);
            before
        }
        Addressing::PreDecrement => {
            let after = cpu.offset(before, -1);
            cpu.set_pair(pointer, after);
            after
        }
    }
}

/// Takes the third byte of the next data address from `cell`, on a core whose addresses have one.
#[inline(always)]
pub fn select_page<C: Cpu>(cpu: &mut C, cell: Cell) {
    if cpu.core().has_far_data {
        let page = cpu.get(cell);
        cpu.select_page(cell, page);
    }
}

#[inline(always)]
const fn page_of(pointer: Reg) -> Cell {
    match pointer {
        Reg::X => Cell::Rampx,
        Reg::Y => Cell::Rampy,
        _ => Cell::Rampz,
    }
}

#[inline(always)]
pub fn load<C: Cpu>(cpu: &mut C, i: &Instruction, pointer: Reg, addressing: Addressing) {
    select_page(cpu, page_of(pointer));
    let address = advance(cpu, pointer, addressing, i.k);
    let value = cpu.load(address);
    cpu.set_register(i.d, value);
}

#[inline(always)]
pub fn store<C: Cpu>(cpu: &mut C, i: &Instruction, pointer: Reg, addressing: Addressing) {
    let value = cpu.register(i.r);
    select_page(cpu, page_of(pointer));
    let address = advance(cpu, pointer, addressing, i.k);
    cpu.store(address, value);
}

/// Loads the byte at Z into `register`, and stores what `combine` makes of the two.
#[inline(always)]
pub fn exchange<C: Cpu>(
    cpu: &mut C,
    register: Reg,
    combine: impl FnOnce(&mut C, C::Value, C::Value) -> C::Value,
) {
    select_page(cpu, Cell::Rampz);
    let (address, operand) = (cpu.pair(Reg::Z), cpu.register(register));
    let byte = cpu.load(address);
    let combined = combine(cpu, byte, operand);
    cpu.store(address, combined);
    cpu.set_register(register, byte);
}

#[inline(always)]
pub fn load_flash<C: Cpu>(cpu: &mut C, to: Reg, addressing: Addressing) {
    let address = advance(cpu, Reg::Z, addressing, 0);
    let value = cpu.load_flash(address);
    cpu.set_register(to, value);
}

#[inline(always)]
pub fn load_far_flash<C: Cpu>(cpu: &mut C, to: Reg, addressing: Addressing) {
    let (low, page) = (cpu.pair(Reg::Z), cpu.get(Cell::Rampz));
    if addressing == Addressing::PostIncrement {
        step_far_pointer(cpu, 1);
    }
    let address = cpu.join(low, 16, page);
    let value = cpu.load_flash(address);
    cpu.set_register(to, value);
}

/// Adds 1 or 2 to RAMPZ:Z.
#[inline(always)]
pub fn step_far_pointer<C: Cpu>(cpu: &mut C, step: u32) {
    let before = cpu.pair(Reg::Z);
    let after = cpu.offset(before, step as i32);
    cpu.set_pair(Reg::Z, after);
    let steps = if step == 1 { after } else { cpu.field(after, 1, 15) };
    let (page, zero, wrapped) = (cpu.get(Cell::Rampz), cpu.constant(0), cpu.is_zero(steps));
    let [next_page, _] = cpu.add(page, zero, wrapped);
    let next_page = cpu.mask(next_page, cpu.core().rampz_mask.into());
    cpu.set(Cell::Rampz, next_page);
}

#[inline(always)]
pub fn push<C: Cpu>(cpu: &mut C, value: C::Value) {
    let before = cpu.get(Cell::StackPointer);
    let after = cpu.offset(before, -1);
    cpu.set(Cell::StackPointer, after);
    cpu.grow_stack(after);
    cpu.store(before, value);
}

#[inline(always)]
pub fn pop<C: Cpu>(cpu: &mut C) -> C::Value {
    let before = cpu.get(Cell::StackPointer);
    let after = cpu.offset(before, 1);
    cpu.set(Cell::StackPointer, after);
    cpu.load(after)
}

/// Pushes [`Cpu::return_address`], low byte first.
#[inline(always)]
pub fn push_return_address<C: Cpu>(cpu: &mut C) {
    let address = cpu.return_address();
    for index in 0..cpu.core().return_address_bytes {
        let byte = cpu.constant(address >> (8 * index) & 0xff);
        push(cpu, byte);
    }
}

#[inline(always)]
pub fn pop_return_address<C: Cpu>(cpu: &mut C) -> C::Value {
    let mut address = pop(cpu);
    for _ in 1..cpu.core().return_address_bytes {
        let low = pop(cpu);
        address = cpu.join(low, 8, address);
    }
    address
}

/// One of the processor's own registers, as the data space shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mapped {
    /// A general register or one of [`Cell::PAGES`], with the bits that it has.
    Byte(Cell, u8),
    /// [`port::SPL`] or [`port::SPH`].
    HalfOfSp(u8),
    Status,
}

impl Mapped {
    #[inline(always)]
    pub fn at(core: &Core, address: DataAddress) -> Option<Self> {
        if address.0 < core.version.mapped_registers() {
            return Some(Self::Byte(Cell::Register(Reg::new(address.0 as u8)), 0xff));
        }
        Some(match core.port_at(address)? {
            port::RAMPD if core.has_far_data => Self::Byte(Cell::Rampd, 0xff),
            port::RAMPX if core.has_far_data => Self::Byte(Cell::Rampx, 0xff),
            port::RAMPY if core.has_far_data => Self::Byte(Cell::Rampy, 0xff),
            port::RAMPZ if core.rampz_mask != 0 => Self::Byte(Cell::Rampz, core.rampz_mask),
            port::EIND if core.eind_mask != 0 => Self::Byte(Cell::Eind, core.eind_mask),
            half @ (port::SPL | port::SPH) => Self::HalfOfSp(half),
            port::SREG => Self::Status,
            _ => return None,
        })
    }
}

/// Reads a known address, which may be one of the processor's own registers.
#[inline(always)]
pub fn load_direct<C: Cpu>(cpu: &mut C, address: DataAddress) -> C::Value {
    match Mapped::at(cpu.core(), address) {
        Some(Mapped::Byte(cell, _)) => cpu.get(cell),
        Some(Mapped::HalfOfSp(half)) => {
            let sp = cpu.get(Cell::StackPointer);
            cpu.byte(sp, (half == port::SPH).into())
        }
        Some(Mapped::Status) => {
            let mut sreg = cpu.constant(0);
            for flag in Flag::ALL {
                let bit = cpu.flag(flag);
                sreg = cpu.join(sreg, flag as u32, bit);
            }
            sreg
        }
        None => cpu.load_address(address),
    }
}

/// Writes a known address, which may be one of the processor's own registers.
#[inline(always)]
pub fn store_direct<C: Cpu>(cpu: &mut C, address: DataAddress, value: C::Value) {
    match Mapped::at(cpu.core(), address) {
        Some(Mapped::Byte(cell, 0xff)) => cpu.set(cell, value),
        Some(Mapped::Byte(cell, mask)) => {
            let page = cpu.mask(value, mask.into());
            cpu.set(cell, page);
        }
        Some(Mapped::HalfOfSp(half)) => {
            let before = cpu.get(Cell::StackPointer);
            let mut bytes = [cpu.byte(before, 0), cpu.byte(before, 1)];
            bytes[usize::from(half == port::SPH)] = value;
            let after = cpu.join(bytes[0], 8, bytes[1]);
            cpu.write_stack_pointer(after, half);
        }
        Some(Mapped::Status) => {
            cpu.signal(Signal::InterruptsMayOpen);
            for flag in Flag::ALL {
                cpu.set_flag_from(flag, value, flag as u32);
            }
        }
        None => cpu.store_address(address, value),
    }
}
