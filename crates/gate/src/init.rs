//! Writes a first configuration from a trial run of the firmware.

use std::fmt::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use avrprof_check::DEFAULT_MAX_CYCLES;
use avrprof_report::{Report, Stop};
use avrprof_run::input::Input;
use avrprof_run::units::{Count, Span};
use avrprof_run::{Conditions, Error, MachineOptions, Observer, Reached, RunOptions, Target};
use toml::Value;

use crate::problems::{self, Transcript};
use crate::{hottest, keys};

/// A trial that has no stop gives up after about a second.
const TRIAL_CYCLES: Count = Count(200_000_000);
const MOST_FUNCTIONS: usize = 6;
const MOST_TASKS: usize = 8;
const MOST_DIRECT_CALLS: usize = 2;
/// So many of the first lines that the trial prints are expected, and as many of the last.
const EXPECTED_LINES: usize = 4;
const LONGEST_EXPECTED_LINE: usize = 100;
const MOST_OUTPUT_BYTES: usize = 1 << 20;

const HEAD: &str = r#"# The cases that `avrprof gate` measures. Paths are relative to this file.
# `avrprof gate --update` records their figures in a baseline: commit that beside this file.

# The growth allowed over the baseline: a number, a percentage such as "0.5%", or "any".
[limits]
cycles = 0
stack_bytes = 0
code_bytes = 0
data_bytes = 0

[defaults]
"#;

const DIRECT_CALLS: &str =
    "A function can also be called directly, once it has its `args` as for `avrprof call`.";

pub struct FirstConfig {
    pub text: String,
    /// How many cases are not commented out.
    pub cases: usize,
    /// Why the program's own run is not gated, or is cut short.
    pub remark: Option<String>,
}

/// The options of the trial run, which every case is to share.
pub struct Trial<'a> {
    pub target: &'a Target,
    pub input: &'a Input,
    pub machine: &'a MachineOptions,
    pub run: &'a RunOptions,
}

impl Trial<'_> {
    /// `relocate` gives the way to a file from the configuration's folder.
    pub fn first_config(&self, relocate: impl Fn(&Path) -> PathBuf) -> Result<FirstConfig, Error> {
        let (target, mut run) = (self.target, self.run.clone());
        let has_stop = run.stop_after.is_some() || run.stop_at.is_some() || run.stop_on.is_some();
        let limit = run.max_cycles.unwrap_or(if has_stop {
            Count(DEFAULT_MAX_CYCLES)
        } else {
            TRIAL_CYCLES
        });
        let mut conditions =
            Conditions::new(&RunOptions { max_cycles: Some(limit), ..run.clone() }, target)?;
        conditions.limits.gives_up_early = has_stop && run.stop_after.is_none();
        let mut printed = Printed::default();
        let finished =
            conditions.run(target, run.read_input()?.unwrap_or_default(), &mut printed)?;
        let mut report = finished.report;
        let is_endless = report.stop == Stop::Limit && !has_stop;
        if is_endless {
            (run.stop_after, report.stop) = (Some(Span::Cycles(limit.0)), Stop::Requested);
        }
        let trouble = problems::of(&report, &printed.transcript, |_| false).into_iter().next();
        // A second run would replace the waveform of the first.
        let checks_output = run.expect_output.is_empty() && run.board.vcd.is_none();

        let mut draft = Draft {
            text: HEAD.to_owned() + &self.defaults(run, relocate),
            cases: 0,
            is_active: trouble.is_none(),
            is_timed: is_endless || finished.reached == Some(Reached::StopAfter),
        };
        draft.program(&report);
        if checks_output {
            draft.output(&printed.start);
        }
        draft.interrupts(&report);
        draft.tasks(&report);
        let functions = hottest::working(target.image(), &report).into_iter().take(MOST_FUNCTIONS);
        let within = |name| {
            let least = draft.min_calls(report.function(name).map_or(0, |it| it.calls));
            (name, format!("function = {}\nmode = \"within\"{least}", quoted(name)))
        };
        let functions = Vec::from_iter(functions.map(within));
        draft.add(
            "The slowest call of each of the costliest functions that do not wait.",
            functions,
        );
        draft.is_active = false;
        let call = |name| (name, format!("function = {}\nargs = []", quoted(name)));
        draft.add(
            DIRECT_CALLS,
            hottest::idle(target.image(), &report).take(MOST_DIRECT_CALLS).map(call),
        );

        let remark = match trouble.as_deref().and_then(|problem| problem.lines().next()) {
            Some(problem) => Some(format!("the program's own run is not gated, as {problem}")),
            None => is_endless
                .then(|| format!("the program did not end, so it is stopped after {limit} cycles")),
        };
        Ok(FirstConfig { text: draft.text, cases: draft.cases, remark })
    }

    fn defaults(&self, mut run: RunOptions, relocate: impl Fn(&Path) -> PathBuf) -> String {
        let mut input = self.input.clone();
        input.paths_mut().for_each(|path| *path = relocate(path));
        run.relocate(relocate);
        // As a key this would be a ceiling.
        run.max_cycles = None;
        let file = vec![("file", vec![input.file.display().to_string()])];
        let given =
            [file, input.given(), self.machine.given(), run.given(), run.board.given()].concat();
        given.into_iter().map(|(key, values)| format!("{key} = {}\n", value(key, values))).collect()
    }
}

