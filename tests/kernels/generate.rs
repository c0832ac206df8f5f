//! `avrprof gen`

use crate::support::Scratch;

fn run(scratch: &Scratch, arguments: &str) -> crate::support::Outcome {
    scratch.avrprof(&["gen"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>())
}

/// What `avrprof call` reports of the multiplication `f` in kernel.S.
fn call(scratch: &Scratch, bytes: usize) -> serde_json::Value {
    let elf = scratch.build_text("main.c", "int main(void) { return 0; }", &["kernel.S"]);
    let (result, operand) = (format!("out:{}", 2 * bytes), format!("secret:{bytes}"));
    let options = ["--check", "mul", "--runs", "20", "--format", "json"];
    let arguments = ["call", &elf, "f", &result, &operand, &operand];
    scratch.avrprof(&[&arguments[..], &options].concat()).expect(0).json()
}

#[test]
fn the_header_gives_the_prototype_the_command_and_what_call_measures() {
    let scratch = Scratch::new();
    run(&scratch, "operand-caching --bits 160 --name f -o kernel.S").expect(0);
    let (text, report) = (scratch.read("kernel.S"), call(&scratch, 20));
    let body = &report["body"];
    for line in [
        "void f(uint8_t *r, const uint8_t *a, const uint8_t *b);".to_owned(),
        "`avrprof gen operand-caching --bits 160 --rows 10 --name f`".to_owned(),
        format!("cycles  {} ({} in the body)", report["cycles"], body["cycles"]),
        format!("size    {} bytes ({} in the body)", report["code_bytes"], body["code_bytes"]),
        "stack   18 bytes (0 in the body)".to_owned(),
    ] {
        assert!(text.contains(&line), "no `{line}` in {text:.1000}");
    }
}

#[test]
fn a_kernel_saves_only_the_registers_that_it_uses() {
    let text = run(&Scratch::new(), "operand-scanning --bits 64").expect(0).stdout;
    let pushes: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("    push  ")).collect();
    assert_eq!(pushes, ["r28", "r29"]);
}

#[test]
fn fastest_says_what_it_picked_and_trades_cycles_for_bytes() {
    let scratch = Scratch::new();
    let mut cycles = Vec::new();
    for (most, method) in [(100_000, "`karatsuba`"), (2000, "looped"), (1000, "")] {
        let arguments = format!("fastest --bits 256 --max-bytes {most} --name f -o kernel.S");
        run(&scratch, &arguments).expect(0).says("picked `").says(method);
        let report = call(&scratch, 32);
        assert!(report["code_bytes"].as_u64().unwrap() <= most);
        cycles.push(report["cycles"].as_u64().unwrap());
    }
    assert!(cycles.is_sorted_by(|faster, slower| faster < slower), "{cycles:?}");
}

#[test]
fn a_request_that_makes_no_sense_is_refused_and_writes_nothing() {
    let scratch = Scratch::new();
    scratch.write("kernel.S", "old");
    for (arguments, message) in [
        ("hybird --bits 160", "did you mean `hybrid`?"),
        ("fastes --bits 160", "did you mean `fastest`?"),
        ("hybrid", "needs --bits"),
        ("hybrid --bits 0", "a multiple of 8 from 8 to 2048"),
        ("hybrid --bits 161", "cannot do 161 bits"),
        ("hybrid --bits 2056", "cannot do 2056 bits"),
        ("hybrid --bits 160 --width 6", "is 2 to 5, not 6"),
        ("hybrid --bits 160 --rows 4", "takes no --rows"),
        ("hybrid --bits 160 --max-bytes 9000", "takes no --max-bytes"),
        ("hybrid --bits 160 --extension mac", "takes no --extension"),
        ("operand-caching --bits 160 --rows 11", "is 1 to 10, not 11"),
        ("operand-caching-looped --bits 160 --rows 10", "is 1 to 9, not 10"),
        ("rps --bits 160", "its caller passes the length"),
        ("rps --name f;nop", "cannot name a function"),
        ("rps --name 2f", "cannot name a function"),
        ("rps --name r16", "cannot name a function"),
        ("rps --name int", "cannot name a function"),
        ("rps --name __AVR__", "cannot name a function"),
        (&format!("rps --name {}", "f".repeat(129)), "the limit is 128"),
        ("rps --name=", "cannot name a function"),
        ("fastest", "needs --bits"),
        ("fastest --bits 160 --rows 3", "takes no --rows"),
        ("fastest --bits 160 --max-bytes 10", "the smallest takes"),
    ] {
        run(&scratch, &format!("{arguments} -o kernel.S")).refuses(message);
    }
    assert_eq!(scratch.read("kernel.S"), "old");
}
