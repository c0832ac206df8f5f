//! `avrprof prove`, on code in other styles than that of the generators.

use serde_json::Value;

use crate::support::{Outcome, Scratch, project_path};

const FIELD: &str = "out:32 rand:32 rand:32 --check mul --modulus 2^255-19";

struct Program {
    scratch: Scratch,
    elf: String,
}

impl Program {
    fn of(source: &str, flags: &[&str]) -> Self {
        let scratch = Scratch::new();
        Self {
            elf: scratch.build(&format!("prove/{source}"), &[flags, &["-nostartfiles"]].concat()),
            scratch,
        }
    }

    fn of_text(name: &str, text: &str) -> Self {
        let (scratch, include) = (Scratch::new(), project_path("firmware"));
        let is_c = name.ends_with(".c");
        let start = if is_c {
            "#include <stdint.h>\n#include \"avrprof.h\"\nint main(void) {}"
        } else {
            ".global f"
        };
        let flags = [
            "-gdwarf-2",
            "-I",
            include.to_str().unwrap(),
            if is_c { "-Os" } else { "-nostartfiles" },
        ];
        Self { elf: scratch.build_text(name, &format!("{start}\n{text}"), &flags), scratch }
    }

    fn run(&self, command: &str, words: &str) -> Outcome {
        let words = shlex::split(words).unwrap();
        self.scratch.avrprof(&Vec::from_iter(
            [command, &self.elf].into_iter().chain(words.iter().map(String::as_str)),
        ))
    }

    #[track_caller]
    fn prove(&self, words: &str, status: i32) -> Value {
        let patience = if words.contains("--timeout") { "" } else { "--timeout 10min" };
        self.run("prove", &format!("{words} {patience} --format json")).expect(status).json()
    }

    /// Asserts that `name` is refuted, and that `call` fails on the counterexample. `options` follow
    /// the function's `arguments`.
    #[track_caller]
    fn refutes(&self, function: &str, arguments: &str, options: &str, name: &str) -> Value {
        let proof = self.prove(&format!("{function} {arguments} {options}"), 1);
        assert_eq!(
            (&proof["verdict"], &property(&proof, name)["verdict"]),
            (&"refuted".into(), &"refuted".into())
        );
        let found =
            proof["counterexample"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
        self.run("call", &format!("{function} {} {options}", Vec::from_iter(found).join(" ")))
            .expect(1);
        property(&proof, name).clone()
    }

    fn address(&self, label: &str) -> u32 {
        self.scratch.address_of(&self.elf, label)
    }
}

#[track_caller]
fn property<'a>(proof: &'a Value, name: &str) -> &'a Value {
    proof["properties"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == name)
        .expect("it was asked for")
}

#[track_caller]
fn says(property: &Value, text: &str) {
    assert!(property["message"].as_str().unwrap().contains(text), "{property:#}");
}

#[test]
fn compiled_c_is_proved_by_algebra() {
    let calls = [
        (
            "mul_rows mul_columns mul_16 mul_32 mul_comparing mul_karatsuba",
            "out:32 rand:16 rand:16 --check mul",
        ),
        ("sqr_doubling", "out:32 rand:16 --check sqr"),
        ("add_comparing", "out:16 rand:16 rand:16 --check add"),
        ("mod_add_choosing mod_add_branching", "out:16 rand:16 rand:16 rand:16 --check mod-add"),
        ("mod_sub_branching", "inout:16 same:0 rand:16 rand:16 --check mod-sub"),
        ("mont", "out:16 rand:16 rand:16 rand:16 n0:u8 --check mont"),
        ("field_mul", &format!("{FIELD} --partly-reduced --operands-below 2^256")),
        ("field_mul_reduced", FIELD),
    ];
    for level in ["-Os", "-O2"] {
        let program = Program::of("numbers.c", &[level]);
        for (functions, arguments) in calls {
            for function in functions.split(' ') {
                says(
                    property(&program.prove(&format!("{function} {arguments}"), 0), "result"),
                    "by algebra",
                );
            }
        }
    }
}

