//! Where pointers and the program counter wrap, and other places that simulators get wrong.

use avrprof_isa::{DataAddress, Instruction, Op, Reg, Timing, WordAddress};
use avrprof_sim::part::{atmega128, named};
use avrprof_sim::{Access, Config, Fault, FaultKind, Machine, Stop};

const SP: u16 = 0x800;
/// Among the pages of the state.
const RAMPZ: usize = 3;
const EIND: usize = 4;

pub fn op(op: Op, register: u8, k: i32) -> Instruction {
    Instruction { d: Reg::new(register), r: Reg::new(register), k, ..Instruction::new(op) }
}

/// A machine whose flash is full of `NOP`s, with `code` at the word `at`, about to run it.
pub fn load(config: Config, at: u32, code: &[Instruction]) -> Machine {
    let mut flash = vec![0; config.flash_bytes as usize];
    let words = code.iter().flat_map(|instruction| instruction.encode().unwrap().to_vec());
    let bytes: Vec<_> = words.flat_map(u16::to_le_bytes).collect();
    flash[2 * at as usize..][..bytes.len()].copy_from_slice(&bytes);
    let mut machine = Machine::new(config, &flash).unwrap();
    (machine.pc, machine.state.sp) = (WordAddress(at), SP);
    machine
}

/// Runs one instruction, and returns its cycles and where it went.
pub fn step(machine: &mut Machine) -> (u64, u32) {
    let before = machine.cycles;
    assert_eq!(machine.run(before + 1), Stop::Limit);
    (machine.cycles - before, machine.pc.0)
}

