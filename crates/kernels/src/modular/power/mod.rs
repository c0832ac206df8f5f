//! Modular exponentiation, left to right, by single bits or by windows of them.
//!
//! Numbers are in Montgomery form, x R mod n, and may be any congruent number below R until the
//! last step. That is why any base and any odd modulus will do. The running power lives in the
//! result buffer. The stack holds the [`Arithmetic`]'s scratch and then the table, whose entry i is
//! base^i.

mod constants;
mod fixed_size;
mod parameterized;
mod strip;

use crate::catalogue::{Config, Knob};
use crate::words::{self, WORD, each_byte, scale};
use avrprof_codegen::builder::*;

// These are call-saved, so they outlive the calls of kernels. So does Y, which equals the entry
// point's SP. `N0` and `WORDS` are where `montgomery` expects them.
const RESULT: Reg = r(2);
const EXPONENT: Reg = r(4);
const MODULUS: Reg = r(6);
/// An operand's bytes, as a pair.
const LENGTH: Reg = r(8);
/// The exponent's unread bits, as a pair. Until the scan starts, it points to the base.
const UNREAD: Reg = r(10);
const N0: [Reg; WORD] = [r(12), r(13), r(14), r(15)];
const WORDS: Reg = r(16);
const COUNTER: Reg = r(17);

/// What the `digit` subroutine takes and gives.
const DIGIT_BITS: Reg = r(18);
const DIGIT: Reg = r(19);

/// Montgomery arithmetic. Its subroutines keep the ABI, and may write over their operands.
struct Arithmetic {
    /// The bytes that it owns from Y + 1 up.
    scratch: usize,
    /// Runs once `N0` is known.
    prepare: Asm,
    /// `(result, a, b)`
    multiply: Asm,
    /// `(result, a)`
    square: Asm,
    /// Reduces a result that is at most n.
    finish: Asm,
}

/// `void f(r, base, exponent, n, uint8_t words)`, in a time that depends on the exponent.
pub fn modexp_binary(config: &Config) -> Asm {
    exponentiation(config, 1)
}

/// `void f(r, base, exponent, n, uint8_t words)`, in constant time.
pub fn modexp_window(config: &Config) -> Asm {
    exponentiation(config, config.get(Knob::Window))
}

fn exponentiation(config: &Config, window: usize) -> Asm {
    let arithmetic = match config.bits {
        Some(_) => fixed_size::arithmetic(config),
        None => parameterized::arithmetic(config),
    };
    let table = Table { offset: 1 + arithmetic.scratch, window };
    let mut asm = function();
    asm.frame(&[]);
    for (index, pointer) in (0..).zip([RESULT, UNREAD, EXPONENT, MODULUS]) {
        asm.movw(pointer, argument(index));
    }
    if config.bits.is_some() {
        asm.ldi(WORDS, (config.bytes() / WORD) as u8);
        asm.note("whatever the caller passed");
    }
    scale(&mut asm, WORDS, WORD, X);
    asm.movw(LENGTH, R0);
    table.frame_bytes(&mut asm, X);
    words::reserve(&mut asm, Y, X);

    asm.subroutine("constants", || constants::constants(config, table, arithmetic.prepare));
    asm.call("constants");
    if window > 1 {
        asm.subroutine("table", || table.fill());
        asm.call("table");
    }
    scale(&mut asm, WORDS, 8 * WORD, X);
    asm.movw(UNREAD, R0);
    asm.subroutine("scan", || if window > 1 { scan_windows(table) } else { scan_bits(table) });
    asm.call("scan");

    asm.comment("Multiplying by a plain 1 leaves Montgomery form.");
    table.point(&mut asm, Z, 0);
    asm.ldi(X, 1);
    each_byte(&mut asm, X.high(), WORDS, |asm| {
        asm.st_inc(Z, X);
        asm.clr(X);
    });
    table.point(&mut asm, argument(2), 0);
    in_place(&mut asm, "multiply");
    asm.append(arithmetic.finish);
    table.frame_bytes(&mut asm, X);
    words::release(&mut asm, Y, X);

    asm.subroutine("digit", digit);
    asm.subroutine("multiply", || arithmetic.multiply);
    asm.subroutine("square", || arithmetic.square);
    asm
}

/// An empty function that knows the shared registers by name.
fn function() -> Asm {
    let mut asm = Asm::new();
    asm.name_each(&[
        (RESULT, "result"),
        (EXPONENT, "exponent"),
        (MODULUS, "modulus"),
        (LENGTH, "length"),
        (UNREAD, "unread"),
        (WORDS, "words"),
        (COUNTER, "counter"),
    ]);
    asm
}

#[derive(Clone, Copy)]
struct Table {
    /// From Y.
    offset: usize,
    window: usize,
}

impl Table {
    fn entries(self) -> usize {
        1 << self.window
    }

    /// pair = the bytes of the table and the scratch below it.
    fn frame_bytes(self, asm: &mut Asm, pair: Reg) {
        scale(asm, WORDS, WORD * self.entries(), pair);
        asm.movw(pair, R0);
        asm.clr(R1);
        asm.add_to_pair(pair, self.offset as i32 - 1);
    }

    /// Points to entry 0 or 1.
    fn point(self, asm: &mut Asm, pair: Reg, entry: usize) {
        asm.point(pair, Y, self.offset as i32);
        (0..entry).for_each(|_| asm.add_pair(pair, LENGTH));
    }

