//! Cycles go to the right function in real code. Expected figures are summed from the instruction
//! set's timings, which the programs give in their comments.

use serde_json::{Value, json};

use crate::support::{Scratch, function, project_path};

/// Calls, self cycles, total cycles, the fastest and the slowest call, and stack bytes.
fn figures(report: &Value, name: &str) -> [u64; 6] {
    let keys = ["calls", "self_cycles", "total_cycles", "min_cycles", "max_cycles", "stack_bytes"];
    keys.map(|key| function(report, name)[key].as_u64().unwrap())
}

fn list<'a>(report: &'a Value, key: &str) -> &'a [Value] {
    report[key].as_array().unwrap()
}

fn sum<'a>(items: impl IntoIterator<Item = &'a Value>, key: &str) -> u64 {
    items.into_iter().map(|item| item[key].as_u64().unwrap()).sum()
}

fn callers<'a>(report: &'a Value, callee: &str) -> Vec<&'a str> {
    let edges = list(report, "edges").iter().filter(|edge| edge["callee"] == callee);
    edges.map(|edge| edge["caller"].as_str().unwrap()).collect()
}

/// The report on `elf`, in which every breakdown has been found to add up.
fn consistent(scratch: &Scratch, elf: &str) -> Value {
    let report = scratch.profile(elf, &[]);
    let mnemonics = report["mnemonics"].as_object().unwrap();
    let nodes = list(&report["call_tree"], "nodes");
    assert_eq!(report["cycles"], sum(list(&report, "functions"), "self_cycles"));
    assert_eq!(report["cycles"], sum(list(&report, "addresses"), "cycles"));
    assert_eq!(report["cycles"], sum(mnemonics.values(), "cycles"));
    assert_eq!(report["cycles"], sum(nodes, "self_cycles"));
    assert_eq!(report["instructions"], sum(list(&report, "addresses"), "count"));
    assert_eq!(report["stack_bytes"], sum(list(&report, "deepest_stack"), "bytes"));
    report
}

fn profile(source: &str, flags: &[&str]) -> Value {
    let scratch = Scratch::new();
    consistent(&scratch, &scratch.build(&format!("attribution/{source}"), flags))
}

#[test]
fn assembly_without_types_or_sizes() {
    let scratch = Scratch::new();
    let source = std::fs::read_to_string(project_path("tests/programs/attribution/untyped.S"));
    let elf = scratch.build_text("crlf.S", &source.unwrap().replace('\n', "\r\n"), &[]);
    let report = consistent(&scratch, &elf);

    assert_eq!(figures(&report, "helper"), [3, 33, 33, 11, 11, 1]);
    assert_eq!(figures(&report, "outer"), [1, 22, 55, 55, 55, 3]);
    assert_eq!(figures(&report, "main"), [1, 9, 64, 64, 64, 5]);
    assert_eq!(report["stack_bytes"], 7);
    assert_eq!(function(&report, "outer")["code_bytes"], 10);
    let mix = json!({"load": 0, "store": 0, "mul": 3, "add": 0, "movw": 0, "stack": 6, "other": 6});
    assert_eq!(function(&report, "helper")["mix"], mix);
    assert_eq!(report["mnemonics"]["brne"], json!({"count": 3, "cycles": 5}));

    let start = function(&report, "outer")["address"].as_u64().unwrap() + 2;
    let only = json!({"function": "outer", "start": start, "end": start + 4, "iterations": 3, "cycles": 17});
    assert_eq!(report["loops"], json!([only]));
    let edge =
        json!({"caller": "outer", "callee": "helper", "address": start, "calls": 3, "cycles": 33});
    assert!(list(&report, "edges").contains(&edge));
}

#[test]
fn recursion_counts_once() {
    let report = profile("recursion.S", &[]);
    assert_eq!(figures(&report, "countdown"), [4, 34, 34, 7, 34, 6]);
    assert_eq!(figures(&report, "ping"), [4, 34, 55, 7, 55, 12]);
    assert_eq!(figures(&report, "pong"), [3, 21, 46, 14, 46, 10]);
}

#[test]
fn jumps_into_a_function_are_tail_calls() {
    let report = profile("jumps.S", &[]);
    assert_eq!(figures(&report, "leaf"), [3, 15, 15, 5, 5, 0]);
    assert_eq!(figures(&report, "tail_caller"), [1, 4, 9, 9, 9, 0]);
    assert_eq!(figures(&report, "falls_through"), [1, 1, 6, 6, 6, 0]);
    assert_eq!(figures(&report, "returns_forward"), [1, 10, 15, 15, 15, 2]);
    assert_eq!(callers(&report, "leaf"), ["tail_caller", "returns_forward", "falls_through"]);
}

