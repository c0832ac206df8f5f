//! The checks of `call`, where the cores differ.

use crate::support::{Outcome, Scratch};

/// Calls a function of these lines, in which `$` stands for a line break.
fn call(part: &str, lines: &str, arguments: &str) -> Outcome {
    let scratch = Scratch::new();
    scratch.write("f.S", format!(".global f\nf: {}\n", lines.replace('$', "\n")));
    let arguments = Vec::from_iter(arguments.split_whitespace());
    scratch.avrprof(&[&["call", "f.S", "f", "-m", part], &arguments[..]].concat())
}

#[track_caller]
fn assert_clean(outcome: Outcome) {
    assert!(!outcome.stdout.contains("warning"), "{outcome}");
    outcome.expect(0);
}

#[test]
fn the_reduced_core_has_its_own_convention() {
    // The fourth argument is the first on the stack.
    let sum = "in r30, 0x3d $ in r31, 0x3e $ subi r30, -3 $ ld r16, Z $ add r24, r16 $ add r24, r20 $ add r24, r17 $ ret";
    let report = call("attiny10", sum, "u8:1 u8:2 u8:4 u8:8 --format json").expect(0).json();
    // `returned` is r18 to r25.
    assert_eq!(&report["call"]["returned"].as_str().unwrap()[12..14], "0d");
    call("attiny10", "inc r17 $ ret", "")
        .expect(1)
        .prints("r17 is 0x01 on return, and must be zero");
    call("attiny10", "inc r18 $ ret", "").expect(1).prints("r18 is not restored");
    assert_clean(call("attiny10", "inc r16 $ inc r20 $ ret", ""));
    assert_clean(call("atmega128", "inc r18 $ ret", ""));
}

#[test]
fn a_write_to_spl_guards_that_to_sph_for_four_instructions_on_the_newer_cores() {
    let write = |between: &str| {
        format!("in r30, 0x3d $ in r31, 0x3e $ out 0x3d, r30 $ {between} $ out 0x3e, r31 $ ret")
    };
    for part in ["atmega4809", "atxmega128a1u"] {
        assert_clean(call(part, &write("nop $ nop $ nop"), ""));
        call(part, &write("nop $ nop $ nop $ nop"), "").prints("half of SP");
        call(part, &write("out 0x1c, r1"), "").prints("half of SP");
        call(part, "in r30, 0x3d $ in r31, 0x3e $ out 0x3e, r31 $ out 0x3d, r30 $ ret", "")
            .prints("half of SP");
    }
    call("atmega128", &write(""), "").prints("half of SP");
}

#[test]
fn a_ramp_register_must_be_restored_where_it_extends_pointers() {
    let lines = "ldi r24, 1 $ out 0x3b, r24 $ elpm $ ret";
    call("atxmega128a1u", lines, "").expect(1).prints("RAMPZ is not restored");
    assert_clean(call("avr128db48", lines, ""));
}

#[test]
fn a_store_to_mapped_flash_is_a_stray_write() {
    call("atmega4809", "sts 0x4100, r1 $ ret", "").expect(1).prints("which is mapped flash");
}

#[test]
fn a_secret_pointer_leaks_only_if_it_may_leave_its_region() {
    let lookup = |base: u16| {
        format!(
            "ldi r30, {} $ ldi r31, {} $ add r30, r24 $ adc r31, r1 $ ld r24, Z+ $ ldd r25, Z+7 $ ret",
            base & 0xff,
            base >> 8
        )
    };
    for (part, base, leaks) in [
        ("atmega4809", 0x3ef8, false),
        ("atmega4809", 0x3ef9, true),
        ("atmega4809", 0x7f80, false),
        ("atmega4809", 0x3f80, true),
        ("avr128db48", 0x7f80, true),
        ("atxmega256a3u", 0x3f80, false),
        ("atmega1284p", 0x3f80, false),
    ] {
        // The one secret that is tried stays in the first region.
        let outcome = call(part, &lookup(base), "secret-u8:0 --runs 1");
        assert_eq!(
            outcome.stdout.contains("a slower or a faster memory"),
            leaks,
            "{part} {base:#x}: {outcome}"
        );
        outcome.expect(leaks.into());
    }
    let choose =
        |other: u8| format!("movw r30, r22 $ sbrc r24, 0 $ ldi r31, {other} $ ld r24, Z $ ret");
    call("atmega4809", &choose(0x41), "secret-u8:0 rand:4 --allow-balanced")
        .expect(1)
        .prints("a slower or a faster");
    call("atxmega128a1u", &choose(0x00), "secret-u8:0 rand:4 --allow-balanced")
        .expect(1)
        .prints("a slower or a faster");
}

