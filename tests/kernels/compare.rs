//! `avrprof compare`

use crate::support::{Outcome, Scratch};

fn compare(arguments: &str) -> Outcome {
    Scratch::new().avrprof(&["compare"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>())
}

#[test]
fn a_method_is_measured_at_each_size_that_it_serves() {
    let report = compare("hybrid:width=5 rps --bits 96,40..64:24 --format json").expect(0).json();
    let results = report["results"].as_array().unwrap();
    let entries: Vec<_> = results
        .iter()
        .map(|entry| {
            format!(
                "{} {} {}",
                entry["method"].as_str().unwrap(),
                entry["bits"],
                entry["mix"]["mul"]
            )
        })
        .collect();
    let hybrid = ["hybrid:width=5 40 25", "hybrid:width=5 64 64", "hybrid:width=5 96 144"];
    assert_eq!(entries, [&hybrid[..], &["rps 64 64", "rps 96 144"]].concat());
}

#[test]
fn the_default_sizes_are_those_that_a_method_serves() {
    let bits =
        |methods| compare(&format!("{methods} --format json")).expect(0).json()["bits"].clone();
    assert_eq!(bits("rps"), serde_json::json!([96, 160, 256, 512, 1024]));
    assert_eq!(bits("rps karatsuba")[0], 48);
}

/// Product scanning keeps 96 bits in registers, and above that loads two bytes for each product.
#[test]
fn the_best_is_marked_and_a_change_of_places_is_told() {
    let outcome = compare("product-scanning hybrid --bits 96,128").expect(0);
    let outcome = outcome.prints("hybrid overtakes product-scanning at 128 bits");
    let marks = |method| {
        let row = outcome.stdout.lines().find(|line| line.trim().starts_with(method)).unwrap();
        row.split_whitespace().skip(1).map(|cell| cell.starts_with('*')).collect::<Vec<_>>()
    };
    assert_eq!([marks("product-scanning"), marks("hybrid")], [[true, false], [false, true]]);
}

#[test]
fn a_square_does_not_compete_with_a_product() {
    let outcome = compare("rps rps-square --bits 64,512").expect(0);
    assert_eq!(outcome.stdout.matches('*').count(), 1, "only the legend has a mark: {outcome}");
}

#[test]
fn a_request_that_makes_no_sense_is_refused() {
    compare("hybird").refuses("did you mean `hybrid`?");
    compare("hybrid:width=9").refuses("2 to 5");
    compare("hybrid:wide").refuses("hybrid:width=5");
    compare("rps --bits 40").refuses("`rps` cannot do 40 bits");
    compare("--bits 161").refuses("a multiple of 8");
    compare("--bits 256..128").refuses("smaller size to the larger");
    compare("hybrid:width=4:width=5").refuses("`width` is given twice");
}

#[test]
fn a_request_past_a_limit_is_refused() {
    compare(&["rps"; 65].join(" ")).refuses("the limit is 64");
    compare("hybrid operand-caching karatsuba --bits 8..2048:8").refuses("the limit is 512");
}
