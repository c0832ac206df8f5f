//! From an ELF file to a gate that fails, with no editing.

use super::Project;
use crate::support::Scratch;

#[test]
fn the_first_configuration_catches_a_nop() {
    let project = Project::new("# mine");
    project.avrprof(&["init", "gated.elf"]).refuses("avrprof.toml already exists");
    assert_eq!(project.read("avrprof.toml"), "# mine");

    project.avrprof(&["init", "gated.elf", "--force"]).expect(0).says("with 3 cases");
    project.gate(&["--update"]).expect(0);
    project.change(&["-DNOP"]).gate(&[]).expect(1).prints("3 failed").prints("load");
}

#[test]
fn every_commented_case_is_valid_once_uncommented() {
    let project = Project::new("");
    project.avrprof(&["init", "gated.elf", "--force"]).expect(0);
    let config = project.read("avrprof.toml");
    let keys = ["[[case]]", "name =", "function =", "args ="];
    let config = keys.iter().fold(config, |text, key| text.replace(&format!("# {key}"), key));
    project.configure(&config).gate(&["--update", "idle"]).expect(0).prints("1 new");
}

#[test]
fn an_endless_program_is_cut_short_and_found_from_another_folder() {
    let scratch = Scratch::new();
    let elf = scratch.build_text("endless.S", ".global main\nmain: sei\n1: rjmp 1b", &[]);
    scratch.write("ci/keep", "");
    scratch.avrprof(&["init", &elf, "-o", "ci/gate.toml"]).expect(0).says("did not end");
    assert!(scratch.read("ci/gate.toml").contains("file = \"../endless.elf\""));
    scratch.avrprof(&["gate", "--update", "--config", "ci/gate.toml"]).expect(0);
}

#[test]
fn the_first_configuration_catches_a_wrong_answer() {
    let scratch = Scratch::new();
    let source = r#"#include <avr/io.h>
        __attribute__((noinline)) void output(char *at) { while (*at) UDR0 = *at++; }
        int main(void) { output("sum \"" SUM "\"\n"); }"#;
    let build = |sum| scratch.build_text("sum.c", source, &[sum, "-std=gnu99"]);
    scratch.avrprof(&["init", &build("-DSUM=\"42\"")]).expect(0);
    scratch.avrprof(&["gate", "--update"]).expect(0);
    build("-DSUM=\"43\"");
    scratch.avrprof(&["gate"]).expect(1).prints("never printed").prints("1 failed");
}

#[test]
fn in_a_fixed_time_it_catches_more_work_and_a_slower_tick() {
    let scratch = Scratch::new();
    let source = "#include <avr/interrupt.h>
        #include <avr/sleep.h>
        volatile uint8_t work = WORK;
        EMPTY_INTERRUPT(TIMER0_COMP_vect);
        int main(void) {
            OCR0 = TOP; TCCR0 = _BV(WGM01) | 2; TIMSK = _BV(OCIE0); sei();
            for (;;) { sleep_mode(); for (uint8_t left = work; left; left--) __asm__(\"nop\"); }
        }";
    let build = |work, top| scratch.build_text("tick.c", source, &[work, top, "-std=gnu99"]);
    scratch.avrprof(&["init", &build("-DWORK=10", "-DTOP=100"), "--stop-after", "20ms"]).expect(0);
    scratch.avrprof(&["gate", "--update"]).expect(0);
    build("-DWORK=11", "-DTOP=100");
    scratch.avrprof(&["gate"]).expect(1).prints("awake_cycles grew");
    build("-DWORK=9", "-DTOP=100");
    scratch.avrprof(&["gate"]).expect(0).prints("awake_cycles shrank");
    build("-DWORK=10", "-DTOP=125");
    scratch.avrprof(&["gate"]).expect(1).prints("`min_calls` is");
}
