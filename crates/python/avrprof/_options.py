"""The keyword arguments, for type checkers and editors. `tools/write_options.py` prints this."""

from collections.abc import Iterable
from typing import TypedDict

from ._arguments import Bytes
from ._keywords import Number, Pairs, Path
from ._oracle import Oracle


class FirmwareOptions(TypedDict, total=False):
    symbols: Path | None
    """Take names and the layout of RAM from this ELF file, for a HEX or stripped file"""
    link: Path | Iterable[Path] | None
    """Build this source file, object file or archive in too; may be given more than once"""
    cflags: str | Iterable[str] | None
    """Flags for avr-gcc, after its `-Os`; may be given more than once"""
    mcu: str | None
    """The part, such as atmega328p; `avrprof parts` lists them [default: the file's part]"""
    frequency: Number | None
    """The clock, for times: 16000000 or 16MHz [default: the file's, or else 16MHz]"""
    ram: Number | None
    """Give the part this much RAM, such as 60k"""
    flash: Number | None
    """Give the part this much flash, such as 4M"""
    extension: str | None
    """Add instructions that no real part has"""
    no_stack_check: bool
    """Let the stack grow into static data and the heap"""
    engine: str | None
    """What executes the code; reports are the same with each [default: auto]"""


class BoundOptions(TypedDict, total=False):
    loops: str | Pairs | Iterable[str] | None
    """Say that the loops of FUNCTION, or the one at FILE:LINE, run at most N times each time they
    start"""
    calls: str | Pairs | Iterable[str] | None
    """Say which functions the indirect calls and jumps of FUNCTION can reach"""
    recursion: str | Pairs | Iterable[str] | None
    """Say that at most N calls of FUNCTION, or entries into a handler, are under way at once"""
    frame: str | Pairs | Iterable[str] | None
    """Say that the arrays of variable size in FUNCTION take at most N bytes each"""
    cycles: bool
    """Require a bound on the cycles too"""


class CallOptions(TypedDict, total=False):
    check: str | None
    """Compare the result with this operation on the buffers: mul, add or sub on (result, a, b); sqr
    on (result, a); mont, mod-add or mod-sub on (result, a, b, modulus); mont-reduce, mod-reduce,
    mod-inv or mont-inv on (result, a, modulus); or modexp on (result, base, exponent, modulus)"""
    modulus: Number | None
    """Work modulo this number: 2^255-19, p256, or hex with its most significant digit first"""
    expect: str | Pairs | Iterable[str] | None
    """Expect these bytes in argument I, counting from 0: 0=01ff, 0=file:PATH, or return=-1 for the
    returned value; may be given more than once"""
    against: str | None
    """Compare with what this function writes and returns; FILE:FUNCTION is in another file"""
    vectors: Path | None
    """Make one run for each record of this NIST .rsp, KAT or Wycheproof file; {PT} in an argument
    or an expectation is that field, and {len PT} its length"""
    sweep: str | Pairs | None
    """Measure at each value, with {NAME} in the arguments: n=16,64,1536 or n=0..256:16"""
    skip_check: str | Iterable[str] | None
    """Turn off this check; may be given more than once"""
    allow_balanced: bool
    """Accept a branch on a secret where there is evidence that both sides take the same time"""
    allow_branch: str | Iterable[str] | None
    """Accept secret branches in this function, and the time that they cause; may be given more than
    once"""
    setup: str | Iterable[str] | None
    """Make this call first in each run, uncounted, as in 'setkey same:0 secret:16'; may be given
    more than once"""
    wiped: bool
    """Check that no secret is left in registers or dead stack"""
    returns: str | None
    """What the function returns: void, u8 to u64, i8 to i64 or f32 [default: from debugging
    information]"""
    save: str | Pairs | Iterable[str] | None
    """Write the buffer of argument I to this file; may be given more than once"""
    scratch: str | Iterable[str] | None
    """Do not compare this static variable with the reference function's; may be given more than
    once"""
    oracle: str | Oracle | None
    """Compare with this shell command, which reads a line with the inputs in hex for each run, and
    writes one with the outputs"""
    oracle_timeout: Number | None
    """Wait so long for each answer of the oracle [default: 10]"""
    record: str | Iterable[str] | None
    """Run only the Nth record of the vectors, or those with FIELD=VALUE; may be given more than
    once, and all must hold"""
    partly_reduced: bool
    """Accept any result that is congruent to the right one"""
    operands_below: Number | None
    """Draw operands below this number, as in 2^256 or 2*n [default: the modulus]"""
    below: Number | None
    """Accept a congruent result if it lies below this number"""
    clobbers: str | None
    """Let the function change these registers: all, or a list such as r2-r17,Y"""
    interrupts: str | bool | None
    """With on, call it with the interrupt flag set, and check that an interrupt at any instruction
    would do no harm [default: off]"""
    runs: Number | None
    """How many calls [default: 1; with a comparison or a secret 10,000, or what fits 10^9 cycles;
    in the gate 100]"""
    seed: Number | None
    """Where operands and garbage come from [default: 0]"""
    uniform: bool
    """Draw uniform operands alone, with no hard cases, as for an average time"""
    offset: Number | None
    """Move the buffers N bytes down from the top of RAM, to cross a multiple of 256 elsewhere
    [default: 0]"""
    max_cycles: Number | None
    """Give up on a call after N cycles, with status 124 [default: 10^10]"""
    jobs: Number | None
    """Use up to N threads; the report is the same with any number [default: one for each core]"""


