//! Puts findings and assumptions into words.

use std::collections::{BTreeMap, BTreeSet};

use avrprof_isa::WordAddress;
use avrprof_report::bound::{Kind, Unknown};

use crate::code::Code;
use crate::finding::Finding;
use crate::options::Options;

pub type Findings = BTreeSet<(WordAddress, Finding)>;

const ALWAYS_ASSUMED: [&str; 2] = [
    "Pointers keep to their objects: no store through one changes a saved register, a return address, \
     the processor's own registers or the code.",
    "Cycles leave out the handlers that interrupt a function, the waits of external RAM, and waits \
     for the EEPROM behind a pointer that is unknown.",
];

/// The file and the line of `at`.
pub fn source(code: &Code, at: WordAddress) -> Option<String> {
    code.image.line_at(at.byte()).map(|line| line.to_string())
}

/// An option with its value, as a shell takes it.
fn option(flag: &str, place: &str, answer: &str) -> String {
    let is_plain = place.chars().all(|it| it.is_ascii_alphanumeric() || "_.:/-".contains(it));
    let quote = if is_plain { "" } else { "'" };
    format!("`--{flag} {quote}{place}={answer}{quote}`")
}

pub fn unknowns(code: &Code, findings: &Findings) -> Vec<Unknown> {
    let unknown = |&(at, finding): &(WordAddress, Finding)| {
        let (function, source) = (code.name(at), source(code, at));
        let count = option("loop", source.as_deref().unwrap_or(function), "N");
        let calls = option("calls", function, "A,B");
        let (kind, message) = match finding {
            Finding::Loop => {
                (Kind::Loop, format!("the code does not bound this loop; answer with {count}"))
            }
            Finding::LongLoop => {
                (Kind::Loop, format!("this loop is too long to count; answer with {count}"))
            }
            Finding::EndlessLoop => (Kind::Loop, "this loop never ends".into()),
            Finding::DeepLoops => (Kind::Loop, "the loops here nest too deeply to count".into()),
            Finding::NoCode => {
                (Kind::Indirect, "a path leads here, where there is no instruction".into())
            }
            Finding::Sleep => (Kind::Loop, "it sleeps until an interrupt comes".into()),
            Finding::Programming => {
                (Kind::Loop, "it may wait for a write to flash or EEPROM".into())
            }
            Finding::SetJump => {
                (Kind::Loop, "`longjmp` may go back to `setjmp` any number of times".into())
            }
            Finding::Recursion(entry) => {
                let callee = code.name(code.behind_stub(entry));
                let is_assumed = findings.contains(&(at, Finding::Reaches(entry)));
                let or = if is_assumed {
                    format!(", or if it cannot with {calls}")
                } else {
                    String::new()
                };
                let depth = option("recursion", callee, "N");
                (
                    Kind::Recursion,
                    format!("it may call `{callee}`, which is under way; answer with {depth}{or}"),
                )
            }
            Finding::TooIntricate => {
                (Kind::Recursion, "the calls and loops here nest too deeply to follow".into())
            }
            Finding::UnknownCall => (
                Kind::Indirect,
                format!("the targets of this call are unknown; answer with {calls}"),
            ),
            Finding::UnknownJump => (
                Kind::Indirect,
                format!(
                    "the targets of this jump are unknown; if it is a tail call, answer with {calls}"
                ),
            ),
            Finding::VariableFrame => {
                let frame = option("frame", function, "N");
                (
                    Kind::Frame,
                    format!(
                        "SP gets a value that is not constant; for an array of variable size, answer with {frame}"
                    ),
                )
            }
            Finding::GrowingFrame => {
                (Kind::Frame, "the stack grows in a loop whose count is not known".into())
            }
            Finding::UnbalancedReturn => {
                (Kind::Frame, "it may return with SP elsewhere than at its entry".into())
            }
            Finding::Nesting(handler) => {
                let handler = code.name(handler);
                let depth = option("recursion", handler, "N");
                (
                    Kind::Nesting,
                    format!(
                        "the handler `{handler}` enables interrupts, so it may interrupt itself; answer with {depth}"
                    ),
                )
            }
            Finding::Reaches(_) | Finding::NoStream | Finding::LibraryLoop(_) => return None,
        };
        Some(Unknown { kind, function: function.into(), address: at.byte().0, source, message })
    };
    findings.iter().filter_map(unknown).collect()
}

pub fn assumptions(code: &Code, options: &Options, findings: &Findings) -> Vec<String> {
    let mut all = Vec::from_iter(ALWAYS_ASSUMED.map(String::from));
    let mut reached = BTreeMap::<&str, BTreeSet<&str>>::new();
    let mut others = BTreeSet::new();
    for &(at, finding) in findings {
        let function = code.name(at);
        match finding {
            Finding::Reaches(target) => {
                reached.entry(function).or_default().insert(code.name(code.behind_stub(target)));
            }
            Finding::NoStream => _ = others.insert(format!(
                "`{function}` calls no stream's function, since the program takes the address of none."
            )),
            Finding::LibraryLoop(most) => _ = others.insert(format!(
                "`{function}` is the toolchain's, whose loops run at most {most} times."
            )),
            Finding::SetJump => _ = others.insert(
                "`setjmp` and `longjmp` are avr-libc's, and a jump goes to a call that is under way.".into(),
            ),
            _ => {}
        }
    }
    for (function, targets) in reached {
        let targets = Vec::from_iter(targets).join("`, `");
        all.push(format!("The pointers that `{function}` calls hold only addresses that the program takes: `{targets}`."));
    }
    all.extend(others);
    let given = [
        ("loop", &options.loops),
        ("calls", &options.calls),
        ("recursion", &options.recursion),
        ("frame", &options.frame),
    ];
    for (flag, answers) in given {
        all.extend(
            answers
                .iter()
                .map(|it| format!("The answer {} is right.", option(flag, &it.place, &it.value))),
        );
    }
    all
}