#[test]
fn karatsuba_of_256_bits_is_proved_however_it_merges_its_carries() {
    for style in 0..4 {
        let program = Program::of("karatsuba.S", &[&format!("-DSTYLE={style}"), "-DBYTES=32"]);
        let operand = if style == 2 { "rand:32" } else { "secret:32" };
        program.prove(&format!("karatsuba out:64 {operand} {operand} --check mul"), 0);
    }
}

#[test]
fn a_dropped_carry_is_refuted_with_its_instruction() {
    let program = Program::of("numbers.c", &[]);
    let (arguments, options) = FIELD.split_at(FIELD.find("--").unwrap());
    let result = program.refutes(
        "field_mul_dropping",
        arguments,
        &format!("{options} --partly-reduced"),
        "result",
    );
    says(&result, "makes a carry that is lost");
    assert!(result["place"]["function"].as_str().unwrap().starts_with("add_small"), "{result}");
    says(
        &program.refutes("field_mul", arguments, options, "result"),
        "congruent to the right result but not reduced",
    );
}

/// The carry has to run through eight bytes of 0xff inside one of the three half-size products.
#[test]
fn the_search_finds_a_mutant_that_random_runs_miss() {
    let source = std::fs::read_to_string(project_path("firmware/asm/karatsuba_256.S")).unwrap();
    let (first, before, right) =
        ("    adc   r24, r18\n", "    adc   r26, r18\n", "    adc   r0, r18\n");
    assert_eq!(source.matches(&[first, before, right].concat()).count(), 1);
    for wrong in ["add r0, r18", "nop"] {
        let text = source
            .replace(&[first, before, right].concat(), &format!("{first}lost:{before}{wrong}\n"));
        let (program, arguments) = (Program::of_text("mutant.S", &text), "out:64 rand:32 rand:32");
        program.run("call", &format!("karatsuba_256 {arguments} --check mul")).expect(0);
        let result = program.refutes("karatsuba_256", arguments, "--check mul", "result");
        assert_eq!(result["address"], program.address("lost"), "{result}");
    }
}

