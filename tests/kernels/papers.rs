//! `avrprof papers`

use avrprof_papers::published;
use serde_json::{Value, json};

use crate::support::Scratch;

fn cells(filter: &str) -> Vec<Value> {
    let report = Scratch::new().avrprof(&["papers", filter, "--format", "json"]).expect(0).json();
    assert_eq!(report["interrupted"], false);
    report["cells"].as_array().unwrap().clone()
}

#[test]
fn every_figure_has_a_cell_and_every_target_is_met_or_a_known_gap() {
    let cells = cells("");
    assert_eq!(cells.len(), published::figures().len());
    for cell in &cells {
        let (measured, published) = (cell["measured"].as_u64(), cell["published"].as_u64());
        match cell["role"].as_str().unwrap() {
            "cited" => assert_eq!((measured, &cell["status"]), (None, &json!("cited")), "{cell}"),
            "model" => assert_eq!((measured, &cell["status"]), (published, &json!("model"))),
            "shown" => assert!(measured.is_some(), "{cell}"),
            _ => {
                assert!(measured.is_some() && cell["known_gap"] == (measured > published), "{cell}")
            }
        }
    }
    let gaps = cells.iter().filter(|cell| cell["known_gap"] == true).count();
    assert_eq!(gaps, published::known_gaps().len(), "a gap that is closed leaves the list");
}

#[test]
fn a_cell_is_the_body_plus_the_pointer_moves_that_its_paper_counts() {
    let scratch = Scratch::new();
    let arguments = ["compare", "operand-caching", "--bits", "160", "--format", "json"];
    let body = scratch.avrprof(&arguments).expect(0).json()["results"][0]["body"].clone();
    for (table, moves) in [("hutter-schwabe-2014/2", 0), ("mix", 2), ("liu-2014/2", 3)] {
        let cells = cells(&format!("{table}/operand-caching"));
        let cell = cells.iter().find(|cell| cell["metric"] == "cycles").unwrap();
        assert_eq!(cell["measured"], body["cycles"].as_u64().unwrap() + moves, "{cell}");
    }
}

#[test]
fn the_text_sets_ours_above_the_published_figure() {
    let outcome = Scratch::new().avrprof(&["papers", "Sizes/hybrid", "--strict"]).expect(0);
    let outcome = outcome.prints("6 targets: 6 better, 0 exact, 0 worse").prints("more flash");
    let lines: Vec<_> = outcome.stdout.lines().collect();
    let above = |figure| lines[lines.iter().position(|line| line.ends_with(figure)).unwrap() - 1];
    assert!(above("2,904").contains("160") && above("2,904").contains(" ▼2,"), "{outcome}");
    assert!(above("452,484").contains("†▼"), "{outcome}");
}

#[test]
fn a_whole_name_chooses_itself_and_a_part_every_name_that_holds_it() {
    let methods = |filter| {
        let mut methods: Vec<_> = cells(filter).iter().map(|cell| cell["method"].clone()).collect();
        methods.dedup();
        methods
    };
    assert_eq!(methods("liu/2/rps"), ["rps"]);
    assert_eq!(methods("mix/scanning"), ["operand-scanning", "product-scanning"]);
    Scratch::new().avrprof(&["papers", "mix/rps"]).refuses("mix/rps").says("liu-2014/2");
}
