//! Finds the results of Unity's tests in what the firmware prints.
//!
//! A test ends with a line such as `test_queue.c:12:test_empty:FAIL: Expected 1 Was 0`. A fixture's
//! test is named `TEST(group, name)`, and passes with `TEST(group, name) PASS` if it is verbose.

use avrprof_report::unity::{Outcome, Test, Tests};

/// Firmware that prints for ever must not fill the memory.
const MOST_LINE_BYTES: usize = 2048;
const MOST_TESTS: usize = 100_000;

#[derive(Clone, Default)]
pub struct Reader {
    line: Vec<u8>,
    found: Tests,
}

impl Reader {
    pub fn read(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            match byte {
                b'\n' | b'\r' => self.end_line(),
                _ if self.line.len() < MOST_LINE_BYTES => self.line.push(byte),
                _ => {}
            }
        }
    }

    pub fn finish(mut self) -> Tests {
        self.end_line();
        self.found
    }

    fn end_line(&mut self) {
        let (line, found) =
            (without_colours(&String::from_utf8_lossy(&self.line)), &mut self.found);
        self.line.clear();
        if let Some(test) = located_test(&line).or_else(|| verbose_test(&line)) {
            found.lacks_summary = true;
            found.is_truncated = found.tests.len() == MOST_TESTS;
            found.tests.extend((!found.is_truncated).then_some(test));
        } else if let [_, "Tests", failures, "Failures", _, "Ignored"] =
            Vec::from_iter(line.split_whitespace())[..]
            && let Ok(failures) = failures.parse::<u32>()
        {
            *found.counted_failures.get_or_insert(0) += u64::from(failures);
            found.lacks_summary = false;
        }
    }
}

/// `UNITY_OUTPUT_COLOR` puts the outcome between two of ANSI's sequences, which end in `m`.
fn without_colours(line: &str) -> String {
    let mut pieces = line.split("\x1b[");
    let first = pieces.next();
    first.into_iter().chain(pieces.map(|it| it.split_once('m').map_or(it, |it| it.1))).collect()
}

/// `FILE:LINE:NAME:OUTCOME`, and perhaps a message or a time. The file may hold colons.
fn located_test(line: &str) -> Option<Test> {
    line.match_indices(':').find_map(|(colon, _)| {
        let (number, rest) = line[colon + 1..].split_once(':')?;
        let number = number.parse().ok()?;
        let (name, outcome, message) = rest.match_indices(':').find_map(|(colon, _)| {
            let (outcome, message) = outcome(&rest[colon + 1..])?;
            Some((&rest[..colon], outcome, message))
        })?;
        // What a test says through `TEST_MESSAGE` may look like anything.
        if name.ends_with(":INFO") || name.contains(":INFO:") {
            return None;
        }
        // A fixture prints a dot or the test's name as the test starts, and no end of line.
        let start = line[..colon].trim_start_matches(['.', '!']);
        let (announced, file) = match fixture(start) {
            Some((group, name, file)) => (Some((group, name)), file),
            None if fixture(name).is_some() => (None, start),
            None => (None, &line[..colon]),
        };
        let named = fixture(name).map(|(group, name, _)| (group, name)).or(announced);
        Some(Test {
            name: named.map_or(name, |it| it.1).to_owned(),
            place: Some((file.to_owned(), number)),
            group: named.map(|it| it.0.to_owned()),
            outcome,
            message: message.to_owned(),
        })
    })
}

/// `TEST(group, name) PASS`, or `IGNORE_TEST(group, name)`.
fn verbose_test(line: &str) -> Option<Test> {
    let (is_ignored, line) = line.strip_prefix("IGNORE_").map_or((false, line), |it| (true, it));
    let (group, name, rest) = fixture(line)?;
    let outcome = if is_ignored { Outcome::Ignored } else { outcome(rest.trim_start())?.0 };
    let (name, group) = (name.to_owned(), Some(group.to_owned()));
    Some(Test { name, place: None, group, outcome, message: String::new() })
}

/// The group and the name at the start of `text`, and what follows them.
fn fixture(text: &str) -> Option<(&str, &str, &str)> {
    let (names, rest) = text.strip_prefix("TEST(")?.split_once(')')?;
    names.split_once(", ").map(|(group, name)| (group, name, rest))
}

/// The outcome at the start of `text`, and its message.
fn outcome(text: &str) -> Option<(Outcome, &str)> {
    let (word, rest) = text.split_once([':', ' ']).unwrap_or((text, ""));
    match word {
        "PASS" => Some((Outcome::Passed, "")),
        "FAIL" => Some((Outcome::Failed, rest.trim())),
        "IGNORE" => Some((Outcome::Ignored, rest.trim())),
        _ => None,
    }
}
