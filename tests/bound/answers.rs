//! What has no bound until the user answers, on the command line and in the gate.

use super::{Program, kinds, number};

fn called(program: &Program, words: &str) -> serde_json::Value {
    program.run("call", &format!("{words} --format json")).expect(0).json()
}

#[test]
fn a_loop_is_asked_for_by_its_line() {
    let program = Program::of("open.c", &[]);
    let open = program.bound("waits", 0);
    assert_eq!((kinds(&open), open["max_cycles"].as_u64()), (vec!["loop"], None));
    program.run("bound", "waits --cycles").expect(3).prints("open.c:13=N");
    let cycles = number(&called(&program, "waits")["cycles"]);
    for answer in ["open.c:13=9", "waits=9"] {
        let bounds = program.bound(&format!("waits --cycles --loop {answer}"), 0);
        assert!(
            (cycles..cycles * 5 / 4).contains(&number(&bounds["max_cycles"])),
            "{cycles}: {bounds}"
        );
        assert!(bounds["assumptions"].to_string().contains(answer));
        let path = bounds["worst_path"].as_array().unwrap();
        assert_eq!(
            path.iter().map(|block| number(&block["cycles"])).sum::<u64>(),
            bounds["max_cycles"]
        );
    }
}

#[test]
fn recursion_needs_its_depth() {
    let program = Program::of("open.c", &[]);
    let open = program.bound("descends", 3);
    assert_eq!((kinds(&open), open["stack_bytes"].as_u64()), (vec!["recursion"], None));
    let (bounds, run) =
        (program.bound("descends --recursion descends=6", 0), called(&program, "descends u8:5"));
    assert_eq!(
        [&bounds["stack_bytes"], &bounds["max_cycles"]],
        [&run["stack_bytes"], &run["cycles"]]
    );
}

#[test]
fn a_computed_call_needs_its_targets() {
    let program = Program::of("open.c", &[]);
    assert_eq!(kinds(&program.bound("computes", 3)), ["indirect"]);
    let leaf = number(&called(&program, "leaf")["stack_bytes"]);
    assert_eq!(program.bound("computes --calls computes=leaf,waits", 0)["stack_bytes"], leaf + 2);
}

#[test]
fn an_array_of_variable_size_needs_its_size() {
    let program = Program::of("open.c", &[]);
    assert_eq!(kinds(&program.bound("stretches", 3)), ["frame"]);
    let bounds = program.bound("stretches --frame stretches=9", 0);
    assert_eq!(bounds["stack_bytes"], called(&program, "stretches")["stack_bytes"]);
}

#[test]
fn a_handler_that_enables_interrupts_needs_its_depth() {
    let program = Program::of("open.c", &["-DNESTS"]);
    assert_eq!(kinds(&program.bound("", 3)), ["nesting"]);
    let [once, twice] =
        [1, 2].map(|depth| program.bound(&format!("--recursion __vector_16={depth}"), 0));
    let handler = number(&program.bound("__vector_16", 0)["stack_bytes"]) + 2;
    assert_eq!(number(&twice["stack_bytes"]) - number(&once["stack_bytes"]), handler);
    assert_eq!(once["chain"].as_array().unwrap().last().unwrap()["function"], "__vector_14");
}

#[test]
fn a_bad_answer_is_refused() {
    let program = Program::of("open.c", &[]);
    program.run("bound", "--loop waits").refuses("expected a place");
    program.run("bound", "--loop wait=3").refuses("waits");
    program.run("bound", "--loop open.c:2=3").refuses("no code for line 2");
    program.run("bound", "--recursion descends=0").refuses("from 1 to 500");
    program.run("bound", "--calls computes=nothing").refuses("nothing");
}

