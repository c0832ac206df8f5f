//! Each core's cycles, against the AVR Instruction Set Manual's tables as they are written out here.

use avrprof_isa::{DataAddress, Flag, Instruction, Op, Reg};
use avrprof_sim::part::named;
use avrprof_sim::{Access, Config, FaultKind, Machine};

use crate::edges::{fault, load, op, step};

/// AVR, AVRe, AVRe+ with return addresses of two and three bytes, AVRxm with both, AVRxt and AVRrc.
const PARTS: [&str; 8] = [
    "attiny26",
    "attiny85",
    "atmega128",
    "atmega2560",
    "atxmega64a4u",
    "atxmega128a1u",
    "avr128db48",
    "attiny40",
];

/// The cycles on each of those with any access in RAM and nothing taken, or `-` where it is a fault.
/// Any other instruction takes one cycle on all.
const MANUAL: &str = "
    Movw                                    - 1 1 1 1 1 1 -
    Adiw Sbiw                               2 2 2 2 2 2 2 -
    Mul Muls Mulsu Fmul Fmuls Fmulsu        - - 2 2 2 2 2 -
    LdX LdY LdZ                             2 2 2 2 2 2 2 1
    LdXInc LdYInc LdZInc                    2 2 2 2 2 2 2 2
    LdXDec LdYDec LdZDec                    2 2 2 2 3 3 2 2
    LddY LddZ                               2 2 2 2 3 3 2 -
    Lds                                     2 2 2 2 3 3 3 -
    StX StY StZ StXInc StYInc StZInc        2 2 2 2 1 1 1 1
    StXDec StYDec StZDec                    2 2 2 2 2 2 1 2
    StdY StdZ                               2 2 2 2 2 2 1 -
    Sts                                     2 2 2 2 2 2 2 -
    Push                                    2 2 2 2 1 1 1 1
    Pop                                     2 2 2 2 2 2 2 3
    Lpm                                     3 3 3 3 3 3 3 -
    LpmZ LpmZInc                            - 3 3 3 3 3 3 -
    Elpm ElpmZ ElpmZInc                     - - 3 3 3 3 3 -
    Xch Las Lac Lat                         - - - - 2 2 - -
    Des                                     - - - - 2 2 - -
    Sbi Cbi                                 2 2 2 2 1 1 1 1
    Sbis                                    1 1 1 1 2 2 1 1
    Sbic                                    2 2 2 2 3 3 2 2
    Cpse Sbrc Brbc                          2 2 2 2 2 2 2 2
    Rjmp Ijmp                               2 2 2 2 2 2 2 2
    Eijmp                                   - - - 2 - 2 - -
    Jmp                                     - - 3 3 3 3 3 -
    Rcall Icall                             3 3 3 4 2 3 2 3
    Eicall                                  - - - 4 - 3 - -
    Call                                    - - 4 5 3 4 3 -
    Ret Reti                                4 4 4 5 4 5 4 6
    Break                                   - 1 1 1 1 1 1 1
    Spm                                     - 1 1 1 1 1 1 -
    SpmZInc                                 - - - - 1 1 1 -
    Umac Shacr                              - - - - - - - -";

/// A machine about to run `code`, with X, Y and Z at `address` and a stack in RAM.
fn pointing(part: &str, code: &[Instruction], address: u16) -> Machine {
    let part = named(part).unwrap();
    let mut machine = load(Config::new(part), 0, code);
    machine.state.sp = part.ram_start + 40;
    for pointer in [Reg::X, Reg::Y, Reg::Z] {
        machine.state.set_pair(pointer, address);
    }
    machine
}

/// `operation` on r16 or r24, with `address` or else a small constant.
fn sample(operation: Op, address: u16) -> Instruction {
    let register = if matches!(operation, Op::Adiw | Op::Sbiw) { 24 } else { 16 };
    let sample = op(operation, register, 1);
    Instruction { k: sample.direct_address().map_or(1, |_| address.into()), ..sample }
}

/// The registers are zero, so `SBIC`, `CPSE`, `SBRC` and `BRBC` are taken, and skip one word.
#[test]
fn every_instruction_takes_the_cycles_of_the_manual() {
    let apart = [Op::LdsShort, Op::StsShort, Op::Sleep];
    for &operation in Op::ALL.iter().filter(|operation| !apart.contains(operation)) {
        let name = format!("{operation:?}");
        let rows = MANUAL.lines().map(|row| Vec::from_iter(row.split_whitespace()));
        let row = rows.into_iter().find(|row| row.contains(&name.as_str())).unwrap_or(vec!["1"; 8]);
        for (part, expected) in PARTS.into_iter().zip(&row[row.len() - 8..]) {
            let ram = named(part).unwrap().ram_start + 8;
            let mut machine = pointing(part, &[sample(operation, ram)], ram);
            match expected.parse::<u64>() {
                Ok(cycles) => assert_eq!(step(&mut machine).0, cycles, "{name} on the {part}"),
                Err(_) => assert!(
                    matches!(fault(&mut machine), FaultKind::MissingInstruction(it) if it.op == operation),
                    "{name} on the {part}"
                ),
            }
        }
    }
}

