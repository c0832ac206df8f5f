//! Arithmetic in a field: named moduli, reduction, inversion, and ranges.

use super::{Program, findings};

/// 65521 is 2^16 - 15, and 32749 is 2^15 - 19.
const CODE: &str = "
void reduce(uint16_t *r, const uint32_t *a) { *r = *a % 65521; }
void fold_once(uint16_t *r, const uint32_t *a) {
    uint32_t x = (*a >> 16) * 15 + (*a & 0xffff);
    x = (x >> 16) * 15 + (x & 0xffff);
    *r = x >= 65536 ? x - 65521 : x;
}
void invert(uint16_t *r, const uint16_t *a) {
    uint32_t power = 1, base = *a;
    for (uint16_t e = 65519; e; e >>= 1, base = base * base % 65521) if (e & 1) power = power * base % 65521;
    *r = power;
}
void add(uint16_t *r, const uint16_t *a, const uint16_t *b) { *r = *a + *b; }
void add_reduced(uint16_t *r, const uint16_t *a, const uint16_t *b) { *r = *a + *b; if (*r >= 32749) *r -= 32749; }
void copy(uint8_t *r, const uint8_t *a) { memcpy(r, a, 32); }
";

#[test]
fn reduction_and_inversion_are_checked() {
    let program = Program::of_c(CODE);
    program.is_clean("reduce out:2 rand:4 --check mod-reduce --modulus 2^16-15 --runs 500");
    let report = program.report("fold_once out:2 rand:4 --check mod-reduce --modulus 2^16-15", 1);
    assert_eq!(findings(&report, "result")[0]["kind"], "unreduced-result");
    program.is_clean(
        "fold_once out:2 rand:4 --check mod-reduce --modulus fff1 --below 2^16 --runs 500",
    );
    program.is_clean("invert out:2 rand:2 --check mod-inv --modulus 2^16-15 --runs 300");
    program.report("invert out:2 rand:2 --check mod-inv --modulus 2^16-17", 1);
    program.call("invert out:2 hex:0000 --check mod-inv --modulus fff1").refuses("has no inverse");
}

#[test]
fn operands_and_results_keep_to_their_ranges() {
    let program = Program::of_c(CODE);
    let add = |function: &str, more: &str, status| {
        program.report(
            &format!(
                "{function} out:2 rand:2 rand:2 --check mod-add --modulus 2^15-19 --runs 600 {more}"
            ),
            status,
        )
    };
    add("add", "--below 2*n", 0);
    assert_eq!(findings(&add("add", "--below 2*n-2", 1), "result")[0]["kind"], "result-too-large");
    add("add", "--below n --operands-below n/2", 0);
    add("add_reduced", "", 0);
    add("add_reduced", "--operands-below 2^15", 1);
    program.call("add out:2 rand:2 rand:2 --check add --below n").refuses("`n` needs `--modulus`");
}

/// The digits are those of FIPS 186.
#[test]
fn a_modulus_may_be_named() {
    let program = Program::of_c(CODE);
    let report = program.report("copy out:32 rand:32 --check mod-reduce --modulus P-256", 1);
    let command = report["call"]["failure"]["command"].as_str().unwrap();
    assert!(
        command.contains("ffffffff00000001000000000000000000000000ffffffffffffffffffffffff"),
        "{command}"
    );
    program.is_clean(
        "copy out:32 rand:32 --check mod-reduce --modulus p256 --operands-below p --runs 300",
    );
    program
        .call("copy out:32 rand:32 --check mod-reduce --modulus p257")
        .expect(2)
        .says("none of p192");
}