#[test]
fn the_gate_holds_both_bounds() {
    let Program { scratch, .. } = Program::of("open.c", &[]);
    let gate = |keys: &str, flags: &[&str]| {
        let whole =
            "[[case]]\nname = 'all'\nfile = 'open.elf'\nmode = 'bound'\nmin_free_bytes = 1000";
        let waits =
            "[[case]]\nname = 'waits'\nfile = 'open.elf'\nmode = 'bound'\nfunction = 'waits'";
        scratch.write("avrprof.toml", format!("{whole}\n{waits}\n{keys}"));
        scratch.avrprof(&[&["gate"], flags].concat())
    };
    gate("max_cycles = 9000", &["--update"]).expect(1).prints("`loop =");
    gate("loop = 'waits=9'\nmax_cycles = 100", &["--update"]).expect(1);
    gate("loop = 'waits=9'\nmax_cycles = 9000", &["--update"]).expect(0);
    gate("loop = 'waits=9'", &[]).expect(0);
    gate("loop = 'waits=9'\nmax_code_bytes = 9", &[]).refuses("bounds are on cycles");
    scratch.build("bound/open.c", &["-O0"]);
    gate("loop = 'waits=9'", &[]).expect(1);
}

#[test]
fn what_only_looks_like_a_call_or_a_return_has_no_bound() {
    let goto = "volatile char port; void other(void) {} void (*volatile hook)(void) = other;
        void f(void) { static void *const to[] = {&&a, &&b}; goto *to[port & 1]; a: port = 1; return; b: port = 2; }
        int main(void) { f(); return 0; }";
    assert_eq!(kinds(&Program::of_text("goto.c", goto, &[]).bound("f", 3)), ["indirect"]);
    let replaces = ".global f\nf: sbrs r22, 0\nret\npop r0\npop r0\npush r24\npush r25\nret";
    assert!(
        kinds(&Program::of_text("ret.S", replaces, &["-nostartfiles"]).bound("f", 3))
            .contains(&"indirect")
    );
}

#[test]
fn an_answer_does_not_cut_a_long_count_short() {
    let text = "volatile unsigned port;
        int main(void) { while (port) {} for (long i = 0; i < 900000; i++) port = i; return 0; }";
    Program::of_text("long.c", text, &["-std=gnu99"])
        .run("bound", "--cycles --loop main=3")
        .expect(3)
        .prints("too long");
}

#[test]
fn a_case_may_gain_a_bound_on_its_cycles_but_not_lose_it() {
    let scratch = crate::support::Scratch::new();
    scratch.write(
        "avrprof.toml",
        "[[case]]\nname = 'f'\nfile = 'f.S'\nfunction = 'f'\nmode = 'bound'",
    );
    let gate = |wait: &str, flags: &[&str]| {
        scratch.write("f.S", format!(".global f\nf: push r2\n1: {wait}\npop r2\nret\n"));
        scratch.avrprof(&[&["gate"], flags].concat())
    };
    let waits = "sbis 0x10, 0\nrjmp 1b";
    let new = gate(waits, &["--update"]).expect(0).prints("not gated");
    assert!(new.stdout.lines().any(|line| line.split_whitespace().eq(["f", "new", "1"])), "{new}");
    gate("nop", &[]).expect(0);
    gate("nop", &["--update"]).expect(0);
    gate(waits, &[]).expect(1).prints("a bound on the stack");
}

#[test]
fn a_path_into_what_is_no_code_has_no_bound() {
    for ending in [".word 0xffff\nret", "sbrs r24, 0\nret\nrjmp .+200", "nop"] {
        let text = format!(".global f\nf: ldi r25, 1\n{ending}");
        Program::of_text("broken.S", &text, &["-nostartfiles"])
            .run("bound", "f")
            .expect(3)
            .prints("no instruction");
    }
}

#[test]
fn a_run_that_exceeds_a_bound_withdraws_the_verdict() {
    let program = Program::of_text(
        "table.c",
        "void small(void) {}
         void large(void) { volatile char bytes[40]; bytes[0] = bytes[1] = 0; }
         void (*volatile pointer)(void) = large;
         int main(void) { pointer(); return 0; }",
        &[],
    );
    program.run("bound", "--calls main=").refuses("names no function");
    assert!(program.bound("--calls main=small,large", 0)["exceeded"].is_null());
    program.run("bound", "--calls main=small").expect(3).prints("a run exceeded the bounds");
    program.run("profile", "--calls main=small").expect(0).prints("these figures are no bounds");
}

#[test]
fn a_program_that_starts_again_exceeds_nothing() {
    let source = "#include <avr/io.h>
        int main(void) { if (!PORTB) { PORTB = 1; __asm__ volatile(\"jmp 0\"); } return 0; }";
    assert!(Program::of_text("again.c", source, &[]).bound("", 0)["exceeded"].is_null());
}
