//! Modular exponentiation, for any length and for one.

use avrprof_kernels::catalogue::{Knob, Options};
use num_bigint::BigUint;

use crate::harness::Subject;
use crate::modular::{hard_moduli, power_of_two};

const METHODS: [&str; 2] = ["modexp-binary", "modexp-window"];

/// The kernel for any length, and the one for this length.
fn both_kinds(method: &str, bytes: usize) -> [Subject; 2] {
    [Options::default(), Options::bits(8 * bytes as u32)].map(|kind| Subject::new(method, &kind))
}

#[test]
fn short_lengths_are_right_with_every_window() {
    for words in 1..=6 {
        Subject::new("modexp-binary", &Options::default()).check(4 * words, 8);
        for window in 2..=5 {
            let options =
                Options::default().with(Knob::Window, window).with(Knob::Unroll, window - 1);
            Subject::new("modexp-window", &options).check(4 * words, 3);
        }
    }
}

#[test]
fn any_base_any_odd_modulus_and_extreme_exponents_are_right() {
    let bytes = 12;
    let ones = power_of_two(8 * bytes) - 1u8;
    for method in METHODS {
        for subject in both_kinds(method, bytes) {
            let mut times = Vec::new();
            for n in hard_moduli(bytes).into_iter().chain([1u8.into(), 9u8.into()]) {
                for base in [BigUint::ZERO, 3u8.into(), &n - 1u8, n.clone(), ones.clone()] {
                    for exponent in [BigUint::ZERO, 1u8.into(), ones.clone()] {
                        let inputs = [base.clone(), exponent, n.clone()];
                        times.push(subject.check_on(bytes, &inputs).cycles);
                    }
                }
            }
            times.dedup();
            assert_eq!(times.len() == 1, method == "modexp-window", "{method}: {times:?}");
        }
    }
}

/// A short exponent keeps the binary method quick, and it shares all its arithmetic.
#[test]
fn long_operands_are_right() {
    for bytes in [20, 28, 44, 64, 68, 128, 132, 256] {
        let uniform = BigUint::from(3u8).pow(6 * bytes as u32);
        let uniform = uniform % power_of_two(8 * bytes);
        for subject in both_kinds("modexp-binary", bytes) {
            for n in hard_moduli(bytes).into_iter().chain([uniform.clone()]) {
                subject.check_on(bytes, &[&uniform - 2u8, 7u8.into(), n]);
            }
        }
    }
}

#[test]
fn one_size_is_right_on_hard_operands() {
    for (bytes, runs) in [(12, 24), (20, 8), (32, 2)] {
        Subject::new("modexp-window", &Options::bits(8 * bytes as u32)).check(bytes, runs);
    }
}

#[test]
fn every_part_is_served() {
    for part in crate::harness::parts() {
        for subject in METHODS.into_iter().flat_map(|method| both_kinds(method, 16)) {
            subject.on(part).check(16, 2);
        }
    }
}

#[test]
fn binary_skips_leading_zeros() {
    let subject = Subject::new("modexp-binary", &Options::default());
    let cycles = |exponent| subject.check_on(32, &[5u8.into(), exponent, 7u8.into()]).cycles;
    assert!(5 * cycles(65_537u32.into()) < cycles(power_of_two(255)));
}

/// The stack does not depend on the exponent, and a window of 4 adds 14 entries to the table.
#[test]
fn a_window_of_4_at_1024_bits_fits_the_atmega128() {
    const BYTES: usize = 128;
    let stack = |subject: &Subject, bytes| {
        let ones = power_of_two(8 * bytes) - 1u8;
        subject.check_on(bytes, &[2u8.into(), 3u8.into(), ones]).function_stack_bytes as usize
    };
    let [binary, window] = METHODS.map(|method| both_kinds(method, 16));
    for (kind, long) in both_kinds("modexp-binary", BYTES).iter().enumerate() {
        assert_eq!(stack(&window[kind], 16) - stack(&binary[kind], 16), 14 * 16);
        let (table, arguments) = (14 * BYTES, 4 * BYTES);
        assert!(stack(long, BYTES) + table + arguments < 4096 - 256);
    }
}
