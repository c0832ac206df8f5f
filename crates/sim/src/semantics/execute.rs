//! Each operation in terms of the primitives.

use avrprof_isa::Addressing::{Displaced, Plain, PostIncrement, PreDecrement};
use avrprof_isa::{DataAddress, Flag, Instruction, Op, Reg};

use super::alu::Carry::{With, Without};
use super::alu::Sign::{Signed, Unsigned};
use super::{Cell, Control, Core, CoreExt, Signal, alu, memory};

/// Does what `i` does to `core`, and says where control goes.
#[inline(always)]
pub fn execute<C: Core>(core: &mut C, i: &Instruction) -> Control<C::Value> {
    /// Names the operands that an operation reads: registers `d` and `r`, or the constant `k`.
    macro_rules! read {
        (k) => {
            core.constant(i.k as u32)
        };
        ($field:ident) => {
            core.register(i.$field)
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
            core.set_register(i.d, result);
        }};
    }
    macro_rules! logical {
        ($operation:ident, $second:tt) => {
            assign!(a = d, b = $second => {
                let result = core.$operation(a, b);
                alu::logical(core, result)
            })
        };
    }
    let port = || DataAddress::of_port(i.k as u8);

    match i.op {
        Op::Add => assign!(a = d, b = r => alu::add(core, a, b, Without)),
        Op::Adc => assign!(a = d, b = r => alu::add(core, a, b, With)),
        Op::Sub if i.d == i.r => assign!(=> alu::subtract_from_itself(core, Without)),
        Op::Sbc if i.d == i.r => assign!(=> alu::subtract_from_itself(core, With)),
        Op::Sub => assign!(a = d, b = r => alu::subtract(core, a, b, Without)),
        Op::Sbc => assign!(a = d, b = r => alu::subtract(core, a, b, With)),
        Op::Subi => assign!(a = d, b = k => alu::subtract(core, a, b, Without)),
        Op::Sbci => assign!(a = d, b = k => alu::subtract(core, a, b, With)),
        Op::Cp => with!(a = d, b = r => _ = alu::subtract(core, a, b, Without)),
        Op::Cpc => with!(a = d, b = r => _ = alu::subtract(core, a, b, With)),
        Op::Cpi => with!(a = d, b = k => _ = alu::subtract(core, a, b, Without)),
        Op::And => logical!(and, r),
        Op::Andi => logical!(and, k),
        Op::Or => logical!(or, r),
        Op::Ori => logical!(or, k),
        Op::Eor if i.d == i.r => assign!(=> {
            let zero = core.constant(0);
            alu::logical(core, zero)
        }),
        Op::Eor => logical!(xor, r),
        Op::Adiw => alu::step_word(core, i.d, i.k),
        Op::Sbiw => alu::step_word(core, i.d, -i.k),
        Op::Com => assign!(a = d => alu::complement(core, a)),
        Op::Neg => assign!(a = d => {
            let zero = core.constant(0);
            alu::subtract(core, zero, a, Without)
        }),
        Op::Inc => assign!(a = d => alu::count(core, a, 1)),
        Op::Dec => assign!(a = d => alu::count(core, a, 0xff)),
        Op::Swap => assign!(a = d => {
            let (low, high) = (core.field(a, 0, 4), core.field(a, 4, 4));
            core.join(high, 4, low)
        }),
        Op::Asr => assign!(a = d => {
            let sign = core.bit(a, 7);
            alu::shift_right(core, a, sign)
        }),
        Op::Lsr => assign!(a = d => {
            let zero = core.constant(0);
            alu::shift_right(core, a, zero)
        }),
        Op::Ror => assign!(a = d => {
            let carry = core.flag(Flag::C);
            alu::shift_right(core, a, carry)
        }),

        Op::Mul => alu::multiply(core, (i.d, Unsigned), (i.r, Unsigned), 0),
        Op::Muls => alu::multiply(core, (i.d, Signed), (i.r, Signed), 0),
        Op::Mulsu => alu::multiply(core, (i.d, Signed), (i.r, Unsigned), 0),
        Op::Fmul => alu::multiply(core, (i.d, Unsigned), (i.r, Unsigned), 1),
        Op::Fmuls => alu::multiply(core, (i.d, Signed), (i.r, Signed), 1),
        Op::Fmulsu => alu::multiply(core, (i.d, Signed), (i.r, Unsigned), 1),
        Op::Umac => with!(a = d, b = r => alu::multiply_accumulate(core, a, b)),
        Op::Shacr => assign!(=> {
            let accumulator = core.get(Cell::Accumulator);
            let rest = core.field(accumulator, 8, 24);
            core.set(Cell::Accumulator, rest);
            core.byte(accumulator, 0)
        }),

        Op::Mov => assign!(value = r => value),
        Op::Ldi => assign!(value = k => value),
        Op::Movw => {
            let (low, high) = (core.register(i.r), core.register(i.r.high()));
            core.set_register(i.d, low);
            core.set_register(i.d.high(), high);
        }
        Op::Bst => with!(a = d => core.set_flag_from(Flag::T, a, i.bit.into())),
        Op::Bld => assign!(a = d => {
            let (others, zero) = (core.mask(a, 0xff ^ 1 << i.bit), core.constant(0));
            let t = core.flag(Flag::T);
            let placed = core.join(zero, i.bit.into(), t);
            core.or(others, placed)
        }),
        Op::Bset => set_flag(core, i.flag()),
        Op::Bclr => {
            let zero = core.constant(0);
            core.set_flag(i.flag(), zero);
        }

        Op::LdX => memory::load(core, i, Reg::X, Plain),
        Op::LdXInc => memory::load(core, i, Reg::X, PostIncrement),
        Op::LdXDec => memory::load(core, i, Reg::X, PreDecrement),
        Op::LdY => memory::load(core, i, Reg::Y, Plain),
        Op::LdYInc => memory::load(core, i, Reg::Y, PostIncrement),
        Op::LdYDec => memory::load(core, i, Reg::Y, PreDecrement),
        Op::LdZ => memory::load(core, i, Reg::Z, Plain),
        Op::LdZInc => memory::load(core, i, Reg::Z, PostIncrement),
        Op::LdZDec => memory::load(core, i, Reg::Z, PreDecrement),
        Op::LddY => memory::load(core, i, Reg::Y, Displaced),
        Op::LddZ => memory::load(core, i, Reg::Z, Displaced),
        Op::StX => memory::store(core, i, Reg::X, Plain),
        Op::StXInc => memory::store(core, i, Reg::X, PostIncrement),
        Op::StXDec => memory::store(core, i, Reg::X, PreDecrement),
        Op::StY => memory::store(core, i, Reg::Y, Plain),
        Op::StYInc => memory::store(core, i, Reg::Y, PostIncrement),
        Op::StYDec => memory::store(core, i, Reg::Y, PreDecrement),
        Op::StZ => memory::store(core, i, Reg::Z, Plain),
        Op::StZInc => memory::store(core, i, Reg::Z, PostIncrement),
        Op::StZDec => memory::store(core, i, Reg::Z, PreDecrement),
        Op::StdY => memory::store(core, i, Reg::Y, Displaced),
        Op::StdZ => memory::store(core, i, Reg::Z, Displaced),
        Op::Lds => assign!(=> memory::load_direct(core, DataAddress(i.k as u16))),
        Op::Sts => with!(value = r => memory::store_direct(core, DataAddress(i.k as u16), value)),
        Op::Lpm | Op::LpmZ => memory::load_flash(core, i.d, Plain),
        Op::LpmZInc => memory::load_flash(core, i.d, PostIncrement),
        Op::Elpm | Op::ElpmZ => memory::load_far_flash(core, i.d, Plain),
        Op::ElpmZInc => memory::load_far_flash(core, i.d, PostIncrement),
        Op::Push => with!(value = r => memory::push(core, value)),
        Op::Pop => assign!(=> memory::pop(core)),
        Op::In => assign!(=> memory::load_direct(core, port())),
        Op::Out => with!(value = r => memory::store_direct(core, port(), value)),
        Op::Sbi => core.store_port_bit(port(), i.bit, true),
        Op::Cbi => core.store_port_bit(port(), i.bit, false),

        Op::Brbs => return Control::Conditional { condition: core.flag(i.flag()), when: true },
        Op::Brbc => return Control::Conditional { condition: core.flag(i.flag()), when: false },
        Op::Cpse => {
            let difference = with!(a = d, b = r => core.xor(a, b));
            return Control::Conditional { condition: core.is_zero(difference), when: true };
        }
        Op::Sbrc | Op::Sbrs => {
            let condition = with!(value = r => core.bit(value, i.bit.into()));
            return Control::Conditional { condition, when: i.op == Op::Sbrs };
        }
        Op::Sbic | Op::Sbis => {
            let value = core.load_address(port());
            let condition = core.bit(value, i.bit.into());
            return Control::Conditional { condition, when: i.op == Op::Sbis };
        }
        Op::Rjmp | Op::Jmp => return Control::Jump,
        Op::Ijmp => return Control::JumpTo(core.pair(Reg::Z)),
        Op::Eijmp => return Control::JumpTo(far_target(core)),
        Op::Rcall if i.reserves_stack() => memory::push_return_address(core),
        Op::Rcall | Op::Call => {
            memory::push_return_address(core);
            return Control::Call;
        }
        Op::Icall | Op::Eicall => {
            let target = if i.op == Op::Icall { core.pair(Reg::Z) } else { far_target(core) };
            memory::push_return_address(core);
            return Control::CallTo(target);
        }
        Op::Ret => return Control::ReturnTo(memory::pop_return_address(core)),
        Op::Reti => {
            set_flag(core, Flag::I);
            return Control::ReturnTo(memory::pop_return_address(core));
        }

        Op::Nop => {}
        Op::Sleep => core.signal(Signal::Sleep),
        Op::Break => core.signal(Signal::Break),
        Op::Wdr => core.signal(Signal::RestartWatchdog),
        Op::Spm => core.signal(Signal::WriteFlash),
        // No simulated part has these, so they fault before they get here.
        Op::SpmZInc | Op::Des | Op::Xch | Op::Las | Op::Lac | Op::Lat => {}
    }
    Control::Next
}

#[inline(always)]
fn set_flag<C: Core>(core: &mut C, flag: Flag) {
    let one = core.constant(1);
    core.set_flag(flag, one);
    if flag == Flag::I {
        core.signal(Signal::InterruptsMayOpen);
    }
}

#[inline(always)]
fn far_target<C: Core>(core: &mut C) -> C::Value {
    let (low, page) = (core.pair(Reg::Z), core.get(Cell::Eind));
    core.join(low, 16, page)
}
