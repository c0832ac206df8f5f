use avrprof_render::doc::{Document, WIDTH};
use avrprof_render::plot::{Axis, Mark, Plot, Series};
use avrprof_render::{Format, escape};
use proptest::prelude::*;

use crate::plain;

fn document(axis: fn(&str) -> Axis, mark: Mark, points: &[(f64, f64)]) -> Document {
    let mut plot = Plot::new("", axis("bits"), axis("cycles"));
    plot.series(Series::new("ours", mark, points.iter().copied()));
    let mut document = Document::new("");
    document.section("").plot(plot);
    document
}

#[test]
fn equal_ratios_are_equal_steps_on_a_log_axis() {
    let points = [(10.0, 100.0), (100.0, 1e3), (1e3, 1e4)];
    let svg = document(Axis::log, Mark::Dots, &points).render(Format::Svg).unwrap();
    let coordinates = |name: &str| -> Vec<f64> {
        let values = svg.split(name).skip(1).map(|rest| rest.split('"').next().unwrap());
        values.map(|value| value.parse().unwrap()).collect()
    };
    let (x, y) = (coordinates(" cx=\""), coordinates(" cy=\""));
    assert!(x[0] < x[1] && (x[2] - 2.0 * x[1] + x[0]).abs() < 0.25, "{x:?}");
    assert!(y[0] > y[1] && (y[2] - 2.0 * y[1] + y[0]).abs() < 0.25, "{y:?}");
    assert!(svg.contains("bits: 1,000, cycles: 10,000"));
}

#[test]
fn a_point_stands_level_with_its_label_on_a_terminal() {
    let text = document(Axis::linear, Mark::Dots, &[(0.0, 0.0), (10.0, 40.0)]).text();
    let text = plain(&text);
    let rows: Vec<&str> = text.lines().filter(|row| row.contains('●')).map(str::trim).collect();
    assert!(rows[0].starts_with("40 ┤ ") && rows[0].ends_with('●'), "{text}");
    assert_eq!(rows[1..], ["0 ┤●", "● ours"]);
}

proptest! {
    #[test]
    fn any_points_can_be_drawn(
        points in prop::collection::vec((any::<u64>(), any::<u64>(), 0..64), 0..5),
        logarithmic: bool,
        mark in prop::sample::select(vec![Mark::Line, Mark::Rings, Mark::Cells(1e9, 0.0)]),
    ) {
        let shifted = points.iter().map(|(x, y, shift)| ((x >> shift) as f64, (y >> shift) as f64));
        let points: Vec<_> = shifted.chain([(f64::NAN, f64::INFINITY)]).collect();
        let document = document(if logarithmic { Axis::log } else { Axis::linear }, mark, &points);
        let (text, svg) = (plain(&document.text()), document.render(Format::Svg).unwrap());
        prop_assert!(text.lines().all(|line| escape::width(line) <= WIDTH), "{text}");
        prop_assert!(!svg.contains("NaN") && !svg.contains("inf"), "{svg}");
    }
}