#[test]
fn calls_that_stay_inside_a_function_are_no_calls() {
    let report = profile("jumps.S", &[]);
    assert_eq!(figures(&report, "reserves"), [1, 11, 11, 11, 11, 2]);
    assert_eq!(figures(&report, "has_subroutine"), [1, 18, 18, 18, 18, 2]);
}

#[test]
fn a_label_called_only_through_a_pointer_is_a_function() {
    let report = profile("jumps.S", &[]);
    assert_eq!(figures(&report, "by_pointer"), [1, 5, 5, 5, 5, 0]);
    assert!(list(&report, "functions").iter().all(|function| function["name"] != "never_called"));
}

#[test]
fn shared_prologues_count_inside_their_caller() {
    let report = profile("prologues.c", &["-mcall-prologues"]);
    let inside = ["work", "next", "__prologue_saves__", "__epilogue_restores__"];
    let total = sum(inside.map(|name| function(&report, name)), "self_cycles");
    let [calls, _, total_cycles, fastest, slowest, _] = figures(&report, "work");
    assert_eq!([calls, total_cycles, fastest, slowest], [2, total, total / 2, total / 2]);
    assert_eq!(callers(&report, "next"), ["work"]);
}

#[test]
fn longjmp_ends_the_calls_that_it_leaves() {
    let report = profile("longjmp.c", &[]);
    let inside = ["middle", "thrower", "longjmp"].map(|name| function(&report, name));
    assert_eq!(inside.map(|function| function["calls"].as_u64().unwrap()), [4, 3, 3]);
    assert_eq!(inside[0]["total_cycles"], sum(inside, "self_cycles"));
    assert_eq!(callers(&report, "afterwards"), ["main"]);
    assert_eq!(function(&report, "main")["calls"], 1);
}

#[test]
fn a_thread_is_not_charged_for_another() {
    let report = profile("coroutines.S", &[]);
    assert_eq!(figures(&report, "work"), [3, 912, 912, 304, 304, 0]);
    assert_eq!(callers(&report, "work"), ["worker"]);
    assert_eq!(figures(&report, "yield")[..2], [6, 96]);
    // RCALL, RET and one `yield`, of which a switch may move the last four cycles.
    let [calls, _, _, fastest, slowest, stack] = figures(&report, "waiter");
    assert_eq!([calls, fastest, stack], [3, 23, 2]);
    assert!(slowest <= 27, "{slowest}");
}

#[test]
fn a_stripped_file_has_the_same_functions_without_their_names() {
    let scratch = Scratch::new();
    let elf = scratch.build("attribution/library.c", &[]);
    scratch.tool("avr-strip", &[&elf, "-o", "stripped.elf"]);
    scratch.tool("avr-objcopy", &["-O", "ihex", &elf, "library.hex"]);
    let named = consistent(&scratch, &elf);
    for file in ["stripped.elf", "library.hex"] {
        let report = consistent(&scratch, file);
        assert_eq!((&report["stop"], &report["cycles"]), (&named["stop"], &named["cycles"]));
        for name in ["main", "compare", "qsort", "vfprintf", "__mulsf3", "__divmodsi4"] {
            let made_up =
                format!("sub_{:#06x}", function(&named, name)["address"].as_u64().unwrap());
            let inclusive = |[calls, _, rest @ ..]: [u64; 6]| (calls, rest);
            assert_eq!(
                inclusive(figures(&report, &made_up)),
                inclusive(figures(&named, name)),
                "{name}"
            );
        }
        let mut restored = scratch.profile(file, &["--symbols", &elf]);
        restored["program"] = named["program"].clone();
        assert!(restored == named, "{file} with symbols");
    }
}

#[test]
fn every_function_that_ran_was_entered_however_it_was_built() {
    let scratch = Scratch::new();
    scratch.write("far.S", ".section .lowtext, \"ax\"\n.space 140000\n");
    for flags in [
        &["-mmcu=atmega2560", "far.S"][..],
        &["-mmcu=atmega2560", "-mrelax", "-mcall-prologues"],
        &["-mmcu=atmega328p", "-O2", "-flto"],
        &["-O0", "-mrelax", "-ffunction-sections", "-Wl,--gc-sections"],
    ] {
        let elf = scratch.build("attribution/library.c", flags);
        scratch.tool("avr-strip", &[&elf, "-o", "stripped.elf"]);
        let reports = [&elf, "stripped.elf"].map(|file| consistent(&scratch, file));
        for function in reports.iter().flat_map(|report| list(report, "functions")) {
            assert!(
                function["calls"] != 0 && !function["name"].to_string().contains('@'),
                "{function}"
            );
        }
    }
}

