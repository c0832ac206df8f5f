//! Properties of the peripherals that no single program shows.

use avrprof_isa::{DataAddress, Flag, Instruction, Op, Reg, WordAddress};
use avrprof_sim::part::{ATMEGA128, PARTS};
use avrprof_sim::{Config, Machine, Part, Stop};
use proptest::prelude::*;

const VALUE: Reg = Reg::new(16);
/// Room for the longest table of vectors, in words.
const MAIN: usize = 128;

fn assemble(instructions: &[Instruction]) -> Vec<u8> {
    let words = instructions.iter().flat_map(|instruction| instruction.encode().unwrap().to_vec());
    words.flat_map(u16::to_le_bytes).collect()
}

fn with(op: Op, k: i32) -> Instruction {
    Instruction { k, ..Instruction::new(op) }
}

fn write(address: u16, value: u8) -> Vec<Instruction> {
    let load = Instruction { d: VALUE, ..with(Op::Ldi, value.into()) };
    vec![load, Instruction { r: VALUE, ..with(Op::Sts, address.into()) }]
}

fn read(address: u16, to: u8) -> Vec<Instruction> {
    vec![Instruction { d: Reg::new(to), ..with(Op::Lds, address.into()) }]
}

/// Any access to any I/O register but the processor's own, or something that a device answers to.
fn actions() -> impl Strategy<Value = Vec<Instruction>> {
    let is_device = |address: &u16| !(0x5b..0x60).contains(address);
    let address =
        || prop_oneof![0x20..0x72u16, 0x80..0xc8u16, 0x20..0x138u16].prop_filter("", is_device);
    let value = prop_oneof![0..16u8, any::<u8>()];
    let alone = prop::sample::select(vec![Op::Sleep, Op::Wdr, Op::Nop]);
    prop_oneof![
        8 => (address(), value).prop_map(|(address, value)| write(address, value)),
        3 => (address(), 0..16u8).prop_map(|(address, to)| read(address, to)),
        1 => (0..32, 0..8u8).prop_map(|(port, bit)| vec![Instruction { bit, ..with(Op::Sbi, port) }]),
        1 => alone.prop_map(|op| vec![Instruction::new(op)]),
    ]
}

/// Every handler returns at once, and `body` runs in a loop with interrupts on.
fn looping(part: &'static Part, body: &[Instruction]) -> Machine {
    let top = part.ram_start.0 + 0x3ff;
    let vectors =
        [with(Op::Rjmp, MAIN as i32 - 1)].into_iter().chain([Instruction::new(Op::Reti); MAIN - 1]);
    let start = [write(DataAddress::SPH.0, (top >> 8) as u8), write(DataAddress::SPL.0, top as u8)];
    let enable = Instruction { bit: Flag::I as u8, ..Instruction::new(Op::Bset) };
    let mut code: Vec<_> = vectors.chain(start.concat()).chain([enable]).collect();
    let again = assemble(&code).len() / 2;
    code.extend(body.iter().copied().chain([with(Op::Jmp, again as i32)]));
    // So slow a clock that the watchdog, the EEPROM and the crystal all have their turn.
    let config = Config { frequency: 100_000, ..Config::new(part) };
    let mut machine = Machine::new(config, &assemble(&code)).unwrap();
    machine.host.connect(Box::new(Vec::from_iter(0..=255).into_iter()));
    machine.host.runs_out_clock = true;
    machine
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(300))]

    /// Whatever the firmware writes to whichever register.
    #[test]
    fn a_run_is_the_same_however_it_is_cut_up(
        part in prop::sample::select(PARTS),
        body in prop::collection::vec(actions(), 1..120),
        slice in 1..500u64,
    ) {
        const END: u64 = 30_000;
        let [mut whole, mut cut] = [(); 2].map(|()| looping(part, &body.concat()));
        prop_assert_eq!(whole.run(END), Stop::Limit);
        while cut.cycles < END {
            cut.run_observed(END.min(cut.cycles + slice), |_, _| {});
        }
        let outcome = |machine: &mut Machine| {
            let memory: Vec<_> = (0..0x600).map(|at| machine.peek(DataAddress(at))).collect();
            (machine.cycles, machine.sleep_cycles, memory, machine.host.take_output(), machine.profile())
        };
        let whole = outcome(&mut whole);
        let charged: u64 = whole.4.executed.iter().map(|executed| executed.cycles).sum();
        prop_assert_eq!(charged, whole.0 - whole.1);
        prop_assert_eq!(whole, outcome(&mut cut));
    }
}

#[test]
fn every_direct_call_finds_the_same_devices() {
    let (mcucr, tccr0, tcnt0, eecr, eedr, external) = (0x55, 0x53, 0x52, 0x3c, 0x3d, 0x8000);
    let start_up = [write(mcucr, 0x80), write(tccr0, 2)].concat();
    let look = [read(tcnt0, 2), write(eecr, 1), read(eedr, 3), read(external, 4), read(tcnt0, 5)];
    let meddle =
        [write(tccr0, 1), write(eedr, 7), write(eecr, 4), write(eecr, 6), write(external, 9)];
    let function = [look.concat(), meddle.concat(), vec![Instruction::new(Op::Ret)]].concat();
    let entry = WordAddress(assemble(&start_up).len() as u32 / 2);
    let flash = assemble(&[start_up, function].concat());
    let mut machine = Machine::new(Config::new(&ATMEGA128), &flash).unwrap();
    machine.run(6);

    for _ in 0..20 {
        machine.call(entry, DataAddress(0x1000));
        assert_eq!(machine.run(u64::MAX), Stop::Returned);
        // Timer0 steps at every eighth cycle, and is read at cycles 7 and 21.
        assert_eq!(machine.state.registers[2..6], [0, 0xff, 0, 2]);
    }
}
