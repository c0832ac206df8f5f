//! What `gen` writes, through the assemblers and the simulator of other projects.

use std::fs;

use avrprof_isa::ByteAddress;
use avrprof_kernels::catalogue::{self, Bits, Kernel, METHODS, Options};
use avrprof_papers::assembly;
use num_bigint::BigUint;

use crate::support::{PARTS, Scratch, function, project_path};

/// Has `avrprof gen` write the kernel to kernel.S.
fn write(scratch: &Scratch, kernel: &Kernel) {
    let command = assembly::command(&kernel.config);
    let arguments: Vec<_> = command.split(' ').skip(1).chain(["-o", "kernel.S"]).collect();
    scratch.avrprof(&arguments).expect(0);
}

/// Every method, and the options that bring in computed jumps, macros and long calls.
fn kernels() -> Vec<Kernel> {
    let mut requests: Vec<_> = METHODS
        .iter()
        .map(|method| match method.bits {
            Bits::Fixed(_) => (method.name, Options::bits(160)),
            _ => (method.name, Options::default()),
        })
        .collect();
    requests.extend([
        ("montgomery", Options::default().with(catalogue::Knob::Unroll, 8)),
        ("montgomery", Options { mac: true, ..Options::default() }),
        ("karatsuba", Options::bits(512)),
        ("operand-caching", Options::bits(520)),
        ("hybrid", Options { name: Some("zero".into()), ..Options::bits(8) }),
    ]);
    requests.iter().map(|(method, options)| catalogue::generate(method, options).unwrap()).collect()
}

#[test]
fn gcc_and_clang_assemble_the_bytes_that_the_simulator_runs() {
    let scratch = Scratch::new();
    for (kernel, part) in kernels().iter().zip(PARTS.iter().cycle()) {
        let (name, mcu) = (&kernel.config.name, format!("-mmcu={part}"));
        write(&scratch, kernel);
        fs::copy(scratch.path("kernel.S"), scratch.path("unprocessed.s")).unwrap();
        for (compiler, input) in [
            ("avr-gcc", &["kernel.S"][..]),
            ("avr-gcc", &["unprocessed.s"]),
            ("clang", &["--target=avr", "kernel.S"]),
        ] {
            let flags = [&mcu, "-Wa,--fatal-warnings", "-c", "-o", "kernel.o"];
            scratch.tool(compiler, &[&flags, input].concat());
            scratch.tool("avr-gcc", &[&mcu, "-nostdlib", "kernel.o", "-o", "kernel.elf"]);
            scratch.tool("avr-objcopy", &["-O", "binary", "kernel.elf", "kernel.bin"]);
            let origin = ByteAddress(scratch.address_of("kernel.elf", name));
            let assembled = fs::read(scratch.path("kernel.bin")).unwrap();
            let simulated = kernel.program.machine_code(origin);
            assert!(assembled[origin.index()..] == simulated, "{name} by {compiler} for {part}");
        }
    }
}

/// Links `kernel` into a program that multiplies by it once, and gives the product in hex.
fn build_caller(
    scratch: &Scratch,
    kernel: &Kernel,
    bytes: usize,
    flags: &[&str],
) -> (String, String) {
    let operand = |seed: usize| -> Vec<u8> {
        (0..bytes).map(|i| if i % 7 < 3 { 0xff } else { (seed * i * i + seed) as u8 }).collect()
    };
    let signature = kernel.config.signature();
    let is_square = signature.operation == catalogue::Operation::Square;
    let (a, b) = (operand(29), operand(if is_square { 29 } else { 101 }));
    let mut product = (BigUint::from_bytes_le(&a) * BigUint::from_bytes_le(&b)).to_bytes_le();
    product.resize(2 * bytes, 0);

    let initializer = |bytes: &[u8]| format!("{bytes:?}").replace('[', "{").replace(']', "}");
    let name = &kernel.config.name;
    let mut arguments = vec!["r", "a"];
    arguments.extend((!is_square).then_some("b"));
    arguments.extend(signature.takes_words.then_some("sizeof a / 4"));
    let definitions = [
        format!("-DPROTOTYPE={}", signature.prototype(name)),
        format!("-DCALL={name}({})", arguments.join(", ")),
        format!("-DA={}", initializer(&a)),
        format!("-DB={}", initializer(&b)),
        format!("-DPRODUCT={}", initializer(&product)),
    ];
    write(scratch, kernel);
    let definitions: Vec<_> = definitions.iter().map(String::as_str).collect();
    let elf = scratch.build("kernels/caller.c", &[&definitions, flags, &["kernel.S"]].concat());
    (elf, product.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn products() -> impl Iterator<Item = (Kernel, usize)> {
    kernels().into_iter().filter_map(|kernel| {
        let bytes = kernel.config.bits.map_or(96, |bits| bits as usize / 8);
        let operation = kernel.config.method.operation;
        matches!(operation, catalogue::Operation::Multiply | catalogue::Operation::Square)
            .then_some((kernel, bytes))
    })
}

#[test]
fn simavr_gets_the_same_products_and_cycles_from_a_c_program() {
    let scratch = Scratch::new();
    let driver = project_path("tests/programs/kernels/simavr_call.c");
    let flags = ["-Wall", "-Wextra", "-Werror", "-o", "simavr_call", "-lsimavr"];
    scratch.tool("cc", &[&[driver.to_str().unwrap()], &flags[..]].concat());
    for ((kernel, bytes), part) in products().zip(PARTS.iter().cycle()) {
        let part = if kernel.program.bytes() > 30_000 { PARTS[0] } else { part };
        let name = &kernel.config.name;
        let (elf, product) = build_caller(&scratch, &kernel, bytes, &[&format!("-mmcu={part}")]);
        let ours = function(&scratch.profile(&elf, &[]), name)["total_cycles"].clone();

        let entry = scratch.address_of(&elf, name).to_string();
        let result = (scratch.address_of(&elf, "r") & 0xffff).to_string();
        let arguments = [&elf, part, &entry, &result, &(2 * bytes).to_string()];
        let theirs = scratch.tool(scratch.path("simavr_call").to_str().unwrap(), &arguments);
        assert_eq!(theirs.lines().last().unwrap(), format!("{ours} {product}"), "{name} on {part}");
    }
}

#[test]
fn products_are_right_under_a_storm_of_interrupts() {
    let scratch = Scratch::new();
    for (kernel, bytes) in products() {
        let (elf, _) = build_caller(&scratch, &kernel, bytes, &["-DINTERRUPTS"]);
        let report = scratch.profile(&elf, &[]);
        let handler = function(&report, "__vector_19");
        assert!(handler["calls"].as_u64().unwrap() >= (bytes * bytes) as u64, "{handler}");
    }
}
