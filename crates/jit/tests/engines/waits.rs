//! Loops that wait are skipped, and every count is still that of a machine that goes step by step.

use avrprof_isa::{Instruction, Op};
use avrprof_jit::Mode;
use avrprof_report::engine::{EngineStats, Reason};
use avrprof_sim::{Config, Stop, part};
use rand::RngExt;

use crate::generator::{Generator, SREG, on_zero, r};
use crate::lockstep::Lockstep;
use crate::seeds;

/// The I/O addresses of an ATmega128, where the data space has them.
const IO: i32 = 0x20;
const TIMER0_OVERFLOW: u32 = 16;
/// What the handler counts in.
const TICKS: i32 = 0x300;

/// The writes that start something, and the byte and its bits that are set when that is over, or
/// clear if the flag says so.
type Wait = (&'static [(i32, i32)], i32, i32, bool);

const WAITS: [Wait; 8] = [
    // The USART's buffer, and the end of its frame.
    (&[(IO + 0x09, 40), (IO + 0x0a, 0x08), (IO + 0x0c, 1), (IO + 0x0c, 2)], IO + 0x0b, 0x20, false),
    (
        &[(IO + 0x09, 9), (IO + 0x0a, 0x08), (IO + 0x0b, 0x40), (IO + 0x0c, 3)],
        IO + 0x0b,
        0x40,
        false,
    ),
    // The EEPROM, the ADC, SPI, TWI and the flag of Timer2.
    (&[(IO + 0x1c, 4), (IO + 0x1c, 6)], IO + 0x1c, 0x02, true),
    (&[(IO + 0x06, 0xc7)], IO + 0x06, 0x40, true),
    (&[(IO + 0x17, 7), (IO + 0x0d, 0x53), (IO + 0x0f, 5)], IO + 0x0e, 0x80, false),
    (&[(0x70, 200), (0x71, 1), (0x74, 0xa4)], 0x74, 0x80, false),
    (&[(IO + 0x25, 3), (IO + 0x36, 0x40)], IO + 0x36, 0x40, false),
    // A variable that the handler changes.
    (&[(TICKS, 0)], TICKS, 0x08, false),
];
/// A pin that nothing drives.
const ENDLESS: Wait = (&[], IO + 0x16, 0x80, false);

fn write(generator: &mut Generator, writes: &[(i32, i32)]) {
    for &(address, value) in writes {
        generator.emit(Op::Ldi, r(16), value);
        generator.emit(Op::Sts, r(16), address);
    }
}

fn set_interrupt_flag(generator: &mut Generator, op: Op) {
    generator.put(Instruction { bit: 7, ..Instruction::new(op) });
}

/// A function that reads the byte at Z into r24, in some of the ways that compilers do.
fn reader(generator: &mut Generator, inner: Option<u32>) -> u32 {
    let (entry, is_atomic) = (generator.start_function(), generator.random.random_bool(0.5));
    generator.emit(Op::Push, r(17), 0);
    if is_atomic {
        generator.emit(Op::In, r(17), SREG);
        set_interrupt_flag(generator, Op::Bclr);
    }
    match inner {
        Some(inner) => generator.emit(Op::Call, r(0), inner as i32),
        None => generator.emit(Op::LdZ, r(24), 0),
    }
    if is_atomic {
        generator.emit(Op::Out, r(17), SREG);
    }
    generator.emit(Op::Pop, r(17), 0);
    generator.emit(Op::Ret, r(0), 0);
    entry
}

fn wait(generator: &mut Generator, (writes, address, bits, clears): Wait, readers: &[u32]) {
    generator.emit(Op::Ldi, r(30), address & 0xff);
    generator.emit(Op::Ldi, r(31), address >> 8);
    write(generator, writes);
    let top = generator.here();
    match generator.random.random_range(0..12) {
        // A register or a variable that counts the iterations, and a register that never changes.
        0 => generator.emit(Op::Inc, r(20), 0),
        1 => {
            generator.emit(Op::Lds, r(24), TICKS + 1);
            generator.emit(Op::Inc, r(24), 0);
            generator.emit(Op::Sts, r(24), TICKS + 1);
        }
        2 => generator.emit(Op::Lds, r(21), ENDLESS.1),
        _ => {}
    }
    match readers.get(generator.random.random_range(0..2 * readers.len())) {
        Some(&reader) => generator.emit(Op::Call, r(0), reader as i32),
        None => generator.emit(Op::Lds, r(24), address),
    }
    generator.emit(Op::Andi, r(24), bits);
    generator.put(on_zero(if clears { Op::Brbc } else { Op::Brbs }, generator.here(), top));
}

fn load(seed: u64) -> Lockstep {
    let mut generator = Generator::new(seed);
    let handler = generator.start_function() as i32;
    generator.patch(2 * TIMER0_OVERFLOW, Instruction { k: handler, ..Instruction::new(Op::Jmp) });
    generator.emit(Op::In, r(4), SREG);
    generator.emit(Op::Lds, r(5), TICKS);
    generator.emit(Op::Inc, r(5), 0);
    generator.emit(Op::Sts, r(5), TICKS);
    generator.emit(Op::Out, r(4), SREG);
    generator.emit(Op::Reti, r(0), 0);
    let inner = reader(&mut generator, None);
    let readers = [inner, reader(&mut generator, Some(inner))];

    let main = generator.start_function() as i32;
    generator.patch(0, Instruction { k: main, ..Instruction::new(Op::Jmp) });
    let prescaler = generator.random.random_range(3..=6);
    write(
        &mut generator,
        &[(IO + 0x3e, 0x10), (IO + 0x3d, 0xff), (IO + 0x33, prescaler), (IO + 0x37, 1)],
    );
    set_interrupt_flag(&mut generator, Op::Bset);
    for _ in 0..12 {
        let next = WAITS[generator.random.random_range(0..WAITS.len())];
        wait(&mut generator, next, &readers);
    }
    set_interrupt_flag(&mut generator, Op::Bclr);
    wait(&mut generator, ENDLESS, &readers);
    let program = generator.finish();
    let config = Config { functions: program.functions, ..Config::new(part::atmega128()) };
    Lockstep::new(&config, &program.flash, [Mode::Tiered, Mode::Eager][seed as usize % 2], seed)
}

#[test]
fn skipped_waits_count_exactly_and_an_endless_one_is_found_in_the_same_cycle() {
    let (mut stats, mut endless) = (EngineStats::default(), 0);
    // With the first seed, a skip could end in a read on the very cycle at which a state is to be saved.
    for seed in [293].into_iter().chain(seeds(40)) {
        let mut engines = load(seed);
        let mut stops = (0..60).map(|_| engines.run(50_000 + seed));
        endless += u32::from(stops.find(|&stop| stop != Stop::Limit) == Some(Stop::Halt));
        stats += &engines.finish();
    }
    assert!(endless > 20, "{endless}");
    assert!(3 * stats.interpreted_cycles[Reason::Skipped as usize] > stats.cycles(), "{stats:?}");
}
