//! Files of vectors, sweeps, and what the gate and `compare` make of them.

use serde_json::json;

use super::Program;

/// Takes 6 cycles for each byte, and 13 besides, by the instruction set manual.
const SUM: &str = "
.global sum
sum:    movw r30, r22
        movw r26, r24
        clr r18
        rjmp 2f
1:      ld r0, Z+
        add r18, r0
2:      subi r20, 1
        brcc 1b
        st X, r18
        ret";
const CALL: &str = "sum out:1 'hex:{Msg}' 'u8:{len Msg}' --expect '0={MD}' --vectors v.rsp";

#[test]
fn a_response_file_is_read_as_nist_publishes_it() {
    let program = Program::of_assembly(SUM, &[]);
    let text = "\u{feff}#  CAVS 11.0\r\n\r\n[L = 1]\r\n[SHORT]\r\n\r\nLen = 0\r\nMsg = 00\r\nMD = 00\r\n\r\n\
                Len = 16\r\nMsg = 01FF\r\nMD = 00\r\n\r\n[LONG]\r\n\r\nMsg = 010203\r\n\r\nLen = 24\r\nMD = 06\r\n\r\n\
                Len = 24\r\nResult = F (1 - changed)\r\nMD = 07";
    program.scratch.write("v.rsp", text);
    let report = program.is_clean(CALL);
    assert_eq!([&report["call"]["runs"], &report["call"]["min_cycles"]], [4, 13]);
    assert_eq!(program.is_clean(&format!("{CALL} --record section=long"))["call"]["runs"], 2);
    assert_eq!(program.is_clean(&format!("{CALL} --record 2"))["call"]["arguments"][1], "hex:01ff");
    let reversed =
        program.is_clean("sum out:1 'hex:{rev msg}' 'u8:{Len / 8}' --vectors v.rsp --record 3");
    assert_eq!(reversed["call"]["arguments"], json!(["out:1", "hex:030201", "u8:3"]));
    program.shell(&format!("{CALL} --record 9")).refuses("none of the 4 records");
    program.shell(&format!("{CALL} --runs 2")).refuses("one run for each record");
}

#[test]
fn a_file_that_is_no_good_is_refused_with_its_place() {
    let program = Program::of_assembly(SUM, &[]);
    for (text, cause) in [
        ("", "no records"),
        ("Msg = 01\nwhat\n", "line 2"),
        ("{ \"tests\": [] }", "no Wycheproof file"),
        (
            "Count = 0\nMsg = 01\nMD = 01\n\nCount = 1\nMsg = 01\n",
            "record 2 (Count = 1, line 5): `{MD}`: there is no field",
        ),
        ("Msg = 0g\nMD = 01\n", "not a hex digit"),
        ("Msg = 01+file:v.rsp\nMD = 01\n", "neither hex nor a number"),
    ] {
        program.scratch.write("v.rsp", text);
        program.shell(CALL).refuses(cause);
    }
    program.shell("sum out:1 'rand:{n}' u8:1").refuses("need `--vectors` or `--sweep`");
    program.shell("sum out:1 rand:1 u8:1 --sweep n=1,2").refuses("every call would be the same");
    program.shell("sum out:1 'rand:{n}' u8:1 --sweep n=0..1e9").expect(2).says("at most 1024");
}

#[test]
fn a_sweep_gives_the_cycles_per_byte_and_the_fixed_cost() {
    let program = Program::of_assembly(SUM, &[]);
    let call = "sum out:1 'rand:{n}' 'u8:{n}' --sweep n=0,16..48:16";
    let report = program.is_clean(call);
    let points: Vec<_> = report["sweep"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["n"], it["cycles"]]))
        .collect();
    assert_eq!(points, [0, 16, 32, 48].map(|n| json!([n, 13 + 6 * n])));
    assert_eq!(
        report["sweep_fit"],
        json!({ "cycles_per_byte": 6.0, "fixed_cycles": 13.0, "largest_residual": 0.0 })
    );
    program.shell(call).expect(0).prints("6.0 cycles per byte and a fixed cost of 13 cycles");
    program
        .shell(&format!("{call} --format latex"))
        .expect(0)
        .prints("coordinates {(0,13) (16,109) (32,205) (48,301)}");
    // It fails once it reads more than it was given, and that is the call to show.
    let report = program.report("sum out:1 hex:0102 'u8:{n}' --expect 0=03 --sweep n=2,1,0", 1);
    assert_eq!(report["call"]["arguments"][2], "u8:1");
}

