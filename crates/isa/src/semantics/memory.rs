//! Pointers, the stack, and the processor's own registers in the data space.

use super::cell::Cell;
use super::cpu::{Cpu, CpuExt, Signal};
use crate::address::DataAddress;
use crate::instruction::Instruction;
use crate::operand::Addressing;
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

#[inline(always)]
pub fn load<C: Cpu>(cpu: &mut C, i: &Instruction, pointer: Reg, addressing: Addressing) {
    let address = advance(cpu, pointer, addressing, i.k);
    let value = cpu.load(address);
    cpu.set_register(i.d, value);
}

#[inline(always)]
pub fn store<C: Cpu>(cpu: &mut C, i: &Instruction, pointer: Reg, addressing: Addressing) {
    let value = cpu.register(i.r);
    let address = advance(cpu, pointer, addressing, i.k);
    cpu.store(address, value);
}

#[inline(always)]
pub fn load_flash<C: Cpu>(cpu: &mut C, to: Reg, addressing: Addressing) {
    let address = advance(cpu, Reg::Z, addressing, 0);
    let value = cpu.load_flash(address);
    cpu.set_register(to, value);
}

#[inline(always)]
pub fn load_far_flash<C: Cpu>(cpu: &mut C, to: Reg, addressing: Addressing) {
    let (low, page) = (advance(cpu, Reg::Z, addressing, 0), cpu.get(Cell::Rampz));
    if addressing == Addressing::PostIncrement {
        let (z, zero) = (cpu.pair(Reg::Z), cpu.constant(0));
        let wrapped = cpu.is_zero(z);
        let [next_page, _] = cpu.add(page, zero, wrapped);
        store_direct(cpu, DataAddress::RAMPZ, next_page);
    }
    let address = cpu.join(low, 16, page);
    let value = cpu.load_flash(address);
    cpu.set_register(to, value);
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

/// Reads a known address, which may be one of the processor's own registers.
#[inline(always)]
pub fn load_direct<C: Cpu>(cpu: &mut C, address: DataAddress) -> C::Value {
    match address {
        DataAddress(number @ 0..32) => cpu.register(Reg::new(number as u8)),
        DataAddress::RAMPZ if cpu.core().rampz_mask != 0 => cpu.get(Cell::Rampz),
        DataAddress::EIND if cpu.core().eind_mask != 0 => cpu.get(Cell::Eind),
        DataAddress::SPL | DataAddress::SPH => {
            let sp = cpu.get(Cell::StackPointer);
            cpu.byte(sp, (address == DataAddress::SPH).into())
        }
        DataAddress::SREG => {
            let mut sreg = cpu.constant(0);
            for flag in Flag::ALL {
                let bit = cpu.flag(flag);
                sreg = cpu.join(sreg, flag as u32, bit);
            }
            sreg
        }
        _ => cpu.load_address(address),
    }
}

/// Writes a known address, which may be one of the processor's own registers.
#[inline(always)]
pub fn store_direct<C: Cpu>(cpu: &mut C, address: DataAddress, value: C::Value) {
    match address {
        DataAddress(number @ 0..32) => cpu.set_register(Reg::new(number as u8), value),
        DataAddress::RAMPZ if cpu.core().rampz_mask != 0 => {
            let page = cpu.mask(value, cpu.core().rampz_mask.into());
            cpu.set(Cell::Rampz, page);
        }
        DataAddress::EIND if cpu.core().eind_mask != 0 => {
            let page = cpu.mask(value, cpu.core().eind_mask.into());
            cpu.set(Cell::Eind, page);
        }
        DataAddress::SPL | DataAddress::SPH => {
            let before = cpu.get(Cell::StackPointer);
            let mut bytes = [cpu.byte(before, 0), cpu.byte(before, 1)];
            bytes[usize::from(address == DataAddress::SPH)] = value;
            let after = cpu.join(bytes[0], 8, bytes[1]);
            cpu.write_stack_pointer(after);
        }
        DataAddress::SREG => {
            for flag in Flag::ALL {
                cpu.set_flag_from(flag, value, flag as u32);
            }
            cpu.signal(Signal::InterruptsMayOpen);
        }
        _ => cpu.store_address(address, value),
    }
}
