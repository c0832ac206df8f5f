//! References outside the image: a function in another file, and a program.

use super::Program;

const CODE: &str = "
static uint8_t key;
void setkey(uint8_t k) { key = k; }
uint8_t swap(uint8_t *r, const uint8_t *a) { r[0] = a[1]; r[1] = a[0]; return a[0] ^ key; }
";
const SWAP: &str = r"while read a; do echo ${a#??}${a%??} ${a%??}; done";

#[test]
fn a_reference_may_lie_in_another_file() {
    let program = Program::of_c(CODE);
    let other = "unsigned char other[300], *key = other + 9;\nvoid setkey(char k) { *key = k; }\n\
                 unsigned char swap(char *r, const char *a) { r[1] = *a; *r = a[1]; other[0]++; return *a ^ *key; }";
    program.scratch.write("plain.c", other);
    program.scratch.write("wrong.c", other.replace("*r = a[1]", "*r = a[1] == 1 ? 0 : a[1]"));
    // The third byte is written by neither, and holds the same garbage for both.
    let call = "swap out:3 rand:2 --setup 'setkey u8:rand' --runs 500 --against";
    program.is_clean(&format!("{call} plain.c:swap"));
    let report = program.report(&format!("{call} wrong.c:swap"), 1);
    assert_eq!(report["call"]["failure"]["arguments"][1], "hex:0001");
    program.repeat(&report).expect(1);
    program.shell(&format!("{call} missing.elf:swap")).refuses("missing.elf");
}

#[test]
fn a_context_that_is_not_compared_leaves_nothing_to_pass() {
    let code = "void init(char *c) { *c = 1; }\nvoid update(char *c, const char *m) { *c += *m; }";
    let program = Program::of_c(code);
    program.scratch.write("wrong.c", code.replace("+=", "-="));
    let report = program
        .report("update out:1 rand:1 --setup 'init same:0' --against wrong.c:update --runs 9", 1);
    assert_eq!(super::findings(&report, "result")[0]["kind"], "nothing-compared");
}

#[test]
fn an_oracle_is_started_once_and_judges_every_run() {
    let program = Program::of_c(CODE);
    let report = program
        .is_clean(&format!("swap out:2 rand:2 --runs 300 --oracle 'echo >> starts; {SWAP}'"));
    assert_eq!(
        (&report["call"]["runs"], program.scratch.read("starts")),
        (&300.into(), "\n".into())
    );
    let report = program.report("swap out:2 rand:2 --oracle cat", 1);
    assert_eq!(report["call"]["failure"]["arguments"][1], "hex:0100");
    let wrong_value = SWAP.replace(" ${a%??};", " ${a#??};");
    program
        .shell(&format!("swap out:2 rand:2 --oracle '{wrong_value}'"))
        .expect(1)
        .prints("and the oracle");
}

#[test]
fn an_oracle_that_fails_is_an_error_and_no_verdict() {
    let program = Program::of_c(CODE);
    program.call("setkey u8:1 --oracle cat").refuses("no output for the oracle");
    for (oracle, cause) in [
        ("no-such-oracle", "not found"),
        ("read a; echo broken >&2", "ended without an answer to line 1; it said: broken"),
        ("read a; echo ${a#??}${a%??}", "ended without an answer to line 2"),
        ("exec sleep 30", "no answer to line 1 within 1 second"),
        ("yes hello", "answered `hello`"),
        ("yes 00", "expected 2 bytes, not 1"),
        ("yes 0000 00 00", "one output too many"),
    ] {
        program
            .shell(&format!("swap out:2 rand:2 --oracle-timeout 1 --oracle '{oracle}'"))
            .refuses(cause);
    }
}
