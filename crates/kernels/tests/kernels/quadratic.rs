use avrprof_kernels::catalogue::{self, Knob, Options};

use crate::harness::{Figures, Subject};

const METHODS: [&str; 5] =
    ["operand-scanning", "product-scanning", "hybrid", "operand-caching", "operand-caching-looped"];

/// Each method with each value of its option.
fn variants(bits: u32) -> impl Iterator<Item = (&'static str, Options)> {
    METHODS.into_iter().flat_map(move |method| {
        let options = match catalogue::find(method).unwrap().settings {
            [setting] => (setting.least..=setting.most)
                .map(|value| Options::bits(bits).with(setting.knob, value))
                .collect(),
            _ => vec![Options::bits(bits)],
        };
        options.into_iter().map(move |options| (method, options))
    })
}

fn check(method: &str, options: &Options, runs: u64) -> Figures {
    let bytes = u64::from(options.bits.unwrap() / 8);
    let figures = Subject::new(method, options).check(bytes as usize, runs);
    assert_eq!(figures.muls, bytes * bytes, "{method} {options:?}");
    figures
}

#[test]
fn every_variant_multiplies_at_every_small_length() {
    for (method, options) in (1..=24).flat_map(|bytes| variants(8 * bytes)) {
        check(method, &options, 24);
    }
}

/// Displacements reach 64 bytes, so results outgrow them at 33 bytes and operands at 65.
#[test]
fn every_variant_multiplies_where_pointers_begin_to_move() {
    for (method, options) in [32, 33, 65].into_iter().flat_map(|bytes| variants(8 * bytes)) {
        check(method, &options, 4);
    }
}

#[test]
fn loops_count_right_at_the_greatest_lengths() {
    for (method, options) in [2040, 2048].into_iter().flat_map(variants) {
        if method == "operand-caching-looped" {
            check(method, &options, 3);
        }
    }
}

#[test]
fn each_method_has_the_memory_traffic_of_its_row_in_the_paper() {
    let published = [(820, 440), (800, 40), (200, 40), (80, 60), (92, 66)];
    for (method, (loads, stores)) in METHODS.into_iter().zip(published) {
        let figures = check(method, &Options::bits(160), 1000);
        for (ours, theirs) in [(figures.loads, loads), (figures.stores, stores)] {
            assert!(ours <= theirs && 100 * ours >= 85 * theirs, "{method}: {ours} for {theirs}");
        }
    }
}

/// The sizes of the papers that the tests above leave out.
#[test]
fn the_kernels_of_the_larger_tables_pass_every_check() {
    for bits in [224, 384, 512, 1024, 2048] {
        for method in METHODS {
            check(method, &Options::bits(bits), 2);
        }
        for rows in [2, 4, 8] {
            check("operand-caching", &Options::bits(bits).with(Knob::Rows, rows), 2);
        }
    }
}

#[test]
fn every_method_is_right_on_every_part() {
    for part in crate::harness::parts() {
        for method in METHODS {
            Subject::new(method, &Options::bits(168)).on(part).check(21, 8);
        }
    }
}