#[test]
fn the_sides_of_a_branch_are_timed_on_the_core_that_runs_them() {
    // A load from mapped flash takes three cycles on AVRxt, and one from RAM two.
    let sides = |high: u8| {
        format!("ldi r31, {high} $ lsr r24 $ brcs 1f $ ld r0, Z $ ret $ 1: nop $ nop $ ret")
    };
    call("atmega4809", &sides(0x41), "secret-u8:1 --allow-balanced --runs 1")
        .expect(0)
        .prints("is balanced");
    call("atmega4809", &sides(0x30), "secret-u8:1 --allow-balanced --runs 1")
        .expect(1)
        .prints("not balanced");
}

#[test]
fn secrets_pass_through_des_exchanges_and_ports() {
    let branch = "sbrc r24, 0 $ rjmp .+0 $ ret";
    for lines in [
        "push r2 $ push r3 $ push r4 $ push r5 $ push r6 $ push r7 $ mov r0, r24 $ des 0 $ mov r24, r5
            pop r7 $ pop r6 $ pop r5 $ pop r4 $ pop r3 $ pop r2 $ clr r1",
        "movw r30, r22 $ xch Z, r24 $ clr r24 $ lat Z, r24",
        "sts 0x605, r24 $ lds r24, 0x604",
    ] {
        call("atxmega128a1u", &format!("{lines} $ {branch}"), "secret-u8:1 inout:1").expect(1).prints("`sbrc r24, 0`");
    }
}

#[test]
fn the_gate_and_the_generators_take_any_part() {
    let scratch = Scratch::new();
    scratch
        .avrprof(&["gen", "karatsuba", "--bits", "160", "--mcu", "atmega4809", "-o", "mul.S"])
        .expect(0);
    let call =
        ["call", "mul.S", "karatsuba_160", "out:40", "secret:20", "secret:20", "--check", "mul"];
    let report = scratch
        .avrprof(&[&call[..], &["-m", "atmega4809", "--format", "json"]].concat())
        .expect(0)
        .json();
    let text = scratch.read("mul.S");
    assert!(
        text.contains("simulated ATmega4809")
            && text.contains(&format!("cycles  {} (", report["cycles"]))
    );
    let compared = scratch.avrprof(&[
        "compare",
        "karatsuba",
        "--bits",
        "160",
        "-m",
        "atmega4809",
        "--format",
        "json",
    ]);
    assert_eq!(compared.expect(0).json()["results"][0]["cycles"], report["cycles"]);

    let case = |part: &str| {
        format!(
            "[[case]]\nname = 'mul'\nfile = 'mul.S'\nmcu = '{part}'\nfunction = 'karatsuba_160'\nargs = ['out:40', 'rand:20', 'rand:20']\nmax_cycles = {}\n",
            report["cycles"]
        )
    };
    scratch.write("avrprof.toml", case("atmega4809"));
    scratch.avrprof(&["gate", "--update"]).expect(0);
    scratch.avrprof(&["gate"]).expect(0);
    scratch.write("avrprof.toml", case("atxmega128a1u"));
    scratch.avrprof(&["gate", "--update"]).expect(1);

    scratch.avrprof(&["gen", "rps", "--mcu", "attiny85"]).refuses("has no multiplier");
    scratch.avrprof(&["compare", "--mcu", "attiny10"]).refuses("has no multiplier");
    scratch
        .avrprof(&["gen", "fastest", "--bits", "256", "--mcu", "atmega8"])
        .expect(0)
        .prints("simulated ATmega8.");
}
