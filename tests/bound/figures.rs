//! The bounds that need no answer, and how they are shown.

use super::{Program, kinds, number};
use crate::support::function;

#[test]
fn code_without_branches_on_data_is_bounded_exactly() {
    for flags in [
        &["-Os"][..],
        &["-O2"],
        &["-O1", "-mmcu=atmega2560"],
        &["-mcall-prologues", "-mmcu=attiny85"],
    ] {
        let (bounds, run) = Program::of("counted.c", flags).check("--cycles");
        assert_eq!(kinds(&bounds), [""; 0], "{flags:?}");
        assert!(number(&bounds["stack_bytes"]) <= number(&run["stack_bytes"]) + 8, "{flags:?}");
        for name in ["delays", "nested", "sum", "copies"] {
            let (bound, ran) = (function(&bounds, name), function(&run, name));
            for figure in ["stack_bytes", "min_cycles", "max_cycles"] {
                assert_eq!(bound[figure], ran[figure], "{figure} of {name} with {flags:?}");
            }
        }
    }
}

#[test]
fn a_pointer_that_runs_to_its_end_counts_a_loop_for_any_buffer() {
    let program = Program::of("counted.c", &[]);
    let called = program.run("call", "sum rand:40 --format json").expect(0).json();
    let bounds = program.bound("sum --cycles", 0);
    assert_eq!([&bounds["min_cycles"], &bounds["max_cycles"]], [&called["cycles"]; 2]);
}

#[test]
fn a_jump_table_leads_to_its_slowest_case() {
    let program = Program::of("counted.c", &[]);
    let (bounds, run) = (program.bound("chooses --cycles", 0), program.check("").1);
    assert_eq!(bounds["max_cycles"], function(&run, "chooses")["max_cycles"]);
    let path = bounds["worst_path"].as_array().unwrap();
    assert_eq!(
        path.iter().map(|block| number(&block["cycles"])).sum::<u64>(),
        bounds["max_cycles"]
    );
    program.run("bound", "chooses").expect(0).prints("Worst path").prints("counted.c:");
}

#[test]
fn no_float_takes_longer_than_its_bound() {
    let text = "#include <stdint.h>\n#include <math.h>
        volatile union { float f; uint32_t u; } a, b, c;
        uint32_t next(void) { static uint32_t s = 1; s ^= s << 13; s ^= s >> 17; return s ^= s << 5; }
        uint32_t edge(void) { uint32_t x = next() >> (next() & 31); return next() & 1 ? x : x ^ (next() & 0xff800000); }
        int main(void) {
            for (int i = 0; i < 1500; i++) {
                a.u = edge(); b.u = i & 1 ? edge() : a.u + (i & 6);
                c.f = a.f + b.f; c.f = a.f - b.f; c.f = a.f * b.f; c.f = a.f / b.f; c.f = sqrt(a.f);
                c.f = a.u; c.f = (int32_t)b.u; c.u = a.f; c.u = (int32_t)b.f;
            }
            return 0;
        }";
    let (bounds, run) = Program::of_text("floats.c", text, &["-lm"]).check("--cycles");
    assert_eq!(run["stop"]["reason"], "exit");
    assert!(bounds["assumptions"].to_string().contains("`__addsf3x` is the toolchain's"));
}

#[test]
fn the_deepest_handler_comes_on_top_of_the_deepest_call() {
    let program = Program::of("open.c", &["-fstack-usage"]);
    let (bounds, _) = program.check("");
    let usage = program.scratch.read("open.su");
    let frame = |name: &str| {
        let line = usage.lines().find(|line| line.contains(&format!(":{name}\t"))).unwrap();
        line.split('\t').nth(1).unwrap().parse::<u64>().unwrap()
    };
    let expected = ["main", "leaf", "__vector_16", "leaf"].map(|name| (name, frame(name)));
    let chain = bounds["chain"].as_array().unwrap().iter();
    assert!(chain.map(|it| (it["function"].as_str().unwrap(), number(&it["bytes"]))).eq(expected));
    let total: u64 = expected.iter().map(|(_, bytes)| bytes).sum();
    assert_eq!(bounds["stack_bytes"], total);
    assert_eq!(bounds["free_bytes"], 4096 - 4 - total);
    program
        .run("bound", "")
        .prints("Deepest chain")
        .prints("a run reached 36 B")
        .prints("RAM left");
}

#[test]
fn each_level_of_an_xmega_has_a_handler_under_way() {
    let handler = |(vector, bytes)| {
        format!("ISR(_VECTOR({vector})) {{ volatile char a[{bytes}]; a[0] = a[1] = 0; }}\n")
    };
    let handlers = String::from_iter([(2, 100), (3, 200), (4, 400), (5, 800)].map(handler));
    let text =
        format!("#include <avr/interrupt.h>\n{handlers}int main(void) {{ sei(); return 0; }}");
    let bounds = Program::of_text("levels.c", &text, &["-mmcu=atxmega32a4"]).bound("", 0);
    assert!((1400..1500).contains(&number(&bounds["stack_bytes"])), "{bounds}");
}

#[test]
fn a_stack_that_may_not_fit_fails() {
    let text = "volatile char rare; __attribute__((noinline)) void big(void) { volatile char a[2100]; a[0] = 1; rare = a[0]; }
                int main(void) { if (rare) big(); return 0; }";
    let program = Program::of_text("big.c", text, &["-mmcu=atmega328p"]);
    program.run("run", "").expect(0);
    program.run("bound", "").expect(1).prints("may not fit").prints("RAM lacking");
}

