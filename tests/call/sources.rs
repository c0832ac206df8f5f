//! Source and object files as input.

use crate::support::{Scratch, finish};

const TWICE: &str = ".global twice\ntwice: lsl r24\n ret\n";

/// r24 after a call that must pass.
#[track_caller]
fn returned(scratch: &Scratch, words: &[&str]) -> String {
    let report = scratch.avrprof(&[&["call", "--format", "json"], words].concat()).expect(0).json();
    report["call"]["returned"].as_str().unwrap()[12..14].to_owned()
}

#[test]
fn each_kind_of_file_is_built_and_nothing_is_left_behind() {
    let scratch = Scratch::new();
    scratch.write("k.S", format!("#define lsl lsl\n{TWICE}"));
    scratch.write("sub dir/é.s", ".include \"twice.inc\"\n");
    scratch.write("sub dir/twice.inc", TWICE.to_uppercase().replace("TWICE", "twice"));
    scratch.write("@k.S", TWICE.replace('\n', "\r\n"));
    scratch.write("k.c", "char twice(char x) { return 2 * x; }\n");
    scratch.write("cxx.C", scratch.read("k.c"));
    scratch.tool("avr-gcc", &["-mmcu=atmega2560", "-c", "k.S", "-o", "k.o"]);
    scratch.tool("avr-ar", &["rcs", "k.a", "k.o"]);
    for file in ["k.S", "sub dir/é.s", "@k.S", "k.c", "cxx.C", "k.o", "k.a"] {
        assert_eq!(returned(&scratch, &[file, "twice", "u8:21"]), "2a", "{file}");
    }
    scratch.avrprof(&["call", "k.a", "twice"]).prints("ATmega2560");

    std::fs::create_dir(scratch.path("tmp")).unwrap();
    let mut command = scratch.avrprof_command();
    command.env("TMPDIR", scratch.path("tmp")).args(["call", "k.S", "twice", "--format", "json"]);
    let reports = [(); 2].map(|()| finish(&mut command, b"").expect(0));
    assert_eq!(reports[0].stdout, reports[1].stdout);
    assert_eq!(reports[0].json()["code_bytes"], 4);
    assert_eq!(scratch.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn flags_and_more_files_reach_the_compiler() {
    let scratch = Scratch::new();
    scratch.write("twice.S", TWICE);
    let source =
        "char twice(char);\nchar f(void) { return twice(X); }\nint main(void) { return f(); }\n";
    scratch.write("f.c", source);
    let options = ["--link", "twice.S", "--cflags", "-O2 '-DX=(1 + 2)' -lm"];
    assert_eq!(returned(&scratch, &[&["f.c", "f"], &options[..]].concat()), "06");
    scratch.avrprof(&[&["run", "f.c"], &options[..]].concat()).expect(6);
    let profile = [&["profile", "f.c", "-m", "ATmega328P"], &options[..]].concat();
    scratch.avrprof(&profile).expect(6).prints("ATmega328P").prints("twice");
}

#[test]
fn more_flash_lets_a_larger_kernel_link() {
    let scratch = Scratch::new();
    scratch.write("big.S", "f: .fill 70000, 2, 0\n ret\n");
    let report = scratch.avrprof(&["call", "big.S", "f", "--flash", "256k", "--format", "csv"]);
    report.expect(0).prints("70004");
}

#[test]
fn what_goes_wrong_in_a_build_is_named() {
    let scratch = Scratch::new();
    scratch.write("bad.S", "f: adc r40, r1\n");
    scratch.write("k.S", TWICE);
    scratch.avrprof(&["call", "bad.S", "f"]).refuses("could not build bad.S").says("bad.S:1");
    scratch.avrprof(&["profile", "k.S"]).refuses("`main`");
    scratch.write("empty.c", "");
    scratch.avrprof(&["call", "empty.c", "f"]).refuses("empty.c is empty");
    scratch.avrprof(&["call", "none.c", "f"]).refuses("none.c does not exist");
    scratch.avrprof(&["call", "k.S", "twise"]).refuses("did you mean `twice`");
    scratch.avrprof(&["call", "k.S", "twice", "--cflags", "'"]).refuses("quote");
    scratch.avrprof(&["call", "k.elf", "twice", "--link", "k.S"]).refuses("are for source");
    let mut command = scratch.avrprof_command();
    command.env("PATH", scratch.path("")).args(["call", "k.S", "twice"]);
    finish(&mut command, b"").refuses("needs avr-gcc").says("apt install gcc-avr");
}

#[test]
fn code_that_lacks_its_return_does_not_borrow_one() {
    let scratch = Scratch::new();
    scratch.write("open.S", ".global f\nf: inc r24\n");
    scratch
        .avrprof(&["call", "open.S", "f", "u8:1"])
        .expect(125)
        .prints("past_the_end_of_the_code");
    scratch.avrprof(&["prove", "open.S", "f", "u8:rand"]).expect(1).prints("does not return");
}

#[test]
fn data_that_the_start_up_code_does_not_copy_gets_a_warning() {
    let scratch = Scratch::new();
    let source = ".data\nseven: .byte 7\n.text\n.global f\nf: lds r24, seven\nret\n";
    for (start, value, warnings) in [("", 0, 1), (".global __do_copy_data\n", 7, 0)] {
        scratch.write("data.S", format!("{start}{source}"));
        let expected = format!("--expect=return={value}");
        let words = ["call", "data.S", "f", "--returns=u8", &expected, "--format=json"];
        let report = scratch.avrprof(&words).expect(0).stdout;
        assert_eq!(report.matches("uninitialized-data").count(), warnings);
    }
}

#[test]
fn code_that_runs_on_into_its_reference_gets_a_warning() {
    let scratch = Scratch::new();
    scratch.write("right.c", "char right(char a) { return a; }");
    for (end, warnings) in [("nop", 1), ("ret", 0), ("rjmp right", 0)] {
        scratch.write("open.S", format!(".global f\nf: {end}\n"));
        for command in ["call", "prove"] {
            let words = [command, "open.S", "f", "u8:rand", "--link=right.c", "--against=right"];
            let report = scratch.avrprof(&words).expect(0).stdout;
            assert_eq!(report.matches("runs on into").count(), warnings, "{report}");
        }
    }
}