#[test]
fn a_call_tree_that_overflows_still_adds_up() {
    // Each level is reached through two functions, so the chains double 16 times.
    let level = |n: u32| {
        let next = n + 1;
        format!(
            "level{n}: rcall left{n}\n rcall right{n}\n ret\n left{n}: rjmp level{next}\n right{n}: rjmp level{next}\n"
        )
    };
    let levels: String = (0..16).map(level).collect();
    let source =
        format!(".global main, level16\nmain: rcall level0\n cli\n sleep\n{levels}level16: ret");
    let globals: String = (0..16).map(|n| format!(".global level{n}\n")).collect();
    let scratch = Scratch::new();
    let report = consistent(&scratch, &scratch.build_text("wide.S", &(globals + &source), &[]));
    assert_eq!(report["call_tree"]["truncated"], true);
    assert_eq!(figures(&report, "level16"), [1 << 16, 4 << 16, 4 << 16, 4, 4, 0]);
    assert_eq!(function(&report, "level0")["total_cycles"], 14 * ((1 << 16) - 1) + (4 << 16));
}

#[test]
fn a_loop_around_a_jump_table_is_one_loop() {
    let report = profile("library.c", &[]);
    assert_eq!(function(&report, "main")["calls"], 1);
    assert_eq!(function(&report, "__tablejump2__")["calls"], 9);
    let loops = list(&report, "loops").iter().filter(|found| found["function"] == "main");
    assert_eq!(loops.map(|found| &found["iterations"]).collect::<Vec<_>>(), [10]);
}

#[test]
fn names_are_demangled_and_told_apart() {
    let scratch = Scratch::new();
    let step = "static __attribute__((noinline)) void step(void) { __asm__ volatile(\"nop\"); }";
    scratch.write("a.c", format!("{step} void a(void) {{ step(); }}"));
    scratch.write("b.c", format!("{step} void b(void) {{ step(); step(); }}"));
    let source = r#"
        extern "C" void a(), b();
        namespace field { __attribute__((noinline)) void add(char) { a(); } }
        __attribute__((noinline)) void rust() __asm__("_ZN3ecc3mul17h0123456789abcdefE");
        void rust() { b(); }
        int main() { field::add(1); rust(); }"#;
    let elf = scratch.build_text("names.cpp", source, &["a.c", "b.c"]);
    let report = consistent(&scratch, &elf);
    for (name, calls) in
        [("field::add(char)", 1), ("ecc::mul", 1), ("step@a.c", 1), ("step@b.c", 2)]
    {
        assert_eq!(function(&report, name)["calls"], calls);
    }
    assert_eq!(scratch.profile(&elf, &["--function", "add"])["focus"], json!(["field::add(char)"]));
    scratch.avrprof(&["profile", &elf, "--function", "step"]).refuses("`step@a.c` or `step@b.c`");
}

#[test]
fn function_narrows_the_lists_and_no_total() {
    let scratch = Scratch::new();
    let elf = scratch.build("attribution/untyped.S", &[]);
    let (whole, narrowed) =
        (scratch.profile(&elf, &[]), scratch.profile(&elf, &["--function", "helper"]));
    assert_eq!(narrowed["functions"], json!([function(&whole, "helper")]));
    assert_eq!(sum(list(&narrowed, "addresses"), "cycles"), 33);
    for key in ["cycles", "instructions", "stack_bytes", "code_bytes", "mix", "mnemonics"] {
        assert_eq!(narrowed[key], whole[key], "{key}");
    }
}

#[test]
fn a_stack_that_starts_afresh_is_counted_once() {
    let scratch = Scratch::new();
    let source = ".global main, schedule, task
        main: rcall schedule
            ret
        schedule: ldi r28, lo8(stack + 99)
            ldi r29, hi8(stack + 99)
            out 0x3e, r29
            out 0x3d, r28
            rcall task
            ret
        task: push r0
            rcall schedule
        .comm stack, 100";
    let elf = scratch.build_text("afresh.S", source, &[]);
    let arguments = ["profile", &elf, "--stop-after", "10000", "--format", "json"];
    let report = scratch.avrprof(&arguments).expect(0).json();
    // Two return addresses on the first stack; two more and the push on the second.
    assert_eq!(report["stack_bytes"], 9);
}
