//! What is secret and what is public: markers, parts of buffers, setups, waivers, and wiping.

use super::{Program, check, findings, message};

const CODE: &str = r#"
#define CALLED __attribute__((noinline, noclone))
volatile uint8_t sink;
CALLED void spin(uint8_t n) { while (n--) sink = n; }
CALLED void on_byte(const uint8_t *bytes, uint8_t at) { spin(bytes[at]); }
CALLED void published(const uint8_t *s) { uint8_t low = *s & 7; AVRPROF_PUBLIC(&low, 1); spin(low); }
CALLED void published_other(const uint8_t *s) { uint8_t low = *s & 7; AVRPROF_PUBLIC(&low, 1); spin(low); if (s[1]) spin(9); }
static inline __attribute__((always_inline)) void maybe(uint8_t n) { if (n) sink = n; }
CALLED void inlines(const uint8_t *s) { maybe(*s); }
CALLED void two_leaks(const uint8_t *s) { spin(s[0]); if (s[1] & 1) sink = 1; }

static uint8_t key[2];
CALLED void setkey(const uint8_t *bytes, uint8_t more) { key[0] = *bytes; key[1] = more; }
CALLED void use_key(uint8_t at) { spin(key[at]); }
CALLED uint8_t get_key(uint8_t at) { return key[at]; }
CALLED void init(uint8_t *context, const uint8_t *bytes) { context[0] = 3; context[1] = *bytes; }
CALLED void crash(void) { ((void (*)(void))0x7000)(); }
"#;

#[test]
fn only_the_secret_parts_of_a_buffer_are_secret() {
    let program = Program::of_c(CODE);
    for (at, status) in [(0, 0), (1, 1), (2, 1), (3, 0)] {
        let report =
            program.report(&format!("on_byte hex:05+secret:2+rand:1 u8:{at} --runs 40"), status);
        assert!(report["call"]["buffers"][0].as_str().unwrap().starts_with("05"));
    }
}

#[test]
fn what_is_declared_public_may_steer_and_nothing_else_may() {
    let program = Program::of_c(CODE);
    let report = program.is_clean("published secret:1 --runs 200");
    assert_ne!(report["call"]["min_cycles"], report["call"]["max_cycles"]);
    let report = program.report("published_other secret:2 --runs 200", 1);
    let places =
        findings(&report, "constant-time").iter().filter_map(|it| it["place"]["function"].as_str());
    assert_eq!(places.collect::<Vec<_>>(), ["published_other"]);
}

#[test]
fn a_function_may_declare_its_own_secrets_in_c_and_in_assembly() {
    let program = Program::of_c(&format!(
        "{CODE} void draws(uint8_t *r) {{ AVRPROF_SECRET(r + 1, 1); spin(r[r[0]]); }}"
    ));
    program.is_clean("draws hex:0003 --runs 9");
    let report = program.report("draws hex:0103 --runs 9", 1);
    assert!(message(&findings(&report, "constant-time")[0]).contains("AVRPROF_SECRET"));
    let unjudged = program.report("spin u8:1 --runs 9", 0);
    assert_eq!(unjudged["call"]["not_checked"][1]["reason"], "no run had a secret");

    let include = crate::support::project_path("firmware");
    let text = "#include \"avrprof.h\"\n.global f\nf: movw r30, r24\nAVRPROF_SECRET(r30, r22)\nAVRPROF_PUBLIC(r30, r20)\n\
                ldd r0, Z+1\nsbrc r0, 0\nlds r0, 0x100\nret";
    let program = Program::of_assembly(text, &["-I", include.to_str().unwrap()]);
    assert_eq!(program.is_clean("f hex:0000 u16:2 u16:2 --runs 3")["cycles"], 1 + 2 + 3 + 4);
    program.report("f hex:0000 u16:2 u16:1 --runs 3", 1);
}

#[test]
fn a_setup_is_not_counted_and_its_secrets_stay_secret() {
    let program = Program::of_c(CODE);
    let plain = program.is_clean("get_key u8:1");
    let set_up =
        program.is_clean("get_key u8:1 --setup 'setkey hex:07 u8:9' --expect return=9 --runs 5");
    assert_eq!(
        [&set_up["cycles"], &set_up["instructions"]],
        [&plain["cycles"], &plain["instructions"]]
    );
    for (setup, at, status) in [
        ("secret:1 u8:3", 0, 1),
        ("secret:1 u8:3", 1, 0),
        ("rand:1 secret-u8:4", 1, 1),
        ("rand:1 secret-u8:4", 0, 0),
    ] {
        program.report(&format!("use_key u8:{at} --setup 'setkey {setup}' --runs 40"), status);
    }
    program.is_clean("on_byte out:2 u8:0 --setup 'init same:0 secret:1' --runs 40");
    let report = program.report("on_byte out:2 u8:1 --setup 'init same:0 secret:1' --runs 40", 1);
    assert!(
        findings(&report, "constant-time")
            .iter()
            .any(|it| message(it).contains("of the setup `init`"))
    );

    let wrong = program.report("get_key u8:0 --setup 'setkey rand:1 u8:0' --expect return=0", 1);
    assert!(wrong["call"]["failure"]["command"].as_str().unwrap().contains("'setkey hex:01 u8:0'"));
    program.repeat(&wrong).expect(1);
    program
        .shell("get_key u8:0 --setup crash")
        .expect(125)
        .prints("the setup `crash` did not return");
    assert_eq!(program.report("get_key u8:0 --setup crash", 125)["checks"], serde_json::json!([]));
    program.shell("get_key u8:0 --setup setkeys").refuses("`--setup`");
}

#[test]
fn a_waiver_covers_one_function_and_the_time_that_it_causes() {
    let program = Program::of_c(CODE);
    let report = program.report("on_byte secret:1 u8:0 --allow-branch spin --runs 50", 0);
    assert_eq!(findings(&report, "constant-time")[0]["severity"], "note");
    program.report("two_leaks secret:2 --allow-branch spin --runs 50", 1);
    program.report("two_leaks secret:2 --allow-branch spin --allow-branch two_leaks --runs 50", 0);
    program.report("inlines secret:1 --runs 50", 1);
    program.report("inlines secret:1 --allow-branch maybe --runs 50", 0);
    program.call("inlines secret:1 --allow-branch spinn").refuses("spinn");
}

#[test]
fn wiped_finds_secrets_in_registers_and_on_the_dead_stack() {
    let text = "
.global clean, register, stack, result
clean:    push r24
          pop r0
          push r1
          pop r0
          clr r24
          ret
register: mov r19, r24
          ldi r24, 0
register_at: ret
stack:
stack_at: push r24
          pop r24
          clr r24
          ret
result:   ret";
    let program = Program::of_assembly(text, &[]);
    let report = program.is_clean("clean secret-u8:rand --wiped --runs 9");
    assert_eq!(check(&report, "wiped")["passed"], true);
    program.finds("register secret-u8:rand --wiped --runs 9", "wiped", "error", "left in r19");
    program.finds("stack secret-u8:rand --wiped --runs 9", "wiped", "error", "1 byte of a secret");
    program.report("result secret-u8:rand --wiped --runs 9", 1);
    program.is_clean("result secret-u8:rand --wiped --returns u8 --runs 9");
    program
        .call("result u8:1 --wiped")
        .expect(0)
        .prints("wiped          not checked: no argument is secret");
}
