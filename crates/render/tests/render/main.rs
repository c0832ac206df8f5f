mod documents;
mod numbers;
mod plots;
mod reports;

/// `text` without its ANSI styles.
fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}
