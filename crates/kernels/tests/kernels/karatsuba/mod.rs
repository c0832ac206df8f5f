//! Karatsuba multiplication and squaring.

mod blocks;
mod operands;
mod plans;

use avrprof_isa::{ByteAddress, Flow};
use avrprof_kernels::catalogue::Options;
use avrprof_kernels::karatsuba::Variant;
use avrprof_sim::part;
use operands::Corners;

use crate::harness::Subject;

fn subject(variant: Variant, bits: u32) -> Subject {
    Subject::new(variant.name(), &Options::bits(bits))
}

/// Checks the corners of the levels down to `depth`, and `runs` other operands, all in equal time.
fn check(variant: Variant, bits: u32, depth: usize, runs: u64) {
    let (subject, bytes) = (subject(variant, bits), bits as usize / 8);
    let cycles = subject.check(bytes, runs).cycles;
    for operands in Corners::new(variant == Variant::Square).down_to(depth, bytes) {
        assert_eq!(subject.check_on(bytes, &operands).cycles, cycles, "{variant:?} {bits}");
    }
}

#[test]
fn every_size_is_right() {
    for variant in Variant::ALL {
        (48..=1024).step_by(16).for_each(|bits| check(variant, bits, 0, 8));
    }
}

#[test]
fn every_level_is_right_in_its_corners() {
    for variant in Variant::ALL {
        // 528 bits has halves and quarters of odd length.
        for bits in [48, 64, 80, 96, 128, 160, 192, 256, 512, 528] {
            check(variant, bits, usize::MAX, 200);
        }
    }
}

#[test]
fn levels_that_call_work_with_three_byte_return_addresses() {
    for variant in Variant::ALL {
        subject(variant, 1024).on(part::named("atmega2560").unwrap()).check(128, 4);
    }
}

#[test]
fn the_plans_of_the_newer_cores_are_right_and_no_slower_there_than_the_atmega_s() {
    for part in ["atmega4809", "atxmega128a1u"].map(|name| part::named(name).unwrap()) {
        for variant in Variant::ALL {
            for bits in (48..=272).step_by(16).chain([304, 336, 368, 400, 432, 464, 496]) {
                let (bytes, mut tuned) = (bits as usize / 8, subject(variant, bits).on(part));
                let own = tuned.check(bytes, 8).cycles;
                tuned.kernel = subject(variant, bits).kernel;
                let borrowed = tuned.check(bytes, 1).cycles;
                assert!(own <= borrowed, "{variant:?} {bits} on {}: {own} > {borrowed}", part.name);
            }
        }
    }
}

#[test]
fn only_the_branched_kernels_branch() {
    for variant in Variant::ALL {
        for bits in (48..=1024).step_by(16) {
            let program = subject(variant, bits).kernel.program;
            let mut flows = program.instructions(ByteAddress(0)).map(|each| each.flow());
            let branches = flows.any(|flow| matches!(flow, Flow::Branch | Flow::Skip));
            assert_eq!(branches, variant == Variant::Branched, "{variant:?} {bits}");
        }
    }
}

/// The figures are those of OsEID's kernels (github.com/popovec/oseid), whose multiplications branch,
/// and Seo's for the square of 160 bits.
#[test]
fn the_bodies_take_no_more_cycles_than_others_report() {
    let products =
        [(128, 1307), (192, 2854), (256, 4500), (384, 9986), (512, 15_330), (1024, 50_276)];
    let squares =
        [(160, 1456), (192, 1839), (256, 3081), (384, 6532), (512, 10_608), (1024, 34_713)];
    for variant in Variant::ALL {
        for (bits, theirs) in if variant == Variant::Square { squares } else { products } {
            let cycles = subject(variant, bits).check(bits as usize / 8, 1).cycles;
            assert!(cycles <= theirs, "{variant:?} {bits}: {cycles}");
        }
    }
}