    /// Points to the entry whose number is in `entry`, which is overwritten. An AVR has no cache, so
    /// the number may be secret.
    fn select(self, asm: &mut Asm, pair: Reg, entry: Reg) {
        asm.lsl(entry);
        asm.lsl(entry);
        asm.mul(entry, WORDS);
        self.point(asm, pair, 0);
        asm.add_pair(pair, R0);
        asm.clr(R1);
    }

    fn fill(self) -> Asm {
        let mut asm = function();
        let entry = |asm: &mut Asm, pair, adjust: fn(&mut Asm, Reg)| {
            asm.mov(DIGIT, COUNTER);
            adjust(asm, DIGIT);
            self.select(asm, pair, DIGIT);
        };
        asm.ldi(COUNTER, 2);
        let pair = asm.here("pair");
        asm.comment("table[i] = table[i / 2]^2");
        entry(&mut asm, argument(0), |_, _| {});
        entry(&mut asm, argument(1), Asm::lsr);
        asm.call("square");
        asm.comment("table[i + 1] = table[i] * table[1]");
        entry(&mut asm, argument(0), Asm::inc);
        entry(&mut asm, argument(1), |_, _| {});
        self.point(&mut asm, argument(2), 1);
        asm.call("multiply");
        asm.subi(COUNTER, 2u8.wrapping_neg());
        asm.cpi(COUNTER, self.entries() as u8);
        asm.brne(pair);
        asm
    }
}

/// Calls `multiply` or `square` on the running power.
fn in_place(asm: &mut Asm, operation: &str) {
    asm.movw(argument(0), RESULT);
    asm.movw(argument(1), RESULT);
    asm.call(operation);
}

/// Copies a number from X to Z. Overwrites r0 and r18.
fn copy(asm: &mut Asm) {
    each_byte(asm, r(18), WORDS, |asm| {
        asm.ld_inc(R0, X);
        asm.st_inc(Z, R0);
    });
}

/// Makes the number at X the running power.
fn start_from_x(asm: &mut Asm) {
    asm.movw(Z, RESULT);
    copy(asm);
}

fn read_digit(asm: &mut Asm, bits: usize) {
    asm.ldi(DIGIT_BITS, bits as u8);
    asm.call("digit");
}

fn branch_if_all_read(asm: &mut Asm, label: Label) {
    asm.mov(R0, UNREAD);
    asm.or(R0, UNREAD.high());
    asm.breq(label);
}

fn scan_bits(table: Table) -> Asm {
    let mut asm = function();
    let done = Label::new("done");
    let next_bit = |asm: &mut Asm, if_zero| {
        read_digit(asm, 1);
        asm.tst(DIGIT);
        asm.breq(if_zero);
        asm.note("the exponent's bit decides");
    };

    asm.comment("The power is 1 until the exponent's first 1, and then the base.");
    table.point(&mut asm, X, 0);
    start_from_x(&mut asm);
    let leading = asm.here("leading");
    branch_if_all_read(&mut asm, done);
    next_bit(&mut asm, leading);
    table.point(&mut asm, X, 1);
    start_from_x(&mut asm);

    asm.comment("Square for each further bit, and multiply for each 1.");
    let bit = asm.here("bit");
    branch_if_all_read(&mut asm, done);
    in_place(&mut asm, "square");
    next_bit(&mut asm, bit);
    table.point(&mut asm, argument(2), 1);
    in_place(&mut asm, "multiply");
    asm.rjmp(bit);
    asm.bind(done);
    asm
}

fn scan_windows(table: Table) -> Asm {
    let mut asm = function();
    let width = table.window as u8;

    asm.comment("The first window takes the bits that are left over, and needs no arithmetic.");
    asm.movw(X, UNREAD);
    asm.sbiw(X, 1);
    let divide = asm.here("divide");
    asm.sbiw(X, width);
    asm.brcc(divide);
    asm.adiw(X, width + 1);
    asm.mov(DIGIT_BITS, X);
    asm.call("digit");
    table.select(&mut asm, X, DIGIT);
    start_from_x(&mut asm);

    asm.comment("A window of zeros multiplies by entry 0, so every window takes the same time.");
    let done = Label::new("done");
    let window = asm.here("window");
    branch_if_all_read(&mut asm, done);
    asm.ldi(COUNTER, width);
    let square = asm.here("square");
    in_place(&mut asm, "square");
    asm.dec(COUNTER);
    asm.brne(square);
    read_digit(&mut asm, table.window);
    table.select(&mut asm, argument(2), DIGIT);
    in_place(&mut asm, "multiply");
    asm.rjmp(window);
    asm.bind(done);
    asm
}

/// [`DIGIT`] = the exponent's next [`DIGIT_BITS`] bits.
fn digit() -> Asm {
    let place = r(20);
    let mut asm = function();
    asm.clr(DIGIT);
    let bit = asm.here("bit");
    asm.movw(Z, UNREAD);
    asm.sbiw(Z, 1);
    asm.movw(UNREAD, Z);
    asm.mov(place, Z);
    asm.andi(place, 7);
    for _ in 0..3 {
        asm.lsr(Z.high());
        asm.ror(Z);
    }
    asm.add_pair(Z, EXPONENT);
    asm.ld(R0, Z);
    let shift = asm.here("shift");
    asm.lsr(R0);
    asm.dec(place);
    asm.brpl(shift);
    asm.rol(DIGIT);
    asm.dec(DIGIT_BITS);
    asm.brne(bit);
    asm
}
