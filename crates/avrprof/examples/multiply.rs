//! Tests an AVR function from Rust: `cargo run --example multiply`. It needs avr-gcc.

use avrprof::Firmware;

fn main() -> Result<(), avrprof::Error> {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/multiply.c");
    let firmware = Firmware::compile(source, &["-O2", "-Wall", "-Wextra", "-Werror"])?;

    // One known answer. Buffers are little-endian.
    let report = firmware.call("multiply", ["out:4", "hex:3412", "hex:ffff", "u8:2"]).run()?;
    assert_eq!(report.buffer(0), Some((0x1234_u32 * 0xffff).to_le_bytes().to_vec()));

    // Hard operands against big-number arithmetic, with no branch on a secret.
    let arguments = ["out:40", "secret:20", "secret:20", "u8:20"];
    let report = firmware.call("multiply", arguments).check("mul").runs(500).run()?;
    assert!(report.passed(), "{report}");
    assert_eq!(report.mix.mul, 20 * 20);

    println!("160 bits take {} cycles and {} bytes of stack", report.cycles, report.stack_bytes);
    Ok(())
}
