//! Reverse product scanning, and Karatsuba over it.

use avrprof_kernels::catalogue::Options;

use crate::harness::{Figures, Subject};

const METHODS: [&str; 4] = ["rps", "rps-square", "krps", "krps-square"];

fn figures(method: &str, words: usize) -> Figures {
    Subject::new(method, &Options::default()).check(4 * words, 1)
}

#[test]
fn every_length_is_right() {
    for method in METHODS {
        let subject = Subject::new(method, &Options::default());
        for words in 1..=64 {
            subject.check(4 * words, if words <= 21 { 24 } else { 4 });
        }
    }
}

#[test]
fn every_part_is_served() {
    for part in crate::harness::parts() {
        for method in METHODS {
            Subject::new(method, &Options::default()).on(part).check(100, 4);
        }
    }
}

#[test]
fn rps_is_within_the_published_curves() {
    for words in 5..=64 {
        let s = words as u64;
        let (product, square) = (figures("rps", words), figures("rps-square", words));
        // The paper counts the pointer moves: three for a product, and two for a square.
        assert!(product.cycles + 3 <= 99 * s * s + 52 * s - 45, "{words}: {product:?}");
        assert!(square.cycles + 2 <= (99 * s * s + 235 * s) / 2 - 30, "{words}: {square:?}");
        assert!(product.function_bytes <= 914 && square.function_bytes <= 844);
    }
}

#[test]
fn rps_multiplies_each_pair_of_bytes_once() {
    for words in [1, 2, 5, 64] {
        let bytes = 4 * words as u64;
        assert_eq!(figures("rps", words).muls, bytes * bytes);
        assert_eq!(figures("rps-square", words).muls, bytes * (bytes + 1) / 2);
    }
}

#[test]
fn karatsuba_splits_only_where_it_pays() {
    const CHOICE: u64 = 5;
    for (split, plain) in [("krps", "rps"), ("krps-square", "rps-square")] {
        for words in 1..=64 {
            let cycles = |method| figures(method, words).function_cycles;
            assert!(cycles(split) <= cycles(plain) + CHOICE, "{split} at {words} words");
        }
    }
}

#[test]
fn karatsuba_beats_the_published_figures_at_1024_bits() {
    assert!(figures("krps", 32).function_cycles <= 85_000);
    assert!(figures("krps-square", 32).function_cycles <= 48_000);
}
