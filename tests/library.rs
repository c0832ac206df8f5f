//! The `avrprof` library.

use avrprof::{ErrorKind, Firmware};

use crate::support::Scratch;

const SOURCE: &str = "\
#include <stdint.h>
uint8_t byte(uint8_t x) { return x + 1; }
uint32_t quad(uint32_t x) { return x << 4; }
void wrong_sum(uint8_t *r, const uint8_t *a, const uint8_t *b) { *r = *a ^ *b; }
int main(void) { return 3; }";

fn load(scratch: &Scratch) -> Firmware {
    Firmware::load(scratch.path(&scratch.build_text("small.c", SOURCE, &["-g"]))).unwrap()
}

#[test]
fn its_reports_are_the_command_lines() {
    let scratch = Scratch::new();
    let firmware = load(&scratch);
    let call = firmware.call("quad", ["u32:rand"]).seed(7).runs(3).run().unwrap();
    let command = ["call", "small.elf", "quad", "u32:rand", "--seed", "7", "--runs", "3"];
    assert_eq!(call.to_string(), scratch.avrprof(&command).expect(0).stdout);

    let profile = firmware.profile(10_000).unwrap();
    let command = ["profile", "small.elf", "--format", "json"];
    assert_eq!(profile.render("json").unwrap(), scratch.avrprof(&command).expect(3).stdout);
    assert!(call.passed() && !profile.passed());
    assert!(profile.render("pdf").unwrap_err().to_string().contains("choose from text, json"));
}

#[test]
fn a_report_has_the_figures_of_its_run() {
    let firmware = load(&Scratch::new());
    // SUBI and RET.
    let call = firmware.call("byte", ["u8:1"]).run().unwrap();
    assert_eq!((call.cycles, call.instructions, call.code_bytes, call.mix.other), (5, 2, 4, 2));
    assert_eq!(call.body.map(|body| (body.cycles, body.code_bytes)), Some((1, 2)));
    // Two LDIs and RET.
    let profile = firmware.profile(10_000).unwrap();
    assert_eq!(profile.function("main").map(|main| (main.calls, main.total_cycles)), Some((1, 6)));
    assert_eq!((profile.function("byte"), profile.body), (None, None));
}

#[test]
fn a_returned_value_is_read_from_the_registers_of_its_width() {
    let firmware = load(&Scratch::new());
    let call = |function, argument| firmware.call(function, [argument]).run().unwrap();
    assert_eq!(call("byte", "u8:41").returned(), Some([42]));
    assert_eq!(call("quad", "u32:0x1234567").returned().map(u32::from_le_bytes), Some(0x1234_5670));
}

#[test]
fn a_wrong_result_is_a_report_and_a_wrong_request_an_error() {
    let firmware = load(&Scratch::new());
    let call = || firmware.call("wrong_sum", ["out:1", "rand:1", "rand:1"]);
    assert!(!call().check("add").run().unwrap().passed());
    assert!(!call().max_cycles(2).run().unwrap().passed());

    let error = |result: Result<_, avrprof::Error>| result.unwrap_err().to_string();
    assert!(error(call().check("plus").run()).contains("check(\"plus\"): expected one of mul"));
    assert!(error(firmware.call("bite", ["u8:1"]).run()).contains("did you mean `byte`"));
    assert!(error(firmware.clone().mcu("z80").profile(1)).contains("z80"));
}

#[test]
fn an_option_may_be_given_by_name_and_an_oracle_as_a_closure() {
    let firmware = load(&Scratch::new());
    let call = || firmware.call("wrong_sum", ["out:1", "rand:1", "rand:1"]).option("runs", "50");
    let passes = |operation: fn(u8, u8) -> u8| {
        let oracle = move |inputs: &[&[u8]], sizes: &[usize]| {
            assert_eq!(sizes, [1]);
            Ok(vec![vec![operation(inputs[0][0], inputs[1][0])]])
        };
        call().oracle_fn(oracle).run().unwrap().passed()
    };
    assert!(passes(|a, b| a ^ b) && !passes(u8::wrapping_add));

    let refusal = |call: avrprof::Call| call.run().unwrap_err().to_string();
    assert_eq!(refusal(call().oracle_fn(|_, _| Err("no key".into()))), "the oracle failed: no key");
    assert_eq!(refusal(call().option("rums", "1")), "rums=\"1\": there is no such option here");
}

