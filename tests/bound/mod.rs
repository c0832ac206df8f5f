//! `avrprof bound`. What a run of the simulator reaches, and what the compiler says, is the measure.

mod answers;
mod figures;
mod random;
mod soundness;

use serde_json::Value;

use crate::support::{Outcome, Scratch};

struct Program {
    scratch: Scratch,
    elf: String,
}

impl Program {
    fn of(source: &str, flags: &[&str]) -> Self {
        let scratch = Scratch::new();
        Self {
            elf: scratch.build(&format!("bound/{source}"), &[flags, &["-gdwarf-2"]].concat()),
            scratch,
        }
    }

    fn of_text(name: &str, text: &str, flags: &[&str]) -> Self {
        let scratch = Scratch::new();
        Self { elf: scratch.build_text(name, text, flags), scratch }
    }

    fn run(&self, command: &str, words: &str) -> Outcome {
        let words = shlex::split(words).unwrap();
        let words = [command, &self.elf].into_iter().chain(words.iter().map(String::as_str));
        self.scratch.avrprof(&Vec::from_iter(words))
    }

    #[track_caller]
    fn bound(&self, words: &str, status: i32) -> Value {
        self.run("bound", &format!("{words} --format json")).expect(status).json()
    }

    /// Requires a bound on the stack, holds every bound to a run, and gives the bounds and the run.
    #[track_caller]
    fn check(&self, answers: &str) -> (Value, Value) {
        let bounds = self.bound(answers, 0);
        let run = self.run("profile", "--stop-after 20M --format json").json();
        assert_holds(&self.elf, &bounds, &run);
        (bounds, run)
    }
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// Fails if the run, or any function in it, is outside its bounds.
#[track_caller]
fn assert_holds(name: &str, bounds: &Value, run: &Value) {
    let is_within =
        |reached: &Value, bound: &Value| bound.is_null() || number(reached) <= number(bound);
    assert!(is_within(&run["stack_bytes"], &bounds["stack_bytes"]), "{name}: the stack");
    assert!(is_within(&run["cycles"], &bounds["max_cycles"]), "{name}: the cycles");
    for bound in bounds["functions"].as_array().unwrap() {
        let mut functions = run["functions"].as_array().unwrap().iter();
        let Some(ran) = functions.find(|it| it["name"] == bound["name"] && it["calls"] != 0) else {
            continue;
        };
        let is_cut_short = ran["unfinished_calls"].as_u64().is_some_and(|calls| calls > 0);
        let holds = is_within(&ran["stack_bytes"], &bound["stack_bytes"])
            && is_within(&ran["max_cycles"], &bound["max_cycles"])
            && (is_cut_short || bound["min_cycles"].as_u64() <= ran["min_cycles"].as_u64());
        assert!(holds, "{name}: {bound}");
    }
}

fn kinds(bounds: &Value) -> Vec<&str> {
    bounds["unknown"].as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap()).collect()
}
