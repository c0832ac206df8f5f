//! Small programs for the cases that random ones seldom reach.

use avrprof_isa::{DataAddress, Op, Reg, WordAddress};
use avrprof_jit::Mode;
use avrprof_sim::{Access, Config, Machine, Stop, part};

use crate::generator::{Generator, Program, SPH, SPL, on_zero, r};
use crate::lockstep::{Lockstep, assert_compiled};

const BUFFER: u16 = 0x400;
const SP: u16 = 0x800;
const COUNTER: Reg = Reg::new(20);

/// On an ATmega128 whose RAM fills the data space.
fn load(code: Generator) -> Lockstep {
    let Program { flash, functions } = code.finish();
    let config = Config { functions, ram_bytes: 0xff00, ..Config::new(part::atmega128()) };
    Lockstep::new(&config, &flash, Mode::Eager, 0)
}

/// Calls `entry` with X on the buffer and a hundred iterations to count, unless `prepare` changes that.
fn call(engines: &mut Lockstep, entry: u32, prepare: impl Fn(&mut Machine)) -> Stop {
    engines.each(|machine| {
        machine.state.set_pair(Reg::X, BUFFER);
        machine.state.registers[COUNTER.index()] = 100;
        prepare(machine);
        machine.call(WordAddress(entry), DataAddress(SP));
    });
    let stop = engines.run(5000);
    engines.compare_profiles();
    stop
}

/// Makes one such call of a new program, and asserts that compiled code ran.
#[track_caller]
fn call_once(code: Generator, entry: u32, prepare: impl Fn(&mut Machine)) -> Stop {
    let mut engines = load(code);
    let stop = call(&mut engines, entry, prepare);
    assert_compiled(&engines.finish());
    stop
}

impl Generator {
    fn count_down_to(&mut self, top: u32) {
        self.emit(Op::Dec, COUNTER, 0);
        self.put(on_zero(Op::Brbc, self.here(), top));
    }

    fn call(&mut self, callee: u32) {
        self.emit(Op::Call, r(0), callee as i32);
    }

    fn ret(&mut self) {
        self.emit(Op::Ret, r(0), 0);
    }

    fn pop(&mut self, bytes: u32) {
        (0..bytes).for_each(|_| self.emit(Op::Pop, r(0), 0));
    }

    fn return_to(&mut self, address: u32) {
        for byte in [address & 0xff, address >> 8] {
            self.emit(Op::Ldi, r(16), byte as i32);
            self.emit(Op::Push, r(16), 0);
        }
        self.ret();
    }

    fn empty_function(&mut self) -> u32 {
        let start = self.start_function();
        self.ret();
        start
    }
}

#[test]
fn the_largest_product_still_carries() {
    let mut code = Generator::new(0);
    let entry = code.start_function();
    code.emit_two(Op::Mul, r(2), r(3));
    code.emit(Op::Ldi, r(16), 2);
    code.emit_two(Op::Add, r(1), r(16));
    code.ret();
    let mut engines = load(code);
    call(&mut engines, entry, |machine| machine.state.set_pair(r(2), 0xffff));
    assert_eq!(engines.stepped.state.sreg() & 1, 1);
    assert_compiled(&engines.finish());
}

#[test]
fn a_sum_that_cannot_carry_keeps_no_stray_bits_of_its_operands() {
    let mut code = Generator::new(0);
    let entry = code.start_function();
    code.emit(Op::Ldi, r(16), 0);
    code.emit(Op::Lsr, r(2), 0);
    code.emit(Op::Ror, r(16), 0);
    code.emit(Op::Inc, r(16), 0);
    code.emit_two(Op::Mul, r(16), r(3));
    code.ret();
    let mut engines = load(code);
    call(&mut engines, entry, |machine| machine.state.set_pair(r(2), 0x01ff));
    assert_eq!(engines.stepped.state.pair(r(0)), 0x81);
    assert_compiled(&engines.finish());
}

/// Only the second recording of the iteration finds that r1 changes, so the loop does not carry it.
#[test]
fn a_register_taken_for_zero_may_change_in_a_later_iteration() {
    let mut code = Generator::new(0);
    let top = code.start_function();
    code.emit_two(Op::Adc, r(2), r(1));
    code.emit_two(Op::Adc, r(4), r(3));
    code.emit_two(Op::Mov, r(1), r(3));
    code.emit(Op::LdXInc, r(3), 0);
    code.count_down_to(top);
    code.ret();
    let mut engines = load(code);
    call(&mut engines, top, |machine| machine.state.data[usize::from(BUFFER) + 50] = 7);
    assert_eq!(engines.stepped.state.registers[2], 7);
    assert_compiled(&engines.finish());
}

#[test]
fn a_pointer_that_an_iteration_loads_is_guarded_in_each() {
    let mut code = Generator::new(0);
    let top = code.start_function();
    code.emit(Op::LdXInc, Reg::Z, 0);
    code.emit(Op::StZ, COUNTER, 0);
    code.count_down_to(top);
    code.ret();
    let address = DataAddress(0x607);
    let stop = call_once(code, top, |machine| {
        machine.state.set_pair(Reg::Z, 0x600);
        machine.state.data[usize::from(BUFFER) + 50] = 7;
        machine.watch(address..=address, Access::Write, true);
    });
    assert_eq!(stop, Stop::Watched { by: WordAddress(top + 1), address, access: Access::Write });
}