#[test]
fn a_load_takes_the_cycles_of_its_region() {
    let loads = [Op::LdZ, Op::LdZInc, Op::LdZDec, Op::LddZ, Op::Lds];
    for (part, address, expected) in [
        ("atxmega128a1u", 0x0004, &[1, 1, 2, 2, 2][..]),
        ("atxmega128a1u", 0x003e, &[1, 1, 2, 2, 2]),
        ("atmega4809", 0x001d, &[2, 2, 2, 2, 3]),
        ("atmega4809", 0x1404, &[3, 3, 3, 3, 4]),
        ("atmega4809", 0x4104, &[3, 3, 3, 3, 4]),
        ("avr128db48", 0x8104, &[3, 3, 3, 3, 4]),
        ("attiny40", 0x4104, &[2, 3, 3]),
    ] {
        for (operation, &cycles) in loads.into_iter().zip(expected) {
            let mut machine = pointing(part, &[sample(operation, address)], address);
            assert_eq!(step(&mut machine).0, cycles, "{operation:?} of {address:#x} on the {part}");
            assert_eq!(machine.profile().executed[0].cycles, cycles);
        }
    }
}

#[test]
fn the_reduced_core_has_a_short_lds_and_sts_and_only_the_upper_registers() {
    let code = [op(Op::StsShort, 16, 0xbf), op(Op::LdsShort, 17, 0xbf), op(Op::Inc, 15, 0)];
    let mut machine = pointing("attiny40", &code, 0);
    machine.state.registers[16] = 7;
    assert_eq!([step(&mut machine), step(&mut machine)], [(1, 1), (2, 2)]);
    assert_eq!(machine.state.registers[17], 7);
    assert!(matches!(fault(&mut machine), FaultKind::MissingRegister(_)));
}

#[test]
fn sixteen_rounds_of_des_take_17_cycles_and_give_the_known_answer() {
    let rounds = Vec::from_iter((0..16).map(|round| op(Op::Des, 0, round)));
    let mut machine = pointing("atxmega128a1u", &rounds, 0);
    let (plain, key) = (0x0123_4567_89ab_cdef_u64, 0x1334_5779_9bbc_dff1_u64);
    machine.state.registers[..16].copy_from_slice(&[plain, key].map(u64::to_le_bytes).concat());
    machine.run(17);
    assert_eq!((machine.cycles, machine.pc.0, machine.state.flag(Flag::H)), (17, 16, false));
    let expected = [0x85e8_1354_0f0a_b405, key].map(u64::to_le_bytes).concat();
    assert_eq!(machine.state.registers[..16], expected);
}

#[test]
fn the_read_modify_write_instructions_load_the_old_byte() {
    for (operation, stored) in
        [(Op::Xch, 0b0101), (Op::Las, 0b0111), (Op::Lac, 0b0010), (Op::Lat, 0b0110)]
    {
        let mut machine = pointing("atxmega128a1u", &[op(operation, 5, 0)], 0x2000);
        (machine.state.data[0x2000], machine.state.registers[5]) = (0b0011, 0b0101);
        step(&mut machine);
        assert_eq!((machine.state.data[0x2000], machine.state.registers[5]), (stored, 0b0011));
    }
}

#[test]
fn the_newer_cores_have_no_registers_in_the_data_space_and_nothing_in_its_gaps() {
    let mut machine = pointing("atmega4809", &[op(Op::StZ, 16, 0), op(Op::Lds, 0, 0x27ff)], 0x1c);
    machine.state.registers[16] = 9;
    step(&mut machine);
    assert_eq!((machine.peek(DataAddress(0x1c)), machine.state.pair(Reg::Y)), (Some(9), 0x1c));
    let outside = FaultKind::OutsideMemory { address: DataAddress(0x27ff), access: Access::Read };
    assert_eq!(fault(&mut machine), outside);
}

#[test]
fn a_pointer_whose_ramp_register_is_not_zero_leaves_the_chip() {
    let code = [op(Op::Out, 16, 0x3b), op(Op::LdX, 0, 0), op(Op::LdZ, 0, 0)];
    let mut machine = pointing("atxmega128a1u", &code, 0x2000);
    machine.state.registers[16] = 1;
    machine.run(3);
    assert_eq!(fault(&mut machine), FaultKind::FarAccess { register: "RAMPZ", page: 1 });
}
