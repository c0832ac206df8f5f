//! Pointers, the stack, and the processor's own registers in the data space.

use avrprof_isa::{Addressing, DataAddress, Flag, Instruction, Reg};

use super::{Cell, Core, CoreExt, Signal};

/// The address that an access through `pointer` reaches. Updates the pointer.
#[inline(always)]
fn advance<C: Core>(core: &mut C, pointer: Reg, addressing: Addressing, k: i32) -> C::Value {
    let before = core.pair(pointer);
    match addressing {
        Addressing::Plain => before,
        Addressing::Displaced => core.offset(before, k),
        Addressing::PostIncrement => {
            let after = core.offset(before, 1);
            core.set_pair(pointer, after);
            before
        }
        Addressing::PreDecrement => {
            let after = core.offset(before, -1);
            core.set_pair(pointer, after);
            after
        }
    }
}

#[inline(always)]
pub fn load<C: Core>(core: &mut C, i: &Instruction, pointer: Reg, addressing: Addressing) {
    let address = advance(core, pointer, addressing, i.k);
    let value = core.load(address);
    core.set_register(i.d, value);
}

#[inline(always)]
pub fn store<C: Core>(core: &mut C, i: &Instruction, pointer: Reg, addressing: Addressing) {
    let value = core.register(i.r);
    let address = advance(core, pointer, addressing, i.k);
    core.store(address, value);
}

#[inline(always)]
pub fn load_flash<C: Core>(core: &mut C, to: Reg, addressing: Addressing) {
    let address = advance(core, Reg::Z, addressing, 0);
    let value = core.load_flash(address);
    core.set_register(to, value);
}

#[inline(always)]
pub fn load_far_flash<C: Core>(core: &mut C, to: Reg, addressing: Addressing) {
    let (low, page) = (advance(core, Reg::Z, addressing, 0), core.get(Cell::Rampz));
    if addressing == Addressing::PostIncrement {
        let (z, zero) = (core.pair(Reg::Z), core.constant(0));
        let wrapped = core.is_zero(z);
        let [next_page, _] = core.add(page, zero, wrapped);
        store_direct(core, DataAddress::RAMPZ, next_page);
    }
    let address = core.join(low, 16, page);
    let value = core.load_flash(address);
    core.set_register(to, value);
}

#[inline(always)]
pub fn push<C: Core>(core: &mut C, value: C::Value) {
    let before = core.get(Cell::StackPointer);
    let after = core.offset(before, -1);
    core.set(Cell::StackPointer, after);
    core.grow_stack(after);
    core.store(before, value);
}

#[inline(always)]
pub fn pop<C: Core>(core: &mut C) -> C::Value {
    let before = core.get(Cell::StackPointer);
    let after = core.offset(before, 1);
    core.set(Cell::StackPointer, after);
    core.load(after)
}

/// Pushes [`Core::return_address`], low byte first.
#[inline(always)]
pub fn push_return_address<C: Core>(core: &mut C) {
    let address = core.return_address();
    for index in 0..core.config().part.return_address_bytes {
        let byte = core.constant(address >> (8 * index) & 0xff);
        push(core, byte);
    }
}

#[inline(always)]
pub fn pop_return_address<C: Core>(core: &mut C) -> C::Value {
    let mut address = pop(core);
    for _ in 1..core.config().part.return_address_bytes {
        let low = pop(core);
        address = core.join(low, 8, address);
    }
    address
}

/// Reads a known address, which may be one of the processor's own registers.
#[inline(always)]
pub fn load_direct<C: Core>(core: &mut C, address: DataAddress) -> C::Value {
    match address {
        DataAddress(number @ 0..32) => core.register(Reg::new(number as u8)),
        DataAddress::RAMPZ if core.config().rampz_mask() != 0 => core.get(Cell::Rampz),
        DataAddress::EIND if core.config().eind_mask() != 0 => core.get(Cell::Eind),
        DataAddress::SPL | DataAddress::SPH => {
            let sp = core.get(Cell::StackPointer);
            core.byte(sp, (address == DataAddress::SPH).into())
        }
        DataAddress::SREG => {
            let mut sreg = core.constant(0);
            for flag in Flag::ALL {
                let bit = core.flag(flag);
                sreg = core.join(sreg, flag as u32, bit);
            }
            sreg
        }
        _ => core.load_address(address),
    }
}

/// Writes a known address, which may be one of the processor's own registers.
#[inline(always)]
pub fn store_direct<C: Core>(core: &mut C, address: DataAddress, value: C::Value) {
    match address {
        DataAddress(number @ 0..32) => core.set_register(Reg::new(number as u8), value),
        DataAddress::RAMPZ if core.config().rampz_mask() != 0 => {
            let page = core.mask(value, core.config().rampz_mask().into());
            core.set(Cell::Rampz, page);
        }
        DataAddress::EIND if core.config().eind_mask() != 0 => {
            let page = core.mask(value, core.config().eind_mask().into());
            core.set(Cell::Eind, page);
        }
        DataAddress::SPL | DataAddress::SPH => {
            let before = core.get(Cell::StackPointer);
            let mut bytes = [core.byte(before, 0), core.byte(before, 1)];
            bytes[usize::from(address == DataAddress::SPH)] = value;
            let after = core.join(bytes[0], 8, bytes[1]);
            core.write_stack_pointer(after);
        }
        DataAddress::SREG => {
            for flag in Flag::ALL {
                core.set_flag_from(flag, value, flag as u32);
            }
            core.signal(Signal::InterruptsMayOpen);
        }
        _ => core.store_address(address, value),
    }
}