#[test]
fn an_iteration_may_store_the_pointer_of_the_next() {
    let mut code = Generator::new(0);
    let top = code.start_function();
    code.emit(Op::LdZ, r(0), 0);
    code.emit_two(Op::Add, r(2), Reg::Z);
    code.emit(Op::StXInc, COUNTER, 0);
    code.emit(Op::LdY, Reg::Z, 0);
    code.count_down_to(top);
    code.ret();
    let mut engines = load(code);
    call(&mut engines, top, |machine| {
        machine.state.set_pair(Reg::Y, BUFFER + 90);
        machine.state.set_pair(Reg::Z, 0x600);
    });
    // Nine iterations follow the one that stores a count of ten there.
    assert_eq!(engines.stepped.state.registers[2], 90);
    assert_compiled(&engines.finish());
}

#[test]
fn a_pointer_wraps_though_all_that_it_reads_lies_below_it() {
    let mut code = Generator::new(0);
    let top = code.start_function();
    code.emit(Op::Sbiw, Reg::X, 0);
    code.put(on_zero(Op::Brbs, top + 1, top + 5));
    code.emit(Op::LdXDec, r(0), 0);
    code.emit(Op::Adiw, Reg::X, 2);
    code.emit(Op::Rjmp, r(0), -5);
    code.ret();
    let stop = call_once(code, top, |machine| machine.state.set_pair(Reg::X, 0xffc0));
    assert_eq!(stop, Stop::Returned);
}

#[test]
fn any_store_of_a_callee_may_hit_what_has_been_pushed() {
    let mut code = Generator::new(0);
    let callee = code.start_function();
    code.emit(Op::Push, r(2), 0);
    code.emit(Op::StY, COUNTER, 0);
    code.emit(Op::StdY, COUNTER, 20);
    code.emit(Op::Pop, r(2), 0);
    code.ret();
    let entry = code.start_function();
    code.emit(Op::Push, r(3), 0);
    code.call(callee);
    code.emit(Op::Pop, r(3), 0);
    code.ret();
    let mut engines = load(code);
    // A return address lies above each of the bytes pushed.
    for (register, y) in [(3, SP - 2), (2, SP - 5 - 20)] {
        call(&mut engines, entry, |machine| machine.state.set_pair(Reg::Y, y));
        assert_eq!(engines.stepped.state.registers[register], 100);
    }
    assert_compiled(&engines.finish());
}

#[test]
fn a_loop_of_calls_may_pop_the_frame_that_it_runs_in() {
    let mut code = Generator::new(0);
    let callee = code.empty_function();
    let inner = code.start_function();
    (0..30).for_each(|_| code.emit(Op::Push, r(0), 0));
    let top = code.here();
    code.call(callee);
    code.pop(1);
    code.count_down_to(top);
    code.emit(Op::Sleep, r(0), 0);
    let entry = code.start_function();
    code.call(inner);
    assert_eq!(call_once(code, entry, |_| {}), Stop::Sleep);
}

/// No jump is logged, so the iteration is one call summary, and yet each return enters another function.
#[test]
fn a_loop_may_be_closed_by_a_return() {
    let mut code = Generator::new(0);
    let callee = code.empty_function();
    let top = code.start_function();
    code.call(callee);
    let second = code.start_function();
    code.call(second + 2);
    code.start_function();
    code.pop(2);
    code.return_to(top);
    assert_eq!(call_once(code, top, |_| {}), Stop::Limit);
}

#[test]
fn a_return_from_above_a_borrowed_stack_starts_a_thread() {
    let mut code = Generator::new(0);
    let callee = code.empty_function();
    let entry = code.start_function();
    // Room to pop, and a call as deep as the later one, which else would be spelled out.
    code.emit(Op::Push, r(0), 0);
    code.call(callee);
    for (port, value) in [(SPH, 0x20), (SPL, 0)] {
        code.emit(Op::Ldi, r(16), value);
        code.emit(Op::Out, r(16), port);
    }
    code.pop(1);
    code.call(callee);
    code.emit(Op::Sleep, r(0), 0);
    assert_eq!(call_once(code, entry, |_| {}), Stop::Sleep);
}

#[test]
fn a_call_summary_may_recurse() {
    let mut code = Generator::new(0);
    let callee = code.start_function();
    code.emit(Op::Sbrs, r(16), 0);
    code.ret();
    code.emit(Op::Ldi, r(16), 0);
    code.call(callee);
    code.ret();
    let top = code.start_function();
    code.emit(Op::Ldi, r(16), 1);
    code.call(callee);
    code.count_down_to(top);
    code.ret();
    assert_eq!(call_once(code, top, |_| {}), Stop::Returned);
}

/// All in one function, so that nothing but SP tells that the inner return ends both calls.
#[test]
fn a_return_may_end_two_calls() {
    let mut code = Generator::new(0);
    let inner = code.start_function();
    code.pop(2);
    code.ret();
    let outer = code.here();
    code.call(inner);
    code.ret();
    let top = code.here();
    code.call(outer);
    code.return_to(top);
    assert_eq!(call_once(code, top, |_| {}), Stop::Limit);
}

#[test]
fn a_return_may_end_no_call() {
    let mut code = Generator::new(0);
    let back = code.start_function();
    code.ret();
    let callee = code.here();
    code.return_to(back);
    let top = code.here();
    code.call(callee);
    code.count_down_to(top);
    code.ret();
    assert_eq!(call_once(code, top, |_| {}), Stop::Returned);
}

#[test]
fn a_call_summary_counts_into_the_new_tree_once_the_profile_is_cleared() {
    let mut code = Generator::new(0);
    let [callee, other] = [(); 2].map(|()| code.empty_function());
    let entry = code.start_function();
    code.call(other);
    let top = code.here();
    code.call(callee);
    code.count_down_to(top);
    code.ret();
    let mut engines = load(code);
    for start in [top, entry] {
        engines.clear_profiles();
        assert_eq!(call(&mut engines, start, |_| {}), Stop::Returned);
    }
    assert_compiled(&engines.finish());
}
