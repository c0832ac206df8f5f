//! Modular sums, and Montgomery products and reductions.

use avrprof_kernels::catalogue::{Knob, Options};
use num_bigint::BigUint;

use crate::harness::Subject;

const METHODS: [&str; 4] = ["mod-add", "mod-sub", "montgomery", "montgomery-reduce"];

pub fn power_of_two(exponent: usize) -> BigUint {
    BigUint::from(1u8) << exponent
}

/// All ones, the least of full length, and two that leave high bytes empty.
pub fn hard_moduli(bytes: usize) -> [BigUint; 4] {
    let bits = 8 * bytes;
    let short = power_of_two(bits / 2) - 5u8;
    [power_of_two(bits) - 1u8, power_of_two(bits - 1) + 1u8, short, 3u8.into()]
}

fn unrolled(method: &str, copies: u32) -> Subject {
    Subject::new(method, &Options::default().with(Knob::Unroll, copies))
}

#[test]
fn every_length_is_right() {
    for method in METHODS {
        let subject = Subject::new(method, &Options::default());
        for words in 1..=64 {
            subject.check(4 * words, if words <= 8 { 100 } else { 3 });
        }
    }
}

#[test]
fn every_unrolling_serves_every_entry_point() {
    for (method, copies) in
        METHODS[2..].iter().flat_map(|method| (2..=16).map(move |k| (method, k)))
    {
        let subject = unrolled(method, copies);
        for words in [1, 2, copies, copies + 1, 2 * copies + 2] {
            subject.check(4 * words as usize, 2);
        }
    }
}

#[test]
fn every_part_is_served() {
    for part in crate::harness::parts() {
        for method in METHODS {
            Subject::new(method, &Options::default()).on(part).check(20, 4);
        }
        unrolled("montgomery", 3).on(part).check(20, 4);
    }
}

/// A result of 0 or 1 may come from n or n + 1, which need the final subtraction, and a result of
/// n - 1 just misses it.
#[test]
fn results_beside_the_modulus_are_fully_reduced() {
    let [add, subtract, multiply, reduce] =
        METHODS.map(|method| Subject::new(method, &Options::default()));
    for bytes in [4, 20, 32, 128, 256] {
        let radix = power_of_two(8 * bytes);
        for n in hard_moduli(bytes) {
            let (one, last) = (BigUint::from(1u8), &n - 1u8);
            for result in [BigUint::ZERO, one.clone(), last.clone()] {
                let check = |subject: &Subject, a: &BigUint, b: BigUint| {
                    subject.check_on(bytes, &[a.clone(), b % &n, n.clone()]);
                };
                check(&add, &last, &result + &one);
                check(&subtract, &result, BigUint::ZERO);
                check(&subtract, &one, &one + &n - &result);
                check(&multiply, &last, (&n - &result) * &radix);
                // t + q n = (result + n) R or result R, with q as large as it can be.
                for sum in [&result + &n, result.clone()] {
                    let q = (&sum * &radix / &n).min(&radix - 1u8);
                    reduce.check_on(bytes, &[sum * &radix - q * &n, n.clone()]);
                }
            }
        }
    }
}

/// With a, b, n and q nearly all ones, the longest column has the most carries that there can be.
#[test]
fn the_longest_column_loses_no_carry() {
    let subject = Subject::new("montgomery", &Options::default());
    let radix = power_of_two(2048);
    for n in [&radix - 3u8, &radix - 0x0101u16, &radix - 0xffff_ffffu32] {
        // q = -a b / n mod R, which is R - 1 when a b = n mod R.
        let gap = &radix - &n;
        subject.check_on(256, &[&n - 1u8, &n - 2u8, n.clone()]);
        subject.check_on(256, &[&radix - 1u8, gap, n]);
    }
}

#[test]
fn montgomery_meets_its_cycle_budgets() {
    let cycles = |copies, bytes| unrolled("montgomery", copies).check(bytes, 1).function_cycles;
    for (bytes, budget) in [(32, 15_500), (64, 57_500), (128, 222_000)] {
        assert!(cycles(1, bytes) <= budget);
    }
    assert!(cycles(8, 128) < cycles(1, 128));
}

#[test]
fn the_mac_extension_is_right_and_faster() {
    for copies in [1, 5] {
        let options = Options { mac: true, ..Options::default().with(Knob::Unroll, copies) };
        let (with, without) =
            (Subject::new("montgomery", &options), unrolled("montgomery", copies));
        for bytes in [4, 8, 20, 64, 256] {
            assert!(with.check(bytes, 12).cycles < without.check(bytes, 1).cycles);
        }
    }
}
