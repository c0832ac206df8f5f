//! Properties of the peripherals that no single program shows.

use avrprof_isa::{CpuVersion, DataAddress, Flag, Instruction, Op, Reg, WordAddress, port};
use avrprof_sim::part::io::Model;
use avrprof_sim::part::{self, atmega128};
use avrprof_sim::{Config, Machine, Part, Stop};
use proptest::prelude::*;

const VALUE: Reg = Reg::new(16);
/// Room for the longest table of vectors, in words.
const MAIN: usize = 256;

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

/// The registers of each peripheral that acts by itself, and some that hold only settings.
fn registers(part: &Part) -> Vec<Vec<u16>> {
    let Some(controller) = part.io.ccp.filter(|_| part.core.has_interrupt_levels()) else {
        let all =
            (0x20..part.ram_start.min(0x138)).filter(|address| !(0x5b..0x60).contains(address));
        return vec![all.clone().filter(|&address| address < 0x72).collect(), all.collect()];
    };
    let range =
        |first: usize, bytes: usize| Vec::from_iter((first..first + bytes).map(|it| it as u16));
    let mut groups = vec![range(controller, 1), range(0, 0x20), range(part.io.sleep.enable.0, 1)];
    for unit in &part.io.units {
        match &unit.model {
            Model::Usart(usart) if groups.len() < 12 => groups.push(range(usart.received, 10)),
            Model::WindowWatchdog(watchdog) => groups.push(range(watchdog.base, 2)),
            Model::InterruptController(_) => groups.extend([range(0xa0, 3), range(0x110, 4)]),
            Model::Nvm(nvm) => groups.push(range(nvm.base, 16)),
            Model::Timers(spec) => {
                for timer in spec.timers.iter().take(3) {
                    groups.extend([
                        range(timer.base, 2),
                        range(timer.base, 14),
                        range(timer.base + 0x20, 0x20),
                    ]);
                }
                let users =
                    spec.timers.iter().flat_map(|it| [it.count_user, it.capture_user]).flatten();
                let events =
                    spec.channels.iter().take(2).chain(&spec.strobes).copied().chain(users);
                groups.push(events.map(|it| it as u16).chain([0x1f]).collect());
            }
            _ => {}
        }
    }
    groups
}

/// Any access to any I/O register but the processor's own, or something that a device answers to.
fn actions(part: &'static Part) -> impl Strategy<Value = Vec<Instruction>> {
    let address = || prop::sample::select(registers(part)).prop_flat_map(prop::sample::select);
    let value =
        || prop_oneof![0..16u8, any::<u8>(), prop::sample::select(&[1, 0x80, 0xa0, 0xc0][..])];
    let alone = prop::sample::select(vec![Op::Sleep, Op::Wdr, Op::Nop]);
    let protected = move |(key, address, value): (u8, u16, u8)| {
        [write(part.io.ccp.unwrap_or(0x3e) as u16, key), write(address, value)].concat()
    };
    prop_oneof![
        8 => (address(), value()).prop_map(|(address, value)| write(address, value)),
        1 => (prop::sample::select(&[0xd8, 0x9d][..]), address(), value()).prop_map(protected),
        3 => (address(), 0..16u8).prop_map(|(address, to)| read(address, to)),
        1 => (0..32, 0..8u8).prop_map(|(port, bit)| vec![Instruction { bit, ..with(Op::Sbi, port) }]),
        1 => alone.prop_map(|op| vec![Instruction::new(op)]),
    ]
}

/// Any part that has the long `LDS`, and half the time one of a few, with a body for its loop.
fn programs() -> impl Strategy<Value = (&'static Part, Vec<Vec<Instruction>>)> {
    let all = Vec::from_iter(part::all().filter(|part| part.core != CpuVersion::Avrrc));
    let few = ["atmega128", "atmega2560", "attiny85", "atmega4809", "avr128db48", "atxmega128a1u"];
    let few = few.map(|name| part::named(name).unwrap()).to_vec();
    prop_oneof![prop::sample::select(all), prop::sample::select(few)]
        .prop_flat_map(|part| (Just(part), prop::collection::vec(actions(part), 1..120)))
}

/// Every handler returns at once, and `body` runs in a loop with interrupts on.
fn looping(part: &'static Part, body: &[Instruction]) -> Machine {
    // So slow a clock that the watchdog, the EEPROM and the crystal all have their turn.
    let config = Config { frequency: 100_000, flash_bytes: 32 << 10, ..Config::new(part) };
    let [low, high] = config.ram().end().0.to_le_bytes();
    let [spl, sph] = [port::SPL, port::SPH].map(|half| config.core().address_of_port(half).0);
    let vectors =
        [with(Op::Rjmp, MAIN as i32 - 1)].into_iter().chain([Instruction::new(Op::Reti); MAIN - 1]);
    let enable = Instruction { bit: Flag::I as u8, ..Instruction::new(Op::Bset) };
    let mut code: Vec<_> =
        vectors.chain(write(sph, high)).chain(write(spl, low)).chain([enable]).collect();
    let again = assemble(&code).len() / 2;
    code.extend(body.iter().copied().chain([with(Op::Jmp, again as i32)]));
    let mut machine = Machine::new(config, &assemble(&code)).unwrap();
    machine.host.connect(Box::new(Vec::from_iter(0..=255).into_iter()));
    machine.host.runs_out_clock = true;
    machine
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(600))]

    /// Whatever the firmware writes to whichever register.
    #[test]
    fn a_run_is_the_same_however_it_is_cut_up((part, body) in programs(), slice in 1..500u64) {
        const END: u64 = 30_000;
        let [mut whole, mut cut] = [(); 2].map(|()| looping(part, &body.concat()));
        prop_assert_eq!(whole.run(END), Stop::Limit);
        while cut.cycles < END {
            cut.run_observed(END.min(cut.cycles + slice), |_, _| {});
        }
        let outcome = |machine: &mut Machine| {
            let memory: Vec<_> = registers(part).concat().into_iter().map(|at| machine.peek(DataAddress(at))).collect();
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
    let mut machine = Machine::new(Config::new(atmega128()), &flash).unwrap();
    machine.run(6);

    for _ in 0..20 {
        machine.call(entry, DataAddress(0x1000));
        assert_eq!(machine.run(u64::MAX), Stop::Returned);
        // Timer0 steps at every eighth cycle, and is read at cycles 7 and 21.
        assert_eq!(machine.state.registers[2..6], [0, 0xff, 0, 2]);
    }
}