#[test]
fn a_variable_that_a_handler_changes_hides_no_path() {
    let text = "#include <avr/interrupt.h>
        volatile char *volatile shared;
        ISR(TIMER0_OVF_vect) { *shared = 1; }
        __attribute__((noinline)) void big(void) { volatile char a[300]; a[0] = 1; TCNT0 = a[0]; }
        int main(void) { volatile char done = 0; shared = &done; TCCR0 = 1; TIMSK = 1; sei(); while (!done); cli(); big(); return 0; }";
    let (bounds, _) = Program::of_text("flag.c", text, &[]).check("");
    assert!(number(&bounds["stack_bytes"]) > 300);
}

#[test]
fn a_profile_shows_the_bounds_and_a_saved_report_opens() {
    let program = Program::of("counted.c", &[]);
    program.run("profile", "--bounds").expect(0).prints("Bounds").prints("run: most");
    program.run("profile", "--bounds -o page.html").expect(0);
    assert!(program.scratch.read("page.html").contains("fewest cycles"));
    program.run("bound", "-o saved.json").expect(0);
    program.scratch.avrprof(&["report", "saved.json"]).expect(0).prints("the stack fits");
}

#[test]
fn the_library_gives_the_same_bounds() {
    let program = Program::of("open.c", &[]);
    let firmware = avrprof::Firmware::load(program.scratch.path(&program.elf)).unwrap();
    assert_eq!(firmware.bound().function("waits").run().unwrap().max_cycles(), None);
    let bounds = firmware.bound().function("waits").loops("waits=9").run().unwrap();
    assert!(bounds.passed());
    assert_eq!(
        bounds.max_cycles(),
        program.bound("waits --loop waits=9", 0)["max_cycles"].as_u64()
    );
}

#[test]
fn the_default_handler_counts() {
    let text = "#include <avr/interrupt.h>
        ISR(BADISR_vect) { volatile char a[200]; a[0] = a[1] = 0; }
        int main(void) { sei(); return 0; }";
    assert!(number(&Program::of_text("default.c", text, &[]).bound("", 0)["stack_bytes"]) > 200);
}

#[test]
fn small_parts_move_half_of_sp() {
    let text = "volatile char port;
        __attribute__((noinline)) void leaf(void) { volatile char a[14]; a[13] = port; port = a[13]; }
        __attribute__((noinline)) void outer(void) { volatile char a[7]; a[0] = port; leaf(); port = a[0]; }
        int main(void) { outer(); return 0; }";
    for part in ["attiny13", "attiny2313", "attiny25", "attiny44", "attiny40"] {
        for level in ["-O0", "-Os", "-mcall-prologues"] {
            let (bounds, run) =
                Program::of_text("small.c", text, &[&format!("-mmcu={part}"), level])
                    .check("--cycles");
            assert_eq!(bounds["stack_bytes"], run["stack_bytes"], "{part} {level}");
        }
    }
}

#[test]
fn a_kernel_at_address_zero_is_no_reset_vector() {
    let scratch = crate::support::Scratch::new();
    scratch.write("spin.S", ".global spin\nspin: dec r24\nbrne spin\nret\n");
    let program = Program { scratch, elf: "spin.S".into() };
    let called = program.run("call", "spin u8:0 --format json").expect(0).json();
    assert_eq!(program.bound("spin --cycles", 0)["max_cycles"], called["cycles"]);
}

#[test]
fn each_ready_kernel_without_branches_on_data_is_bounded_exactly() {
    for (name, bytes) in [("karatsuba_256", 32), ("karatsuba_160", 20)] {
        let elf = crate::support::workloads::path(&format!("firmware/asm/{name}.S"));
        let program = Program { scratch: crate::support::Scratch::new(), elf };
        let words = format!("{name} out:{} rand:{bytes} rand:{bytes} --format json", 2 * bytes);
        let (bounds, called) =
            (program.bound(name, 0), program.run("call", &words).expect(0).json());
        assert_eq!(bounds["stack_bytes"], called["stack_bytes"]);
        assert_eq!([&bounds["min_cycles"], &bounds["max_cycles"]], [&called["cycles"]; 2]);
    }
}

#[test]
fn loops_that_count_down_are_counted_at_every_level() {
    let text = "volatile unsigned char port = 255;
        __attribute__((noinline)) void down(void) { for (int i = 999; i >= 0; i -= 3) port = i; }
        __attribute__((noinline)) void byte(unsigned char n) { while (n--) port = n; }
        int main(void) { byte(port); down(); return 0; }";
    for level in ["-O0", "-O1", "-Os"] {
        let (bounds, run) =
            Program::of_text("down.c", text, &[level, "-std=gnu99"]).check("--cycles");
        assert_eq!(function(&bounds, "down")["max_cycles"], function(&run, "down")["max_cycles"]);
    }
}

#[test]
fn a_handler_without_branches_is_bounded_exactly() {
    let text = "#include <avr/interrupt.h>
        volatile char ticks;
        ISR(TIMER0_OVF_vect) { ticks++; }
        int main(void) { TCCR0 = 1; TIMSK = 1; sei(); while (ticks < 3) {} return 0; }";
    let program = Program::of_text("tick.c", text, &[]);
    let (bounds, run) = (program.bound("__vector_16 --cycles", 0), program.check("").1);
    for figure in ["stack_bytes", "min_cycles", "max_cycles"] {
        assert_eq!(bounds[figure], function(&run, "__vector_16")[figure], "{figure}");
    }
}