#[test]
fn a_fault_on_one_input_in_four_billion_is_found() {
    let program = Program::of_text(
        "rare.c",
        "void overrun(uint8_t *out, const uint32_t *a) { out[0] = 1; if (*a == 0x12345678) out[4] = 1; }
         void leak(volatile uint8_t *out, const uint32_t *a, uint8_t key) {
             if (*a == 0x12345678 && key) *out = 1;
         }
         void clobber(const uint32_t *a) { if (*a == 0x12345678) asm(\"inc r7\"); }",
    );
    program.run("call", "overrun out:4 rand:4 --runs 10000").expect(0);
    says(&program.refutes("overrun", "out:4 rand:4", "", "memory"), "past the end of argument 0");
    says(
        &program.refutes("leak", "out:1 rand:4 secret-u8:rand", "", "constant-time"),
        "on a secret",
    );
    says(&program.refutes("clobber", "rand:4", "", "abi"), "r7 is not restored");
}

#[test]
fn garbage_at_entry_stands_for_every_value() {
    let add = |first| {
        format!(
            "f: movw r30, r24\nmovw r26, r22\nld r18, X\nmovw r26, r20\nld r19, X\n{first} r18, r19\nst Z, r18\nret"
        )
    };
    Program::of_text("right.S", &add("add")).prove("f out:1 rand:1 rand:1 --check add", 0);
    Program::of_text("wrong.S", &add("adc")).refutes(
        "f",
        "out:1 rand:1 rand:1",
        "--check add",
        "result",
    );
    // This is right unless r2 and r3 hold one pair of values, which no run tries.
    let picky = format!(
        "f: ldi r19, 0x5a\ncp r2, r19\ncpc r3, r19\ncpc r4, r19\nbrne 1f\nret\n{}",
        add("add").replace("f:", "1:")
    );
    assert_ne!(
        Program::of_text("picky.S", &picky)
            .run("prove", "f out:1 rand:1 rand:1 --check add")
            .status,
        Some(0)
    );
    let restored =
        Program::of_text("restored.S", "f: adiw r28, 9\nswap r2\nsbiw r28, 9\nswap r2\nret");
    restored.prove("f", 0);
}

#[test]
fn secret_branches_are_accepted_only_as_call_accepts_them() {
    let program = Program::of_text(
        "branches.S",
        "f: sbrc r24, 0\nldi r25, 1\nret\n.global g\ng: sbrc r24, 0\nmul r24, r1\nret",
    );
    for secret in ["secret-u8:rand", "secret-u8:2"] {
        program.refutes("f", secret, "", "constant-time");
        says(
            property(&program.prove(&format!("f {secret} --allow-balanced"), 0), "constant-time"),
            "always takes 6 cycles",
        );
        program.refutes("g", secret, "--allow-balanced", "constant-time");
        program.prove(&format!("g {secret} --allow-branch g"), 0);
    }
    let public = program.prove("g u8:rand", 0);
    assert_eq!(public["not_checked"][1]["reason"], "no argument is secret");
}

#[test]
fn tables_setups_and_markers_are_followed() {
    let program = Program::of_text(
        "tables.c",
        "uint8_t box[256] = {1, 2, 3}, key;
         void set_key(const uint8_t *k) { key = *k; }
         uint8_t look_up(uint8_t x) { return box[x ^ key]; }
         uint8_t steered(uint8_t x) { while (key & x) x <<= 1; return x; }
         void count(uint8_t *counts, uint8_t x) { counts[x & 7]++; }
         void declared(volatile uint8_t *out) {
             uint8_t x = 3;
             AVRPROF_SECRET(&x, 1);
             if (x & 1) *out = 1;
         }
         void published(volatile uint8_t *out, uint8_t x) {
             AVRPROF_PUBLIC(&x, 1);
             if (x & 1) *out = 1;
         }",
    );
    program.prove("look_up u8:rand --setup 'set_key secret:1'", 0);
    let steered = program.prove("steered u8:1 --setup 'set_key secret:1'", 1);
    assert_eq!(property(&steered, "constant-time")["verdict"], "refuted");
    program.prove("count inout:8 secret-u8:rand", 0);
    program.refutes("count", "inout:7 u8:rand", "", "memory");
    program.refutes("declared", "out:1", "", "constant-time");
    program.prove("published out:1 secret-u8:rand", 0);
}

#[test]
fn a_whole_exponentiation_is_proved_constant_time_and_within_its_memory() {
    let scratch = Scratch::new();
    let prove = |name: &str, more: &[&str]| {
        let file = project_path(&format!("firmware/asm/{name}.S"));
        let words = [
            "prove",
            file.to_str().unwrap(),
            name,
            "out:16",
            "secret:16",
            "secret:16",
            "secret:16",
            "u8:4",
        ];
        scratch.avrprof(&[&words, more, &["--timeout", "10min", "--format", "json"]].concat())
    };
    let proof = prove("modexp_window", &[]).expect(0).json();
    says(property(&proof, "constant-time"), "no branch depends on a secret");
    let proof = prove("modexp_window", &["--check", "modexp", "--runs", "2"]).expect(3).json();
    assert_eq!(
        [&property(&proof, "result")["verdict"], &property(&proof, "memory")["verdict"]],
        ["unknown", "proved"]
    );
}

#[test]
fn what_cannot_be_decided_is_unknown_and_says_where() {
    let program = Program::of_text(
        "port.S",
        "f: nop\nstuck: in r24, 0x16\nret\n.global spin\nspin: adiw r26, 1\nrjmp spin",
    );
    let proof = program.prove("f", 3);
    assert_eq!((&proof["verdict"], &proof["counterexample"]), (&"unknown".into(), &Value::Null));
    assert_eq!(property(&proof, "memory")["address"], program.address("stuck"));
    says(property(&proof, "memory"), "may read a peripheral");
    says(property(&program.prove("spin --timeout 200ms", 3), "abi"), "the time ran out");
    says(property(&program.prove("spin --max-cycles 1000", 3), "abi"), "--max-cycles");
    says(
        property(&Program::of_text("empty.S", "f: ret").prove("f secret:1 --wiped", 3), "wiped"),
        "no method",
    );

    let numbers = Program::of("numbers.c", &[]);
    numbers.prove("sub_signed out:16 rand:16 rand:16 --check sub --timeout 1s", 3);
    program.run("prove", "f --timeout soon").refuses("such as 500ms");
    program.run("prove", "f --skip-check abi,memory").refuses("nothing to prove");
    program.run("prove", "f out:1 --save 0=x").refuses("`--save`");
}

#[test]
fn a_sweep_is_proved_at_each_length_and_the_report_can_be_read_again() {
    let (scratch, file) = (Scratch::new(), project_path("firmware/asm/rps.S"));
    let arguments =
        "rps out:{8*w} secret:{4*w} secret:{4*w} u8:{w} --check mul --sweep w=1,2,3 -o proof.json";
    scratch
        .avrprof(&Vec::from_iter(
            ["prove", file.to_str().unwrap()].into_iter().chain(arguments.split(' ')),
        ))
        .expect(0);
    scratch
        .avrprof(&["report", "proof.json"])
        .expect(0)
        .prints("rps: proved")
        .prints("all 3 calls")
        .prints("12 bytes at 0x");
    scratch.avrprof(&["report", "proof.json", "--format", "html"]).expect(0).prints("<html");
}

#[test]
fn the_gate_and_the_library_prove_too() {
    let text = "void f(uint32_t *r, const uint32_t *a, const uint32_t *b) { *r = *a + *b + (*a == WRONG); }";
    let right = Program::of_text("sum.c", &text.replace("(*a == WRONG)", "0"));
    let wrong = Program::of_text("sum.c", &text.replace("WRONG", "0x31415926"));
    let case = "[[case]]\nname = \"sum\"\nfile = \"sum.elf\"\nfunction = \"f\"\ncheck = \"add\"\nargs = [\"out:4\", \"rand:4\", \"rand:4\"]\n";
    for (program, status, verdict) in
        [(right, 0, avrprof::Verdict::Proved), (wrong, 1, avrprof::Verdict::Refuted)]
    {
        program.scratch.write("avrprof.toml", case);
        program.scratch.avrprof(&["gate", "--update"]).expect(0);
        program.scratch.write("avrprof.toml", format!("{case}prove = true\ntimeout = \"10min\"\n"));
        let gate = program.scratch.avrprof(&["gate"]).expect(status);
        assert_eq!(gate.stdout.contains("hex:26594131"), status == 1, "{gate}");
        program.scratch.write("avrprof.toml", format!("{case}timeout = 5\n"));
        program.scratch.avrprof(&["gate"]).refuses("needs `prove`");

        let firmware = avrprof::Firmware::load(program.scratch.path("sum.elf")).unwrap();
        let proof = firmware
            .call("f", ["out:4", "rand:4", "rand:4"])
            .check("add")
            .timeout("10min")
            .prove()
            .unwrap();
        assert_eq!(
            (proof.verdict(), proof.property("abi")),
            (verdict, Some(avrprof::Verdict::Proved)),
            "{proof}"
        );
        assert_eq!(proof.counterexample().is_some(), status == 1);
    }
}

#[test]
fn a_proof_says_what_it_leaves_out() {
    let program = Program::of_text(
        "sum.c",
        "uint8_t ignore(const uint8_t *key) { return !key; }
         void add(uint8_t *r, const uint8_t *a, const uint8_t *b) { *r = *a + *b; }",
    );
    let outcome = program.run("prove", "ignore secret:16").expect(0);
    outcome.prints("proved, but its result is not checked").prints("was never read");
    let outcome = program.run("prove", "add out:1 secret-hex:07 secret:1 --check add").expect(0);
    outcome.prints("only for the given value of argument 1");
    let proof = program.prove("add out:1 secret:1 secret:1 --check add", 0);
    assert_eq!(proof["warnings"], serde_json::json!([]));
}
