//! What a call counts: its frame and body, its stack, its code and its accesses.

use serde_json::{Value, json};

use super::Program;

fn whole_and_body(report: &Value) -> [[u64; 3]; 2] {
    let figures = ["cycles", "code_bytes", "stack_bytes"];
    [report, &report["body"]].map(|part| figures.map(|name| part[name].as_u64().unwrap()))
}

#[test]
fn the_full_frame_is_80_cycles_and_82_bytes() {
    let code = "f:
        .irp n, 2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,28,29\n push r\\n\n .endr
        movw r26, r22\n movw r28, r20\n movw r30, r24
        nop
        .irp n, 29,28,17,16,15,14,13,12,11,10,9,8,7,6,5,4,3,2\n pop r\\n\n .endr
        clr r1\n ret";
    let report = Program::of_assembly(code, &[]).is_clean("f out:1 rand:1 rand:1");
    assert_eq!(whole_and_body(&report), [[81, 84, 18], [1, 2, 0]]);
    let mix =
        json!({ "load": 0, "store": 0, "mul": 0, "add": 0, "movw": 0, "stack": 0, "other": 1 });
    assert_eq!(report["body"]["mix"], mix);
    // Its RET takes a cycle more.
    let report =
        Program::of_assembly(code, &["-mmcu=atmega2560"]).is_clean("f out:1 rand:1 rand:1");
    assert_eq!(whole_and_body(&report), [[82, 84, 18], [1, 2, 0]]);
}

#[test]
fn whatever_opens_or_closes_another_way_is_body() {
    for (code, body) in [
        ("ret", [0, 0, 0]),
        // r18 is not call-saved, and ends the opening run before r16.
        ("push r18 $ push r16 $ pop r16 $ pop r18 $ ret", [8, 8, 2]),
        ("push r16 $ push r16 $ pop r16 $ pop r16 $ ret", [4, 4, 1]),
        ("movw r30, r24 $ movw r30, r22 $ movw r26, r20 $ ret", [2, 4, 0]),
        ("movw r18, r24 $ ret", [1, 2, 0]),
        ("movw r30, r26 $ ret", [1, 2, 0]),
        ("clr r1 $ clr r1 $ ret", [1, 2, 0]),
        ("movw r30, r24 $ push r17 $ push r16 $ pop r16 $ clr r1 $ pop r17 $ ret", [0, 0, 0]),
        ("push r16 $ pop r16 $ nop $ ret", [3, 4, 0]),
        // What is called after the pops has the frame's bytes too.
        ("push r16 $ pop r16 $ rjmp g $ .global g $ g: push r0 $ pop r0 $ ret", [8, 8, 1]),
        ("push r16 $ pop r16 $ rcall g $ ret $ g: ret", [9, 6, 2]),
        // So has what the function itself pushes or reserves after them.
        ("push r16 $ pop r16 $ push r0 $ pop r0 $ ret", [6, 6, 1]),
        ("push r16 $ push r17 $ pop r17 $ push r0 $ pop r0 $ nop $ pop r16 $ ret", [7, 8, 1]),
        ("push r16 $ pop r16 $ rcall .+0 $ pop r0 $ pop r0 $ ret", [9, 8, 2]),
        ("push r16 $ pop r16 $ push r0 $ rcall g $ pop r0 $ ret $ g: ret", [13, 10, 3]),
        ("push r16 $ pop r16 $ cpse r1, r1 $ sts 0x100, r0 $ push r0 $ pop r0 $ ret", [9, 12, 1]),
        (
            "push r16 $ pop r16 $ in r0, 0x3d $ mov r18, r0 $ dec r18 $ out 0x3d, r18 $ pop r0 $ ret",
            [8, 12, 1],
        ),
        (
            "push r16 $ pop r16 $ ldi r18, 3 $ 1: push r0 $ dec r18 $ brne 1b
            pop r0 $ pop r0 $ pop r0 $ ret",
            [23, 16, 3],
        ),
        // The deepest point is while the frame is still there.
        (
            "push r16 $ push r0 $ push r0 $ pop r0 $ pop r0 $ pop r16 $ push r0 $ pop r0 $ ret",
            [14, 14, 2],
        ),
        // The run jumps over `clr r1`.
        ("push r16 $ rjmp 1f $ clr r1 $ 1: pop r16 $ ret", [2, 4, 0]),
        // The second word of LDS reads as `pop r16`, in RAM that is enlarged to reach it.
        ("push r16 $ pop r16 $ lds r0, 0x910f $ ret", [4, 6, 0]),
    ] {
        let report = Program::of_assembly(&format!("f: {code}"), &[]).is_clean("f --ram 60k");
        assert_eq!(whole_and_body(&report)[1], body, "{code}");
    }
}