pub fn fault(machine: &mut Machine) -> FaultKind {
    let address = machine.pc;
    match machine.run(machine.cycles + 1) {
        Stop::Fault(Fault { address: at, kind }) if at == address => kind,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_skip_takes_a_cycle_for_each_word_that_it_skips() {
    let short = [op(Op::Nop, 0, 0), op(Op::Adiw, 24, 12), op(Op::Sbiw, 30, 63)];
    let long = [Op::Lds, Op::Sts, Op::Jmp, Op::Call].map(|long| op(long, 0, 0x100));
    for (skipped, words) in short.map(|i| (i, 1)).into_iter().chain(long.map(|i| (i, 2))) {
        let mut machine = load(Config::new(atmega128()), 0, &[op(Op::Sbrc, 5, 0), skipped]);
        assert_eq!(step(&mut machine), (1 + words, 1 + words as u32), "{skipped}");
    }
}

#[test]
fn the_program_counter_wraps_at_the_end_of_flash() {
    let config = || Config::new(named("atmega328p").unwrap());
    assert_eq!(step(&mut load(config(), 0, &[op(Op::Rjmp, 0, -3)])), (2, 0x3ffe));
    assert_eq!(step(&mut load(config(), 0x3fff, &[op(Op::Rjmp, 0, 5)])), (2, 5));
    let mut machine = load(config(), 0, &[]);
    assert_eq!((machine.run(3 * 0x4000 + 5), machine.pc.0), (Stop::Limit, 5));
}

#[test]
fn a_pointer_wraps_into_the_registers() {
    let config = Config { ram_bytes: 0xff00, ..Config::new(atmega128()) };
    let mut machine = load(config, 0, &[op(Op::LddY, 16, 7), op(Op::StXDec, 16, 0)]);
    machine.state.set_pair(Reg::Y, 0xfffe);
    machine.state.registers[5] = 0xa5;
    machine.run(4);
    assert_eq!((machine.state.data[0xffff], machine.state.pair(Reg::X)), (0xa5, 0xffff));
}

#[test]
fn a_pointer_reaches_sreg_and_sp() {
    let code = [op(Op::LdZInc, 16, 0), op(Op::LdZInc, 17, 0), op(Op::StZ, 18, 0)];
    let mut machine = load(Config::new(atmega128()), 0, &code);
    machine.state.set_pair(Reg::Z, 0x5d);
    machine.state.registers[18] = 0x55;
    machine.run(6);
    assert_eq!((machine.state.pair(Reg::new(16)), machine.state.sreg()), (SP, 0x55));
}

#[test]
fn elpm_carries_into_the_one_bit_of_rampz() {
    let code = [op(Op::ElpmZInc, 16, 0), op(Op::Out, 20, 0x3b), op(Op::In, 21, 0x3b)];
    for (before, after) in [(0, 1), (1, 0)] {
        let mut machine = load(Config::new(atmega128()), 0, &code);
        machine.state.set_pair(Reg::Z, 0xffff);
        (machine.state.pages[RAMPZ], machine.state.registers[20]) = (before, 0xff);
        assert_eq!(step(&mut machine), (3, 1));
        assert_eq!((machine.state.pages[RAMPZ], machine.state.pair(Reg::Z)), (after, 0));
        machine.run(5);
        assert_eq!(machine.state.registers[21], 1);
    }
}

#[test]
fn three_byte_return_addresses_go_low_byte_first_and_cost_a_cycle() {
    for (call, cycles) in [(Op::Rcall, 4), (Op::Eicall, 4), (Op::Call, 5)] {
        let at = 0x1_2345 - op(call, 0, 0).words();
        let target = if call == Op::Call { 0x1_2346 } else { 1 };
        let code = [op(call, 0, target), op(Op::Nop, 0, 0), op(Op::Ret, 0, 0)];
        let mut machine = load(Config::new(named("atmega2560").unwrap()), at, &code);
        machine.state.set_pair(Reg::Z, 0x2346);
        machine.state.pages[EIND] = 1;
        assert_eq!(step(&mut machine), (cycles, 0x1_2346));
        assert_eq!(machine.state.data[usize::from(SP) - 2..][..3], [0x01, 0x23, 0x45]);
        assert_eq!(step(&mut machine), (5, 0x1_2345));
    }
}

#[test]
fn a_call_from_above_128_kib_needs_three_bytes() {
    let config = Config { flash_bytes: 256 << 10, ..Config::new(atmega128()) };
    assert_eq!(
        fault(&mut load(config, 0x1_0000, &[op(Op::Rcall, 0, 1)])),
        FaultKind::CallOutOfReach
    );
}

#[test]
fn a_part_lacks_the_instructions_of_larger_ones() {
    for (part, missing) in [
        (named("atmega328p").unwrap(), Op::Elpm),
        (atmega128(), Op::Eijmp),
        (named("atmega2560").unwrap(), Op::Des),
    ] {
        let mut machine = load(Config::new(part), 0, &[op(missing, 0, 0)]);
        assert_eq!(fault(&mut machine), FaultKind::MissingInstruction(Instruction::new(missing)));
    }
}

#[test]
fn the_byte_after_ram_is_outside_memory() {
    let code = [op(Op::Lds, 0, 0x10ff), op(Op::Sts, 0, 0x1100)];
    let mut machine = load(Config::new(atmega128()), 0, &code);
    step(&mut machine);
    let outside = FaultKind::OutsideMemory { address: DataAddress(0x1100), access: Access::Write };
    assert_eq!(fault(&mut machine), outside);
}

#[test]
fn the_accumulator_sums_products_and_shifts_them_out() {
    let umac = Instruction { r: Reg::new(17), ..op(Op::Umac, 16, 0) };
    let code = [umac, umac, op(Op::Shacr, 2, 0), op(Op::Shacr, 3, 0), op(Op::Shacr, 4, 0)];
    let mut machine = load(Config { mac_extension: true, ..Config::new(atmega128()) }, 0, &code);
    machine.state.set_pair(Reg::new(16), 0xffff);
    machine.run(5);
    assert_eq!(machine.state.registers[2..5], (2 * 255 * 255u32).to_le_bytes()[..3]);
    assert_eq!((machine.pc.0, machine.state.accumulator), (5, 0));
}

#[test]
fn a_frame_counts_however_soon_it_is_released() {
    let write_sp = [op(Op::Out, 29, 0x3e), op(Op::Out, 28, 0x3d)];
    let read_sp = [op(Op::In, 28, 0x3d), op(Op::In, 29, 0x3e)];
    let [reserve, release] = [Op::Sbiw, Op::Adiw].map(|step| [op(step, 28, 20)]);
    let code = [&read_sp[..], &reserve, &write_sp, &release, &write_sp, &[op(Op::Ret, 0, 0)]];
    let mut machine = load(Config::new(atmega128()), 0, &code.concat());
    machine.call(WordAddress(0), DataAddress(SP));
    assert_eq!(machine.run(100), Stop::Returned);
    assert_eq!(machine.profile().calls.stack_bytes, 20);
}

#[test]
fn cycles_come_from_the_table_that_is_passed_in() {
    const SLOW_LOADS: Timing = Timing::new(4, &[(7, &[Op::Lds])]);
    let code = [op(Op::Lds, 0, 0x100), op(Op::Mul, 2, 0)];
    let mut machine = load(Config { timing: &SLOW_LOADS, ..Config::new(atmega128()) }, 0, &code);
    assert_eq!([step(&mut machine), step(&mut machine)], [(7, 2), (1, 3)]);
}