#[test]
fn a_file_of_vectors_is_one_case_of_the_gate() {
    let program = Program::of_assembly(SUM, &[]);
    let scratch = &program.scratch;
    std::fs::create_dir(scratch.path("ci")).unwrap();
    scratch.write("ci/v.rsp", "Msg = 01\nMD = 01\n\nMsg = 0102\nMD = 03\n");
    scratch.write(
        "ci/avrprof.toml",
        format!(
            "[defaults]\nfile = '../{}'\nfunction = 'sum'\nruns = 3\n\
             [[case]]\nname = 'kat'\nargs = ['out:1', 'hex:{{Msg}}', 'u8:{{len Msg}}']\nexpect = '0={{MD}}'\nvectors = 'v.rsp'\n\
             [[case]]\nname = 'sweep'\nargs = ['out:1', 'secret:{{n}}', 'u8:{{n}}']\nsweep = 'n=1,9'\ninterrupts = 'on'\n",
            program.elf
        ),
    );
    let gate =
        |more: &[&str]| scratch.avrprof(&[&["gate", "--config", "ci/avrprof.toml"], more].concat());
    gate(&["--update"]).expect(0);
    let baseline: serde_json::Value =
        serde_json::from_str(&scratch.read("ci/avrprof-baseline.json")).unwrap();
    assert_eq!(
        [&baseline["cases"]["kat"]["cycles"], &baseline["cases"]["sweep"]["cycles"]],
        [25, 67]
    );
    gate(&[]).expect(0);
    scratch.write("ci/v.rsp", "Msg = 01\nMD = 01\n\nMsg = 0102\nMD = 04\n");
    gate(&[]).expect(2).says("vectors was");
    gate(&["--update"]).expect(1).prints("record 2 (line 4)");
}

#[test]
fn saved_reports_are_compared_in_one_table_and_one_plot() {
    let program = Program::of_c(
        "void mul(uint8_t *r, const uint8_t *a, const uint8_t *b, uint8_t n) {
            memset(r, 0, 2 * n);
            for (uint8_t i = 0; i < n; i++) {
                uint16_t sum = 0;
                for (uint8_t j = 0; j < n; j++) r[i + j] = sum = (sum >> 8) + r[i + j] + (uint16_t)a[i] * b[j];
                r[i + n] = sum >> 8;
            }
        }",
    );
    let mut cycles = Vec::new();
    for n in [8, 20] {
        let report = program
            .report(&format!("mul out:{} rand:{n} rand:{n} u8:{n} --check mul --runs 9", 2 * n), 0);
        program.scratch.write(&format!("c{n}.json"), report.to_string());
        cycles.push(report["cycles"].clone());
    }
    let compare = |more: &[&str]| {
        program.scratch.avrprof(&[&["compare", "my_c=c20.json", "my_c=c8.json"], more].concat())
    };
    let both = compare(&["product-scanning", "--format", "json"]).expect(0).json();
    assert_eq!(
        (&both["methods"], &both["bits"]),
        (&json!(["my_c", "product-scanning"]), &json!([64, 160]))
    );
    assert_eq!(
        [&both["results"][0]["cycles"], &both["results"][1]["cycles"]],
        [&cycles[0], &cycles[1]]
    );
    assert_eq!(both["results"][0]["computes"], both["results"][2]["computes"]);
    let latex = compare(&["product-scanning", "--format", "latex"])
        .expect(0)
        .prints(r"\addlegendentry{my\_c}")
        .stdout;
    assert_eq!(
        [r"\begin{table}", r"\begin{figure}"].map(|float| latex.matches(float).count()),
        [1, 1]
    );
    compare(&["--format", "svg"]).expect(0).prints("Cycles of a whole call against operand size");
    compare(&["my_c=c8.json"]).refuses("both called `my_c`");

    let wrong = program.report("mul out:16 rand:8 rand:8 u8:7 --check mul", 1);
    program.scratch.write("wrong.json", wrong.to_string());
    compare(&["wrong.json"]).expect(1).prints("wrong did not pass its checks");
}

#[test]
fn the_stack_of_a_sweep_is_the_deepest_at_any_value() {
    let text = ".global f\nf: cpi r24, 1\nbrne 1f\npush r0\npop r0\n1: dec r24\nbrne 1b\nret";
    let report = Program::of_assembly(text, &[]).is_clean("f 'u8:{n}' --sweep n=1,9");
    assert_eq!([&report["stack_bytes"], &report["sweep"][1]["stack_bytes"]], [1, 0]);
}

#[test]
fn a_result_in_hex_that_starts_with_f_is_no_failure() {
    let program = Program::of_c("void copy(uint8_t *r, const uint8_t *a) { *r = *a; }");
    let words = "copy out:1 hex:{In} --expect 0={Result} --vectors copy.rsp";
    for (input, status) in [("f3", 0), ("00", 1)] {
        program.scratch.write("copy.rsp", format!("Count = 0\nIn = {input}\nResult = f3\n"));
        program.shell(words).expect(status);
    }
}

#[test]
fn a_sweep_keeps_the_warnings_of_its_faster_values() {
    let program = Program::of_c(
        "void f(uint8_t n) { if (n == 1) __asm__(\"break\"); while (n--) __asm__(\"nop\"); }",
    );
    program.shell("f u8:{n} --sweep n=1,50").expect(0).prints("BREAK does nothing here");
}
