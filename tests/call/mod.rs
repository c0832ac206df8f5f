//! `avrprof call`: its arguments, its figures and its checks.

mod arguments;
mod ascon;
mod constant_time;
mod conventions;
mod fields;
mod figures;
mod hard_results;
mod oracles;
mod references;
mod results;
mod runs;
mod safety;
mod secrets;
mod sources;
mod surroundings;
mod vectors;

use serde_json::Value;

use crate::support::{Outcome, Scratch, project_path};

/// A built program whose functions a test calls.
struct Program {
    scratch: Scratch,
    elf: String,
}

impl Program {
    fn of(source: &str) -> Self {
        Self::built_with(source, if source.ends_with(".S") { &["-nostartfiles"] } else { &[] })
    }

    fn built_with(source: &str, flags: &[&str]) -> Self {
        let scratch = Scratch::new();
        Self { elf: scratch.build(&format!("call/{source}"), flags), scratch }
    }

    /// C with debugging information, which may include `avrprof.h`.
    fn of_c(text: &str) -> Self {
        let (scratch, include) = (Scratch::new(), project_path("firmware"));
        let text = format!(
            "#include <stdint.h>\n#include <string.h>\n#include \"avrprof.h\"\n{text}\nint main(void) {{}}\n"
        );
        let flags = ["-gdwarf-2", "-I", include.to_str().unwrap()];
        Self { elf: scratch.build_text("code.c", &text, &flags), scratch }
    }

    fn of_assembly(text: &str, flags: &[&str]) -> Self {
        let scratch = Scratch::new();
        let flags = [flags, &["-nostartfiles"]].concat();
        Self { elf: scratch.build_text("kernel.S", text, &flags), scratch }
    }

    /// `words` are the function, its arguments and the options, with spaces between.
    fn call(&self, words: &str) -> Outcome {
        let command = ["call", &self.elf].into_iter().chain(words.split_whitespace());
        self.scratch.avrprof(&command.collect::<Vec<_>>())
    }

    /// The same for words that a shell would have to take apart.
    fn shell(&self, line: &str) -> Outcome {
        let words = shlex::split(line).unwrap();
        let command = ["call", &self.elf].into_iter().chain(words.iter().map(String::as_str));
        self.scratch.avrprof(&command.collect::<Vec<_>>())
    }

    #[track_caller]
    fn report(&self, words: &str, status: i32) -> Value {
        self.shell(&format!("{words} --format json")).expect(status).json()
    }

    fn address(&self, label: &str) -> u64 {
        self.scratch.address_of(&self.elf, label).into()
    }

    /// Asserts that `check` has a finding at the label `FUNCTION_at`, and that nothing else fails.
    #[track_caller]
    fn finds(&self, words: &str, name: &str, severity: &str, text: &str) -> Value {
        let report = self.report(words, (severity == "error").into());
        let address = self.address(&format!("{}_at", words.split(' ').next().unwrap()));
        let is_it = |finding: &Value| {
            finding["address"] == address
                && finding["severity"] == severity
                && finding["message"].as_str().unwrap().contains(text)
        };
        assert!(findings(&report, name).iter().any(is_it), "{words}: {:#}", report["checks"]);
        for other in report["checks"].as_array().unwrap() {
            let should_pass = other["name"] != name || severity != "error";
            assert_eq!(other["passed"], should_pass, "{words}: {other:#}");
        }
        report
    }

    /// Asserts that no check has anything to say.
    #[track_caller]
    fn is_clean(&self, words: &str) -> Value {
        let report = self.report(words, 0);
        for check in report["checks"].as_array().unwrap() {
            assert_eq!(check["findings"], Value::Array(Vec::new()), "{words}");
        }
        report
    }

    /// Runs the command that a report gives for repeating its failure.
    #[track_caller]
    fn repeat(&self, report: &Value) -> Outcome {
        let command = report["call"]["failure"]["command"].as_str().unwrap();
        let words = command.strip_prefix(&format!("avrprof call {} ", self.elf)).unwrap();
        self.shell(&format!("{words} --format json"))
    }
}

#[track_caller]
fn check<'a>(report: &'a Value, name: &str) -> &'a Value {
    let checks = report["checks"].as_array().unwrap();
    checks.iter().find(|check| check["name"] == name).expect("the check ran")
}

#[track_caller]
fn findings<'a>(report: &'a Value, name: &str) -> &'a [Value] {
    check(report, name)["findings"].as_array().unwrap()
}

/// The kinds of a report's warnings.
fn warnings(report: &Value) -> Vec<&str> {
    let warnings = report["warnings"].as_array().into_iter().flatten();
    warnings.map(|warning| warning["kind"].as_str().unwrap()).collect()
}

#[track_caller]
fn message(finding: &Value) -> &str {
    finding["message"].as_str().unwrap()
}