#[test]
fn the_stack_counts_callees_reserved_bytes_and_writes_below_sp() {
    let faulty = Program::of("faulty.S");
    assert_eq!(faulty.report("keeps_below_sp", 0)["stack_bytes"], 10);
    assert_eq!(faulty.report("writes_wildly", 1)["stack_bytes"], 0);
    let code = "f: push r16 $ rcall g $ pop r16 $ ret
        g: in r30, 0x3d $ in r31, 0x3e $ sbiw r30, 20 $ in r0, 0x3f $ cli $ out 0x3e, r31 $ out 0x3d, r30
        nop $ nop $ nop $ nop $ nop $ nop
        adiw r30, 20 $ out 0x3e, r31 $ out 0x3d, r30 $ out 0x3f, r0 $ ret";
    let report = Program::of_assembly(code, &[]).is_clean("f");
    assert_eq!([&report["stack_bytes"], &report["body"]["stack_bytes"]], [23, 22]);
}

#[test]
fn code_is_what_the_function_can_reach_or_did_run_each_byte_once() {
    let code = "
        .global f, twice, untaken, next, pointed, unrelated
        f: rcall twice $ rcall twice $ cpse r1, r1 $ rcall untaken
           ldi r30, pm_lo8(pointed) $ ldi r31, pm_hi8(pointed) $ icall $ ret
        twice: ret
        untaken: nop
        next: nop $ ret
        unrelated: nop $ nop $ nop $ nop $ ret
        pointed: nop $ nop $ ret";
    assert_eq!(Program::of_assembly(code, &[]).is_clean("f")["code_bytes"], 16 + 2 + 2 + 4 + 6);
}

#[test]
fn accesses_are_counted_by_buffer_and_over_time() {
    let code = "f: movw r26, r22 $ movw r30, r24 $ ld r0, X+ $ ld r0, X $ std Z+2, r0
        push r0 $ pop r0 $ lpm $ ret";
    let report = Program::of_assembly(code, &[]).is_clean("f out:3 rand:2");
    let accesses = report["call"]["accesses"].as_array().unwrap();
    let rows: Vec<_> =
        accesses.iter().map(|a| json!([a["name"], a["loads"], a["stores"]])).collect();
    let expected = json!([["out:3", 0, 1], ["rand:2", 2, 0], ["stack", 1, 1], ["flash", 1, 0]]);
    assert_eq!(Value::from(rows), expected);
    assert_eq!(accesses[0]["timeline"]["stores"], json!([[6, 2, 1]]));
    assert_eq!(accesses[1]["timeline"]["loads"], json!([[2, 0, 1], [4, 1, 1]]));
}

#[test]
fn the_stack_is_the_deepest_of_all_runs() {
    // The quick way takes a return address and three bytes, and the slow way none.
    let code = "f: cpi r24, 0x5a $ breq 1f $ ldi r24, 20 $ 2: dec r24 $ brne 2b $ ret
        1: rcall g $ ret
        .global g $ g: push r0 $ push r0 $ push r0 $ pop r0 $ pop r0 $ pop r0 $ ret";
    let program = Program::of_assembly(code, &[]);
    for options in ["-j 1", "-j 2 --engine jit"] {
        let report = program.is_clean(&format!("f u8:rand --runs 20k {options}"));
        assert_eq!(report["cycles"], 66);
        assert_eq!([&report["stack_bytes"], &report["body"]["stack_bytes"]], [5, 5]);
        assert_eq!(report["deepest_stack"][1]["function"], "g");
    }
}
