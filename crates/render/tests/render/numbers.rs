use avrprof_render::escape::shortened;
use avrprof_render::number::*;

#[test]
fn digits_are_grouped_in_threes() {
    assert_eq!([0, 999, 1000, 1_234_567].map(grouped), ["0", "999", "1,000", "1,234,567"]);
    assert_eq!(grouped(u64::MAX), "18,446,744,073,709,551,615");
    assert_eq!([-1200, 0, 3].map(signed), ["-1,200", "0", "+3"]);
}

#[test]
fn times_have_four_digits_in_the_unit_that_fits() {
    assert_eq!(time(2473, 16_000_000), "154.6 µs");
    assert_eq!(time(1, 16_000_000), "62.50 ns");
    assert_eq!(time(47_300_000, 8_000_000), "5.912 s");
    assert_eq!(time(999_999, 1_000_000), "1.000 s");
    assert_eq!(time(99_999, 1_000_000), "100.0 ms");
    assert_eq!(frequency(7_372_800), "7.3728 MHz");
}

#[test]
fn a_small_share_does_not_pass_for_nothing() {
    assert_eq!([0, 1, 1234].map(|part| percent(part, 10_000)), ["0.0%", "<0.1%", "12.3%"]);
    assert_eq!(percent(0, 0), "0.0%");
    assert_eq!(percent_change(400, 405), "+1.25%");
}

#[test]
fn a_long_name_keeps_both_ends() {
    assert_eq!(shortened("operand_caching_looped_160", 13), "operand_…_160");
    assert_eq!(shortened("乗算乗算乗算", 7), "乗算…算");
    assert_eq!(shortened("short", 5), "short");
}