#[test]
fn cancelled_work_has_not_passed() {
    let (firmware, flag) = (load(&Scratch::new()), std::sync::Arc::new(true.into()));
    let call = firmware.call("quad", ["u32:rand"]).runs(10_000_000).cancelled_by(flag);
    assert!(!call.clone().run().unwrap().passed());
    assert_eq!(call.prove().unwrap().verdict(), avrprof::Verdict::Unknown);
}

#[test]
fn an_error_has_a_kind_and_names_methods() {
    let scratch = Scratch::new();
    let firmware = load(&scratch);
    scratch.write("broken.c", "int");
    let unpaired = firmware.call("byte", ["u8:1"]).scratch("x").run().unwrap_err();
    assert_eq!(unpaired.to_string(), "`scratch()` needs `against()`");
    for (error, kind) in [
        (unpaired, ErrorKind::Usage),
        (firmware.clone().engine("steam").profile(1).unwrap_err(), ErrorKind::Usage),
        (Firmware::load(scratch.path("gone.elf")).unwrap_err(), ErrorKind::Io),
        (Firmware::load(scratch.path("small.c")).unwrap_err(), ErrorKind::InvalidFile),
        (Firmware::source(scratch.path("broken.c")).load().unwrap_err(), ErrorKind::Build),
        (firmware.program().stop_at("nowhere").run().unwrap_err(), ErrorKind::Symbol),
        (firmware.clone().mcu("z80").profile(1).unwrap_err(), ErrorKind::Part),
    ] {
        assert_eq!(error.kind(), kind, "{error}");
    }
}

#[test]
fn it_has_the_options_of_the_input_and_of_a_run() {
    let scratch = Scratch::new();
    scratch.write("main.c", "void put(char); int main(void) { put(LETTER); for (;;) put('.'); }");
    scratch.write("put.c", "#include <avr/io.h>\nvoid put(char c) { UDR0 = c; }");
    let source = Firmware::source(scratch.path("main.c")).link(scratch.path("put.c"));
    let firmware = source.cflags("-DLETTER=65").mcu("atmega328p").ram(4096).load().unwrap();
    let program = || firmware.program().max_cycles(10_000).stop_on("..");
    let report = program().expect_output("A").run().unwrap();
    assert!(report.passed() && report.output() == b"A..", "{report}");
    assert!(!program().fail_at("put").run().unwrap().passed());
}

#[test]
fn a_cipher_is_checked_against_vectors_and_swept() -> Result<(), avrprof::Error> {
    let example = crate::support::project_path("firmware/examples/ascon");
    let firmware = Firmware::source(example.join("ascon.c")).load()?;
    let encrypt = |message: &str, bytes: &str, ad: [&str; 2], nonce: &str, key: &str| {
        let (out, length) = (format!("out:{{{bytes} + 16}}"), format!("u64:{{{bytes}}}"));
        firmware.call(
            "crypto_aead_encrypt",
            [&out, "out:8", message, &length, ad[0], ad[1], "null", nonce, key],
        )
    };
    let known = encrypt(
        "hex:{PT}",
        "len PT",
        ["hex:{AD}", "u64:{len AD}"],
        "hex:{Nonce}",
        "secret-hex:{Key}",
    );
    let report = known.vectors(example.join("kat.txt")).expect("0={CT}").run()?;
    assert!(report.passed(), "{report}");
    assert_eq!(report.return_value(), Some(0));

    let swept = encrypt("rand:{n}", "n", ["hex:", "u64:0"], "rand:16", "rand:16")
        .sweep("n=0..32:16")
        .run()?;
    let [(0, none), (16, one), (32, two)] = swept.sweep()[..] else { panic!("{swept}") };
    assert!(none < one && one - none == two - one);
    Ok(())
}

#[test]
fn a_waveform_does_not_replace_the_firmware() {
    let scratch = Scratch::new();
    let error = load(&scratch).program().vcd(scratch.path("small.elf")).run().unwrap_err();
    assert!(error.to_string().contains("is in use"), "{error}");
    Firmware::load(scratch.path("small.elf")).unwrap();
}

#[test]
fn a_bound_on_the_cycles_can_be_required() {
    let scratch = Scratch::new();
    scratch.write("wait.S", ".global wait\nwait: sbis 0x16, 0\nrjmp wait\nret\n");
    let firmware = Firmware::compile(scratch.path("wait.S"), &[]).unwrap();
    assert!(firmware.bound().function("wait").run().unwrap().passed());
    assert!(!firmware.bound().function("wait").cycles().run().unwrap().passed());
}
