//! Writes a first configuration from a firmware file's functions, and from a trial run of it.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt::Write;

use avrprof_image::{Binding, Content, Function};
use avrprof_report::{Report, Stop};
use avrprof_run::{Limits, Target, Unobserved};
use toml::Value;

use crate::problems::{self, Transcript};

/// The trial run gives up after about a second.
const TRIAL_CYCLES: u64 = 200_000_000;
/// Cases for more functions than this are commented out, as each runs the whole program.
const ACTIVE_FUNCTIONS: usize = 8;
const LISTED_FUNCTIONS: usize = 50;

const HEAD: &str = r#"# The cases that `avrprof gate` measures. Paths are relative to this file.
# `avrprof gate --update` records their figures in a baseline: commit that beside this file.

# The growth allowed over the baseline: a number, a percentage such as "0.5%", or "any".
# A case's own [case.limits] overrides these.
[limits]
cycles = 0
stack_bytes = 0
code_bytes = 0
data_bytes = 0
# mix.load = 0   # gates a class too: load, store, mul, add, movw, stack or other
"#;

const DIRECT_CALLS: &str = "
# A function can also be called directly, with no harness. Give it its arguments, as for
# `avrprof call`: out:N is N bytes to write, rand:N or secret:N are inputs, u8:V is a number.
# Add `check = \"mul\"` to compare the result, or `max_cycles = 2_500` for a hard ceiling.
";

pub struct FirstConfig {
    pub text: String,
    /// How many cases are not commented out.
    pub cases: usize,
    /// Why the program's own run is not gated, or is cut short.
    pub remark: Option<String>,
}

/// `file` is the path of the target's image from the configuration's folder, and `mcu` the part
/// if the user had to name it.
pub fn first_config(target: &Target, file: &str, mcu: Option<&str>) -> FirstConfig {
    let mut machine = target.machine();
    let limits = Limits { max_cycles: Some(TRIAL_CYCLES), ..Limits::default() };
    let stop = target.run(&mut machine, &limits, &mut Unobserved);
    let report = target.report(&mut machine, stop);

    let mut shared = format!("file = {}\n", quoted(file));
    if let Some(mcu) = mcu {
        _ = writeln!(shared, "mcu = {}", quoted(mcu));
    }
    let is_endless = report.stop == Stop::Limit;
    let trouble =
        problems::of(&report, &Transcript::default(), |_| false).pop().filter(|_| !is_endless);
    let stopping = if is_endless {
        format!("stop_after = {TRIAL_CYCLES}   # or stop_at, stop_on\n")
    } else {
        String::new()
    };
    let mut draft = Draft { text: HEAD.into(), cases: 0 };
    draft.text += "\n# The whole program, from reset to its end.\n";
    draft.add(trouble.is_none(), "program", &format!("{shared}{stopping}"));

    let (ran, idle) = functions(target, &report);
    if !ran.is_empty() {
        draft.text += "\n# The slowest call of each function within that run, the costliest function first.\n";
    }
    for (index, name) in ran.iter().take(LISTED_FUNCTIONS).enumerate() {
        let keys = format!("{shared}function = {}\nmode = \"within\"\n{stopping}", quoted(name));
        draft.add(trouble.is_none() && index < ACTIVE_FUNCTIONS, name, &keys);
    }
    draft.text += DIRECT_CALLS;
    for name in idle.iter().chain(ran.first()).take(LISTED_FUNCTIONS) {
        let keys = format!(
            "{shared}function = {}\nargs = [\"out:40\", \"rand:20\", \"rand:20\"]\n",
            quoted(name)
        );
        let suffix = if Some(name) == ran.first() { " (called)" } else { "" };
        draft.add(false, &format!("{name}{suffix}"), &keys);
    }

    let remark = match trouble.as_deref().and_then(|problem| problem.lines().next()) {
        Some(problem) => Some(format!("the program's own run is not gated, as {problem}")),
        None if is_endless => {
            Some(format!("the program did not end, so it is stopped after {TRIAL_CYCLES} cycles"))
        }
        None => None,
    };
    FirstConfig { text: draft.text, cases: draft.cases, remark }
}

/// The user's own functions: those that ran, the costliest first, and the global ones that did not.
fn functions<'a>(target: &'a Target, report: &Report) -> (Vec<&'a str>, Vec<&'a str>) {
    let image = target.image();
    let symbol = |function: &Function| function.symbol.map(|index| &image.symbols()[index]);
    let is_users = |function: &&Function| {
        let is_reserved = function.name.starts_with("__")
            || ["main", "exit", "_exit", "program"].contains(&&*function.name);
        function.content == Content::Code && function.symbol.is_some() && !is_reserved
    };
    let costs: HashMap<_, _> = report
        .functions
        .iter()
        .filter(|found| found.calls > 0)
        .map(|found| (&found.name, found.total_cycles))
        .collect();
    let (mut ran, mut idle): (Vec<_>, Vec<_>) = image
        .functions()
        .iter()
        .filter(is_users)
        .partition(|function| costs.contains_key(&function.name));
    ran.sort_by_key(|function| Reverse(costs[&function.name]));
    idle.retain(|function| symbol(function).is_some_and(|symbol| symbol.binding != Binding::Local));
    let names = |functions: Vec<&'a Function>| {
        functions.into_iter().map(|function| &*function.name).collect()
    };
    (names(ran), names(idle))
}

struct Draft {
    text: String,
    cases: usize,
}

impl Draft {
    fn add(&mut self, is_active: bool, name: &str, keys: &str) {
        if !self
            .text
            .lines()
            .last()
            .is_some_and(|line| line.starts_with("# ") && line.ends_with('.'))
        {
            self.text.push('\n');
        }
        for line in format!("[[case]]\nname = {}\n{keys}", quoted(name)).lines() {
            _ = writeln!(self.text, "{}{line}", if is_active { "" } else { "# " });
        }
        self.cases += usize::from(is_active);
    }
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}
