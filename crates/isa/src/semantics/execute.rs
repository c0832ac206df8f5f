//! Each operation in terms of the primitives.

use super::alu::Carry::{With, Without};
use super::alu::Sign::{Signed, Unsigned};
use super::cell::Cell;
use super::cpu::{Control, Cpu, CpuExt, Signal};
use super::des::DesOperands;
use super::{alu, memory};
use crate::address::DataAddress;
use crate::instruction::Instruction;
use crate::operand::Addressing::{Displaced, Plain, PostIncrement, PreDecrement};
use crate::register::{Flag, Reg};
use crate::table::Op;

/// Does what `i` does to `cpu`, and says where control goes.
#[inline(always)]
pub fn execute<C: Cpu>(cpu: &mut C, i: &Instruction) -> Control<C::Value> {
    /// Names the operands that an operation reads: registers `d` and `r`, or the constant `k`.
    macro_rules! read {
        (k) => {
            cpu.constant(i.k as u32)
        };
        ($field:ident) => {
            cpu.register(i.$field)
        };
    }
    macro_rules! with {
        ($($name:ident = $operand:tt),* => $body:expr) => {{
            $(let $name = read!($operand);)*
            $body
        }};
    }
    /// Like `with`, and writes the result to `d`.
    macro_rules! assign {
        ($($name:ident = $operand:tt),* => $result:expr) => {{
            let result = with!($($name = $operand),* => $result);
            cpu.set_register(i.d, result);
        }};
    }
    macro_rules! logical {
        ($operation:ident, $second:tt) => {
            assign!(a = d, b = $second => {
                let result = cpu.$operation(a, b);
                alu::logical(cpu, result)
            })
        };
    }
    macro_rules! port {
        () => {
            cpu.core().address_of_port(i.k as u8)
        };
    }

    match i.op {
        Op::Add => assign!(a = d, b = r => alu::add(cpu, a, b, Without)),
        Op::Adc => assign!(a = d, b = r => alu::add(cpu, a, b, With)),
        Op::Sub if i.d == i.r => assign!(=> alu::subtract_from_itself(cpu, Without)),
        Op::Sbc if i.d == i.r => assign!(=> alu::subtract_from_itself(cpu, With)),
        Op::Sub => assign!(a = d, b = r => alu::subtract(cpu, a, b, Without)),
        Op::Sbc => assign!(a = d, b = r => alu::subtract(cpu, a, b, With)),
        Op::Subi => assign!(a = d, b = k => alu::subtract(cpu, a, b, Without)),
        Op::Sbci => assign!(a = d, b = k => alu::subtract(cpu, a, b, With)),
        Op::Cp => with!(a = d, b = r => _ = alu::subtract(cpu, a, b, Without)),
        Op::Cpc => with!(a = d, b = r => _ = alu::subtract(cpu, a, b, With)),
        Op::Cpi => with!(a = d, b = k => _ = alu::subtract(cpu, a, b, Without)),
        Op::And => logical!(and, r),
        Op::Andi => logical!(and, k),
        Op::Or => logical!(or, r),
        Op::Ori => logical!(or, k),
        Op::Eor if i.d == i.r => assign!(=> {
            let zero = cpu.constant(0);
            alu::logical(cpu, zero)
        }),
        Op::Eor => logical!(xor, r),
        Op::Adiw => alu::step_word(cpu, i.d, i.k),
        Op::Sbiw => alu::step_word(cpu, i.d, -i.k),
        Op::Com => assign!(a = d => alu::complement(cpu, a)),
        Op::Neg => assign!(a = d => {
            let zero = cpu.constant(0);
            alu::subtract(cpu, zero, a, Without)
        }),
        Op::Inc => assign!(a = d => alu::count(cpu, a, 1)),
        Op::Dec => assign!(a = d => alu::count(cpu, a, 0xff)),
        Op::Swap => assign!(a = d => {
            let (low, high) = (cpu.field(a, 0, 4), cpu.field(a, 4, 4));
            cpu.join(high, 4, low)
        }),
        Op::Asr => assign!(a = d => {
            let sign = cpu.bit(a, 7);
            alu::shift_right(cpu, a, sign)
        }),
        Op::Lsr => assign!(a = d => {
            let zero = cpu.constant(0);
            alu::shift_right(cpu, a, zero)
        }),
        Op::Ror => assign!(a = d => {
            let carry = cpu.flag(Flag::C);
            alu::shift_right(cpu, a, carry)
        }),

        Op::Mul => alu::multiply(cpu, (i.d, Unsigned), (i.r, Unsigned), 0),
        Op::Muls => alu::multiply(cpu, (i.d, Signed), (i.r, Signed), 0),
        Op::Mulsu => alu::multiply(cpu, (i.d, Signed), (i.r, Unsigned), 0),
        Op::Fmul => alu::multiply(cpu, (i.d, Unsigned), (i.r, Unsigned), 1),
        Op::Fmuls => alu::multiply(cpu, (i.d, Signed), (i.r, Signed), 1),
        Op::Fmulsu => alu::multiply(cpu, (i.d, Signed), (i.r, Unsigned), 1),
        Op::Umac => with!(a = d, b = r => alu::multiply_accumulate(cpu, a, b)),
        Op::Shacr => assign!(=> {
            let accumulator = cpu.get(Cell::Accumulator);
            let rest = cpu.field(accumulator, 8, 24);
            cpu.set(Cell::Accumulator, rest);
            cpu.byte(accumulator, 0)
        }),

        Op::Mov => assign!(value = r => value),
        Op::Ldi => assign!(value = k => value),
        Op::Movw => {
            let (low, high) = (cpu.register(i.r), cpu.register(i.r.high()));
            cpu.set_register(i.d, low);
            cpu.set_register(i.d.high(), high);
        }
        Op::Bst => with!(a = d => cpu.set_flag_from(Flag::T, a, i.bit.into())),
        Op::Bld => assign!(a = d => {
            let (others, zero) = (cpu.mask(a, 0xff ^ 1 << i.bit), cpu.constant(0));
            let t = cpu.flag(Flag::T);
            let placed = cpu.join(zero, i.bit.into(), t);
            cpu.or(others, placed)
        }),
        Op::Bset => set_flag(cpu, i.flag()),
        Op::Bclr => {
            let zero = cpu.constant(0);
            cpu.set_flag(i.flag(), zero);
        }

        Op::LdX => memory::load(cpu, i, Reg::X, Plain),
        Op::LdXInc => memory::load(cpu, i, Reg::X, PostIncrement),
        Op::LdXDec => memory::load(cpu, i, Reg::X, PreDecrement),
        Op::LdY => memory::load(cpu, i, Reg::Y, Plain),
        Op::LdYInc => memory::load(cpu, i, Reg::Y, PostIncrement),
        Op::LdYDec => memory::load(cpu, i, Reg::Y, PreDecrement),
        Op::LdZ => memory::load(cpu, i, Reg::Z, Plain),
        Op::LdZInc => memory::load(cpu, i, Reg::Z, PostIncrement),
        Op::LdZDec => memory::load(cpu, i, Reg::Z, PreDecrement),
        Op::LddY => memory::load(cpu, i, Reg::Y, Displaced),
        Op::LddZ => memory::load(cpu, i, Reg::Z, Displaced),
        Op::StX => memory::store(cpu, i, Reg::X, Plain),
        Op::StXInc => memory::store(cpu, i, Reg::X, PostIncrement),
        Op::StXDec => memory::store(cpu, i, Reg::X, PreDecrement),
        Op::StY => memory::store(cpu, i, Reg::Y, Plain),
        Op::StYInc => memory::store(cpu, i, Reg::Y, PostIncrement),
        Op::StYDec => memory::store(cpu, i, Reg::Y, PreDecrement),
        Op::StZ => memory::store(cpu, i, Reg::Z, Plain),
        Op::StZInc => memory::store(cpu, i, Reg::Z, PostIncrement),
        Op::StZDec => memory::store(cpu, i, Reg::Z, PreDecrement),
        Op::StdY => memory::store(cpu, i, Reg::Y, Displaced),
        Op::StdZ => memory::store(cpu, i, Reg::Z, Displaced),
        Op::Lds | Op::LdsShort => assign!(=> {
            memory::select_page(cpu, Cell::Rampd);
            memory::load_direct(cpu, DataAddress(i.k as u16))
        }),
        Op::Sts | Op::StsShort => with!(value = r => {
            memory::select_page(cpu, Cell::Rampd);
            memory::store_direct(cpu, DataAddress(i.k as u16), value)
        }),
        Op::Xch => memory::exchange(cpu, i.d, |_, _, register| register),
        Op::Las => memory::exchange(cpu, i.d, C::or),
        Op::Lat => memory::exchange(cpu, i.d, C::xor),
        Op::Lac => memory::exchange(cpu, i.d, |cpu, byte, register| {
            let ones = cpu.constant(0xff);
            let kept = cpu.xor(register, ones);
            cpu.and(byte, kept)
        }),
        Op::Lpm | Op::LpmZ => memory::load_flash(cpu, i.d, Plain),
        Op::LpmZInc => memory::load_flash(cpu, i.d, PostIncrement),
        Op::Elpm | Op::ElpmZ => memory::load_far_flash(cpu, i.d, Plain),
        Op::ElpmZInc => memory::load_far_flash(cpu, i.d, PostIncrement),
        Op::Push => with!(value = r => memory::push(cpu, value)),
        Op::Pop => assign!(=> memory::pop(cpu)),
        Op::In => assign!(=> memory::load_direct(cpu, port!())),
        Op::Out => with!(value = r => memory::store_direct(cpu, port!(), value)),
        Op::Sbi => cpu.store_port_bit(port!(), i.bit, true),
        Op::Cbi => cpu.store_port_bit(port!(), i.bit, false),

        Op::Brbs => return Control::Conditional { condition: cpu.flag(i.flag()), when: true },
        Op::Brbc => return Control::Conditional { condition: cpu.flag(i.flag()), when: false },
        Op::Cpse => {
            let difference = with!(a = d, b = r => cpu.xor(a, b));
            return Control::Conditional { condition: cpu.is_zero(difference), when: true };
        }
        Op::Sbrc | Op::Sbrs => {
            let condition = with!(value = r => cpu.bit(value, i.bit.into()));
            return Control::Conditional { condition, when: i.op == Op::Sbrs };
        }
        Op::Sbic | Op::Sbis => {
            let value = cpu.load_address(port!());
            let condition = cpu.bit(value, i.bit.into());
            return Control::Conditional { condition, when: i.op == Op::Sbis };
        }
        Op::Rjmp | Op::Jmp => return Control::Jump,
        Op::Ijmp => return Control::JumpTo(cpu.pair(Reg::Z)),
        Op::Eijmp => return Control::JumpTo(far_target(cpu)),
        Op::Rcall if i.reserves_stack() => memory::push_return_address(cpu),
        Op::Rcall | Op::Call => {
            memory::push_return_address(cpu);
            return Control::Call;
        }
        Op::Icall | Op::Eicall => {
            let target = if i.op == Op::Icall { cpu.pair(Reg::Z) } else { far_target(cpu) };
            memory::push_return_address(cpu);
            return Control::CallTo(target);
        }
        Op::Ret => return Control::ReturnTo(memory::pop_return_address(cpu)),
        Op::Reti => {
            match cpu.core().version.has_interrupt_levels() {
                true => cpu.signal(Signal::ReturnFromInterrupt),
                false => set_flag(cpu, Flag::I),
            }
            return Control::ReturnTo(memory::pop_return_address(cpu));
        }

        Op::Nop => {}
        Op::Sleep => cpu.signal(Signal::Sleep),
        Op::Break => cpu.signal(Signal::Break),
        Op::Wdr => cpu.signal(Signal::RestartWatchdog),
        Op::Spm => cpu.signal(Signal::WriteFlash),
        Op::SpmZInc => {
            cpu.signal(Signal::WriteFlash);
            memory::step_far_pointer(cpu, 2);
        }
        Op::Des => des(cpu, i.k as u8),
    }
    Control::Next
}

#[inline(always)]
fn set_flag<C: Cpu>(cpu: &mut C, flag: Flag) {
    if flag == Flag::I {
        cpu.signal(Signal::InterruptsMayOpen);
    }
    let one = cpu.constant(1);
    cpu.set_flag(flag, one);
}

#[inline(always)]
fn far_target<C: Cpu>(cpu: &mut C) -> C::Value {
    let (low, page) = (cpu.pair(Reg::Z), cpu.get(Cell::Eind));
    cpu.join(low, 16, page)
}

#[inline(always)]
fn des<C: Cpu>(cpu: &mut C, round: u8) {
    let decrypts = cpu.flag(Flag::H);
    let (mut block, mut key) = ([decrypts; 8], [decrypts; 8]);
    for index in 0..8 {
        block[index] = cpu.register(Reg::new(index as u8));
        key[index] = cpu.register(Reg::new(8 + index as u8));
    }
    let block = cpu.des_round(DesOperands { block, key, decrypts, round });
    for (index, byte) in block.into_iter().enumerate() {
        cpu.set_register(Reg::new(index as u8), byte);
    }
}