fn value(key: &str, mut words: Vec<String>) -> Value {
    match (keys::takes_list(key), words.pop()) {
        (_, None) => true.into(),
        (true, Some(last)) => [words, vec![last]].concat().into(),
        (false, Some(word)) => match word.parse::<i64>() {
            Ok(number) if ["stop_after", "frequency", "ram", "flash"].contains(&key) => {
                number.into()
            }
            _ => word.into(),
        },
    }
}

/// What the trial prints.
#[derive(Default)]
struct Printed {
    start: Vec<u8>,
    transcript: Transcript,
}

impl Observer for Printed {
    fn output(&mut self, bytes: &[u8]) -> ControlFlow<Stop> {
        self.start.extend(bytes.iter().take(MOST_OUTPUT_BYTES - self.start.len()));
        self.transcript.add(bytes);
        ControlFlow::Continue(())
    }
}

struct Draft {
    text: String,
    cases: usize,
    /// Whether the cases that are added now are not commented out.
    is_active: bool,
    /// Whether the run lasts a fixed time, so that its cycles say nothing and its counts much.
    is_timed: bool,
}

impl Draft {
    fn program(&mut self, report: &Report) {
        let free = report.memory.unwrap_or_default().min_free_bytes;
        let mut keys =
            format!("min_free_bytes = {}   # half of the {free} that the trial left", free / 2);
        if let Some(off) = report.interrupts_off.as_ref().map(|span| span.cycles) {
            _ = write!(keys, "\nmax_interrupts_off = {}   # twice the trial's {off}", 2 * off);
        }
        if self.is_timed && report.sleep_cycles > 0 {
            keys += "\nlimits.awake_cycles = 0";
        }
        self.add("The whole program, and its memory.", [("program", keys)]);
    }

    fn output(&mut self, printed: &[u8]) {
        let text = String::from_utf8_lossy(printed);
        let is_plain =
            |it: char| !it.is_control() && !['\\', char::REPLACEMENT_CHARACTER].contains(&it);
        let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n')).map(str::trim);
        let mut lines = Vec::from_iter(whole.filter(|line| {
            (1..=LONGEST_EXPECTED_LINE).contains(&line.len()) && line.chars().all(is_plain)
        }));
        lines.dedup();
        // Which lines come last before a time limit depends on the speed.
        let lacks_end = self.is_timed || printed.len() == MOST_OUTPUT_BYTES;
        let last = lines.len().saturating_sub(if lacks_end { 0 } else { EXPECTED_LINES });
        lines.drain(EXPECTED_LINES.min(last)..last);
        let list: String = lines.iter().map(|line| format!("    {},\n", quoted(line))).collect();
        let limits = ["cycles", "stack_bytes", "code_bytes", "data_bytes"]
            .map(|it| format!("{it} = \"any\""));
        let keys = format!("expect_output = [\n{list}]\nlimits = {{ {} }}", limits.join(", "));
        self.add(
            "Lines that the trial printed. Take out any that may rightly change.",
            (!lines.is_empty()).then_some(("output", keys)),
        );
    }

    /// In a fixed time, fewer calls mean a slower tick or a main loop that hangs.
    fn min_calls(&self, calls: u64) -> String {
        match self.is_timed {
            true => format!(
                "\nmin_calls = {}   # nine tenths of the trial's {calls}",
                calls - calls / 10
            ),
            false => String::new(),
        }
    }

    fn interrupts(&mut self, report: &Report) {
        // After any edit, a request may come just as the longest span with interrupts off begins.
        let off = report.interrupts_off.as_ref().map_or(0, |span| span.cycles);
        let cases = report.interrupts.iter().flatten().filter(|it| it.count > 0).map(|it| {
            let (name, latency) = (quoted(&it.name), it.max_latency);
            let ceilings = format!(
                "max_latency = {}   # the trial's was {latency}\nmax_missed = {}",
                2 * latency.max(off),
                it.missed
            );
            (&*it.name, format!("interrupt = {name}\n{ceilings}{}", self.min_calls(it.count)))
        });
        let cases = Vec::from_iter(cases);
        self.add(
            "The slowest entry into each interrupt. Put your own deadlines in `max_latency`.",
            cases,
        );
    }

    fn tasks(&mut self, report: &Report) {
        // One task's cycles grow when another's shrink.
        let keys = |name| format!("task = {}\nlimits.cycles = \"any\"", quoted(name));
        let tasks = report.tasks.iter().skip(1).take(MOST_TASKS);
        self.add(
            "The stack of each task.",
            tasks.map(|task| (format!("task {}", task.name), keys(&task.name))),
        );
    }

    /// Adds `cases`, each a name and its other keys, under a comment.
    fn add(&mut self, comment: &str, cases: impl IntoIterator<Item = (impl AsRef<str>, String)>) {
        for (index, (name, keys)) in cases.into_iter().enumerate() {
            self.text += &if index == 0 { format!("\n# {comment}\n") } else { "\n".into() };
            for line in format!("[[case]]\nname = {}\n{keys}", quoted(name.as_ref())).lines() {
                _ = writeln!(self.text, "{}{line}", if self.is_active { "" } else { "# " });
            }
            self.cases += usize::from(self.is_active);
        }
    }
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}
