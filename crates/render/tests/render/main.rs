mod documents;
mod numbers;
mod plots;
mod reports;

/// `text` without its ANSI styles.
fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
