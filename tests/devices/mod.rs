//! Existing firmware: parts, peripherals, interrupts, conventions, and looking inside a run.
//!
//! Most tests are a few lines of assembly and what they should read, worked out from the
//! datasheets' rules.

mod analog;
mod buses;
mod clock;
mod conventions;
mod debugging;
mod firmware;
mod interrupts;
mod latency;
mod memories;
mod parts;
mod pins;
mod polling;
mod programming;
mod regions;
mod serial;
mod sleep;
mod stack;
mod timers;
mod watchdog;

use serde_json::Value;

use crate::support::{Outcome, PARTS, Scratch, finish, project_path};

/// `put` takes 3 cycles and writes in the last. `see` takes 2, reads in the second, and shows
/// what it read. `show` takes none.
const PRELUDE: &str = r#"
#include <avr/io.h>
#include "avrprof.h"
#define IO _SFR_IO_ADDR
#ifdef TIMSK
#define TIMSK1 TIMSK
#define TIFR1 TIFR
#endif
.macro put register, value
    ldi r25, \value
    sts \register, r25
.endm
.macro show register
    .word 0xc002, 0xfffc
    mov r0, \register
.endm
.macro see register
    lds r25, \register
    show r25
.endm
.macro spend cycles
    .rept \cycles
    nop
    .endr
.endm
.macro handler name
    .global \name
    \name:
.endm
.global main
main:
"#;

/// A `main` of some lines of assembly. If it runs off its end, the run ends.
struct Program {
    scratch: Scratch,
    elf: String,
}

impl Program {
    fn new(part: &str, lines: &str) -> Self {
        Self::with_handlers(part, lines, "")
    }

    /// `$` stands for a line break.
    fn with_handlers(part: &str, lines: &str, handlers: &str) -> Self {
        let scratch = Scratch::new();
        let text = format!("{PRELUDE}{lines}\n cli\n sleep\n{handlers}").replace('$', "\n");
        let elf = scratch.build_text("main.S", &text, &[&format!("-mmcu={part}"), &include()]);
        Self { scratch, elf }
    }

    fn run(&self, options: &[&str]) -> Outcome {
        self.feed(options, b"")
    }

    fn feed(&self, options: &[&str], input: &[u8]) -> Outcome {
        finish(self.scratch.avrprof_command().args(["run", &self.elf]).args(options), input)
    }

    #[track_caller]
    fn shown(&self) -> Vec<u8> {
        self.shown_with(&[])
    }

    #[track_caller]
    fn shown_with(&self, options: &[&str]) -> Vec<u8> {
        let mut command = self.scratch.avrprof_command();
        let output = command.args(["run", &self.elf]).args(options).output().unwrap();
        let shown = output.stdout.clone();
        Outcome::new(&command, output).expect(0);
        shown
    }

    /// The JSON report, checked for the sums that every report keeps.
    #[track_caller]
    fn profile(&self, options: &[&str]) -> Value {
        let report = self.scratch.profile(&self.elf, options);
        assert_sums(&report);
        report
    }

    /// The cycles of each region, in order.
    #[track_caller]
    fn regions(&self, options: &[&str]) -> Vec<u64> {
        column(&self.profile(options)["regions"], "total_cycles").collect()
    }
}

/// Asserts that `bit` of `register` changes exactly `cycles` after the last write of `lines`.
#[track_caller]
fn assert_changes_after(
    part: &str,
    lines: &str,
    (register, bit): (&str, &str),
    cycles: u32,
    options: &[&str],
) {
    let read = |wait: u32| {
        let lines = format!(
            "{lines} $ spend {} $ lds r25, {register} $ andi r25, _BV({bit}) $ show r25",
            wait - 1
        );
        Program::new(part, &lines).shown_with(options)
    };
    assert_ne!(read(cycles - 1), read(cycles), "{part}: {lines}");
}

fn include() -> String {
    format!("-I{}", project_path("firmware").display())
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn column<'a>(rows: &'a Value, name: &'a str) -> impl Iterator<Item = u64> {
    rows.as_array().unwrap().iter().map(move |row| number(&row[name]))
}

#[track_caller]
fn assert_sums(report: &Value) {
    let awake = number(&report["cycles"]) - number(&report["sleep_cycles"]);
    assert_eq!(column(&report["functions"], "self_cycles").sum::<u64>(), awake);
    assert_eq!(column(&report["addresses"], "cycles").sum::<u64>(), awake);
    assert_eq!(column(&report["call_tree"]["nodes"], "self_cycles").sum::<u64>(), awake);
}
