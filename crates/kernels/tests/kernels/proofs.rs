//! Proves the generated kernels.

use std::time::Duration;

use avrprof_check::{Calls, Operation, Options};
use avrprof_image::{Image, Symbol};
use avrprof_isa::ByteAddress;
use avrprof_kernels::catalogue;
use avrprof_report::proof::{Proof, Verdict};
use avrprof_run::Unobserved;
use avrprof_run::units::Timeout;

pub fn image(code: &[u8]) -> Image {
    Image::from_code("kernel", code, vec![Symbol::function("f", ByteAddress(0), code.len() as u32)])
        .unwrap()
}

pub fn prove(image: &Image, arguments: &str, options: &Options, timeout: Duration) -> Proof {
    let calls =
        Calls::new(&Vec::from_iter(arguments.split(' ').map(str::to_owned)), options.clone())
            .unwrap();
    avrprof_prove::prove(
        &calls,
        image,
        "f",
        &avrprof_prove::Options { timeout: Some(Timeout(timeout)) },
        &Unobserved,
    )
    .unwrap()
}

/// The arguments and the options of a call of `method` on operands of so many `bits`.
pub fn call_of(method: &str, bits: u32) -> (String, Options) {
    let (x, words, [n, twice]) = (format!("secret:{}", bits / 8), bits / 32, [bits / 8, bits / 4]);
    let (arguments, check) = match method {
        "square" => (format!("out:{twice} {x}"), Operation::Sqr),
        "rps" | "krps" => (format!("out:{twice} {x} {x} u8:{words}"), Operation::Mul),
        "rps-square" | "krps-square" => (format!("out:{twice} {x} u8:{words}"), Operation::Sqr),
        "mod-add" => (format!("out:{n} {x} {x} {x} u8:{words}"), Operation::ModAdd),
        "mod-sub" => (format!("out:{n} {x} {x} {x} u8:{words}"), Operation::ModSub),
        "montgomery" => (format!("out:{n} {x} {x} {x} u8:{words} n0:u32"), Operation::Mont),
        "montgomery-reduce" => {
            (format!("out:{n} secret:{twice} {x} u8:{words} n0:u32"), Operation::MontReduce)
        }
        _ => (format!("out:{twice} {x} {x}"), Operation::Mul),
    };
    (
        arguments,
        Options {
            check: Some(check),
            allow_balanced: method == "karatsuba-branched",
            ..Options::default()
        },
    )
}

pub fn generate(method: &str, bits: u32) -> catalogue::Kernel {
    let options = if call_of(method, bits).0.contains("u8:") {
        Default::default()
    } else {
        catalogue::Options::bits(bits)
    };
    catalogue::generate(method, &options).unwrap()
}

#[track_caller]
fn is_proved(method: &str, bits: u32) {
    let (code, (arguments, options)) =
        (generate(method, bits).program.machine_code(ByteAddress(0)), call_of(method, bits));
    let proof = prove(&image(&code), &arguments, &options, Duration::from_secs(1200));
    assert_eq!(
        (proof.verdict, proof.properties.len()),
        (Verdict::Proved, 4),
        "{method} at {bits} bits: {proof:#?}"
    );
}

const KARATSUBA: [&str; 3] = ["karatsuba", "karatsuba-branched", "square"];
const QUADRATIC: [&str; 5] =
    ["operand-scanning", "product-scanning", "hybrid", "operand-caching", "operand-caching-looped"];
const PARAMETERIZED: [&str; 8] = [
    "rps",
    "rps-square",
    "krps",
    "krps-square",
    "mod-add",
    "mod-sub",
    "montgomery",
    "montgomery-reduce",
];

#[test]
fn the_quadratic_methods() {
    QUADRATIC.into_iter().for_each(|method| is_proved(method, 160));
}

#[test]
fn karatsuba_at_the_papers_sizes() {
    for bits in [48, 64, 80, 96, 128, 160, 192, 256] {
        KARATSUBA.into_iter().for_each(|method| is_proved(method, bits));
    }
}

/// The ready kernels are these, and their gate proves each at one greater length.
#[test]
fn the_parameterized_kernels_at_several_lengths() {
    for bits in [32, 64, 96, 160, 256] {
        PARAMETERIZED.into_iter().for_each(|method| is_proved(method, bits));
    }
    // These split into halves of unequal length.
    is_proved("krps", 352);
    is_proved("krps-square", 608);
}

#[test]
#[ignore = "takes about twelve minutes"]
fn every_kernel_up_to_512_bits() {
    for bits in (48..=512).step_by(16) {
        KARATSUBA.into_iter().chain(QUADRATIC).for_each(|method| is_proved(method, bits));
    }
    for bits in (32..=512).step_by(32) {
        PARAMETERIZED.into_iter().for_each(|method| is_proved(method, bits));
    }
}