class ProveOptions(TypedDict, total=False):
    check: str | None
    """Compare the result with this operation on the buffers: mul, add or sub on (result, a, b); sqr
    on (result, a); mont, mod-add or mod-sub on (result, a, b, modulus); mont-reduce, mod-reduce,
    mod-inv or mont-inv on (result, a, modulus); or modexp on (result, base, exponent, modulus)"""
    modulus: Number | None
    """Work modulo this number: 2^255-19, p256, or hex with its most significant digit first"""
    expect: str | Pairs | Iterable[str] | None
    """Expect these bytes in argument I, counting from 0: 0=01ff, 0=file:PATH, or return=-1 for the
    returned value; may be given more than once"""
    against: str | None
    """Compare with what this function writes and returns; FILE:FUNCTION is in another file"""
    vectors: Path | None
    """Make one run for each record of this NIST .rsp, KAT or Wycheproof file; {PT} in an argument
    or an expectation is that field, and {len PT} its length"""
    sweep: str | Pairs | None
    """Measure at each value, with {NAME} in the arguments: n=16,64,1536 or n=0..256:16"""
    skip_check: str | Iterable[str] | None
    """Turn off this check; may be given more than once"""
    allow_balanced: bool
    """Accept a branch on a secret where there is evidence that both sides take the same time"""
    allow_branch: str | Iterable[str] | None
    """Accept secret branches in this function, and the time that they cause; may be given more than
    once"""
    setup: str | Iterable[str] | None
    """Make this call first in each run, uncounted, as in 'setkey same:0 secret:16'; may be given
    more than once"""
    wiped: bool
    """Check that no secret is left in registers or dead stack"""
    returns: str | None
    """What the function returns: void, u8 to u64, i8 to i64 or f32 [default: from debugging
    information]"""
    save: str | Pairs | Iterable[str] | None
    """Write the buffer of argument I to this file; may be given more than once"""
    scratch: str | Iterable[str] | None
    """Do not compare this static variable with the reference function's; may be given more than
    once"""
    oracle: str | Oracle | None
    """Compare with this shell command, which reads a line with the inputs in hex for each run, and
    writes one with the outputs"""
    oracle_timeout: Number | None
    """Wait so long for each answer of the oracle [default: 10]"""
    record: str | Iterable[str] | None
    """Run only the Nth record of the vectors, or those with FIELD=VALUE; may be given more than
    once, and all must hold"""
    partly_reduced: bool
    """Accept any result that is congruent to the right one"""
    operands_below: Number | None
    """Draw operands below this number, as in 2^256 or 2*n [default: the modulus]"""
    below: Number | None
    """Accept a congruent result if it lies below this number"""
    clobbers: str | None
    """Let the function change these registers: all, or a list such as r2-r17,Y"""
    interrupts: str | bool | None
    """With on, call it with the interrupt flag set, and check that an interrupt at any instruction
    would do no harm [default: off]"""
    runs: Number | None
    """How many calls [default: 1; with a comparison or a secret 10,000, or what fits 10^9 cycles;
    in the gate 100]"""
    seed: Number | None
    """Where operands and garbage come from [default: 0]"""
    uniform: bool
    """Draw uniform operands alone, with no hard cases, as for an average time"""
    offset: Number | None
    """Move the buffers N bytes down from the top of RAM, to cross a multiple of 256 elsewhere
    [default: 0]"""
    max_cycles: Number | None
    """Give up on a call after N cycles, with status 124 [default: 10^10]"""
    jobs: Number | None
    """Use up to N threads; the report is the same with any number [default: one for each core]"""
    timeout: Number | None
    """Give a proof up after this long, with the verdict unknown [default: 60s]"""


class RunOptions(TypedDict, total=False):
    max_cycles: Number | None
    """Give up after N cycles, with status 124"""
    stop_after: Number | None
    """End normally after so many cycles, or after a simulated time such as 250ms"""
    stop_at: str | None
    """End normally on reaching this function or label; to halt before it is a failure"""
    stop_on: str | Bytes | None
    """End normally when the firmware has printed TEXT, in which \\n, \\r, \\t and \\x04 are
    bytes"""
    expect_output: str | Bytes | Iterable[str | Bytes] | None
    """Fail unless the firmware prints TEXT; may be given more than once"""
    fail_on: str | Bytes | Iterable[str | Bytes] | None
    """End and fail when the firmware has printed TEXT; may be given more than once"""
    fail_at: str | Iterable[str] | None
    """End and fail on reaching this function or label; may be given more than once"""
    input: Path | Bytes | None
    """The file that the firmware receives on its USARTs; by default `run` and `profile` give it
    standard input"""
    pin: str | Pairs | Iterable[str] | None
    """Drive a pin to 0 or 1, or let it go with z, as in PD4=0@10ms; may be given more than once"""
    analog: str | Pairs | Iterable[str] | None
    """Give an analog input a code or a voltage, as in ADC0=512 or ADC0=2.5V@10ms; may be given more
    than once"""
    vcc: Number | None
    """The supply voltage, against which other voltages are converted [default: 5V]"""
    spi: str | Bytes | None
    """The bytes that SPI receives, as hex:ef4018 or file:PATH; after them it receives 0xff"""
    i2c: str | Pairs | Iterable[str] | None
    """Put a device of 256 registers on TWI, as in 0x48=hex:1234; may be given more than once"""
    stimulus: Path | None
    """Drive pins from this VCD file, whose signals are named like PB5"""
    vcd: Path | None
    """Write the pins and the interrupts to this VCD file"""
    input_after: str | Bytes | None
    """Start serial input once the firmware has printed TEXT"""
    input_line_after: str | Bytes | None
    """Hold each later line of input back until the firmware has printed TEXT again"""
    eeprom_in: Path | None
    """Load the EEPROM from this file, raw or in Intel HEX, and never write the file"""
