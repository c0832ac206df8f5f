//! What was written against avrprof 0.1.0, or saved by it, keeps working.
//!
//! That release made the files in `formats/0.1.0`, so they never change, and nor do these tests.

use serde_json::Value;

use crate::support::{Scratch, project_path};

/// A copy of the release's folder, with its program built.
fn folder() -> Scratch {
    let scratch = Scratch::new();
    scratch.tool("cp", &["-R", project_path("tests/formats/0.1.0/.").to_str().unwrap(), "."]);
    scratch.tool("avr-gcc", &["-mmcu=atmega128", "-nostdlib", "program.S", "-o", "program.elf"]);
    scratch
}

/// The lines of a file of the release's, less its comments, each as its words.
fn lines(scratch: &Scratch, file: &str) -> Vec<Vec<String>> {
    let text = scratch.read(file);
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split(' ').map(String::from).collect()).collect()
}

/// The lists to which a release may add. Their items are known by name.
const GROWING: [&str; 3] = [".measures", ".checks", ".not_checked"];

/// Asserts that `new` has all that `old` has. A release may add fields.
#[track_caller]
pub fn assert_holds(new: &Value, old: &Value, path: &str) {
    match (new, old) {
        (Value::Object(_), Value::Object(old)) => {
            old.iter()
                .for_each(|(key, old)| assert_holds(&new[key], old, &format!("{path}.{key}")));
        }
        (Value::Array(all), Value::Array(old)) if GROWING.iter().any(|it| path.ends_with(it)) => {
            let mut all = all.iter();
            for old in old {
                let same = all.find(|new| new["name"] == old["name"]).unwrap_or(&Value::Null);
                assert_holds(same, old, &format!("{path}[{}]", old["name"]));
            }
        }
        (Value::Array(all), Value::Array(old)) if all.len() == old.len() => {
            for (index, old) in old.iter().enumerate() {
                assert_holds(&new[index], old, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(new, old, "{path}"),
    }
}

/// Leaves out the sentences for people, which any release may reword.
fn without_prose(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, value| {
                !(["message", "summary"].contains(&&**key) && value.is_string())
            });
            fields.values_mut().for_each(without_prose);
        }
        Value::Array(items) => items.iter_mut().for_each(without_prose),
        _ => {}
    }
}

#[test]
fn its_commands_give_the_same_statuses_and_fields() {
    let scratch = folder();
    for line in lines(&scratch, "commands.txt") {
        let [status, saved, arguments @ ..] = &line[..] else { panic!("{line:?}") };
        let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
        let outcome = scratch.avrprof(&arguments).expect(status.parse().unwrap());
        if saved != "-" {
            let mut old = serde_json::from_str(&scratch.read(saved)).unwrap();
            without_prose(&mut old);
            assert_holds(&outcome.json(), &old, saved);
        }
    }
}

#[test]
fn its_saved_reports_open_whole() {
    let scratch = folder();
    for saved in ["profile.json", "call.json", "wrong.json", "leak.json", "gate.json", "diff.json"]
    {
        let again = scratch.avrprof(&["report", saved, "--format", "json"]).expect(0).json();
        assert_holds(&again, &serde_json::from_str(&scratch.read(saved)).unwrap(), saved);
        for format in ["text", "html", "markdown"] {
            scratch.avrprof(&["report", saved, "--format", format]).expect(0).prints("sum");
        }
    }
}

#[test]
fn its_baseline_survives_an_update_whole() {
    let scratch = folder();
    let baseline = || serde_json::from_str(&scratch.read("avrprof-baseline.json")).unwrap();
    let old = baseline();
    scratch.avrprof(&["gate", "--update"]).expect(0);
    assert_holds(&baseline(), &old, "the baseline");
}

#[test]
fn every_command_still_has_its_options() {
    let scratch = folder();
    for line in lines(&scratch, "options.txt") {
        let help = scratch.avrprof(&[&line[0], "--help"]).expect(0).stdout;
        let words: Vec<_> = help.split([' ', ',', '\n', '[', '=']).collect();
        for option in &line[1..] {
            assert!(words.contains(&option.as_str()), "`{}` has lost {option}", line[0]);
        }
    }
}

#[test]
fn its_c_header_and_its_kernels_prototypes_still_compile() {
    let scratch = folder();
    let include = format!("-I{}", project_path("firmware").display());
    let elf = scratch.build_text("user.c", "#include \"headers.c\"", &[&include]);
    assert_eq!(scratch.avrprof(&["run", &elf]).expect(3).stdout, "abc");
}

#[test]
fn its_library_keeps_its_signatures() -> Result<(), avrprof::Error> {
    use avrprof::{Body, Call, Firmware, Function, Mix, Report};
    fn shareable<T: Clone + std::fmt::Debug + Send + Sync + 'static>(value: T) -> T {
        value
    }

    let scratch = folder();
    let _: Firmware = Firmware::compile(scratch.path("program.S"), &["-nostdlib"])?;
    let firmware =
        Firmware::load(scratch.path("program.elf"))?.mcu("atmega128").frequency(8_000_000u64);
    let firmware = shareable(firmware);
    let call: Call<'_> = firmware.call("sum", ["out:2", "secret:2", "secret:2"]);
    let checked = call.clone().check("add").against("sum").skip_check("abi").allow_balanced();
    let report: Report = shareable(checked.runs(9u64).seed(1u64).max_cycles(999u64).run()?);
    let _: [u64; 3] = [report.cycles, report.sleep_cycles, report.instructions];
    let _: [u32; 2] = [report.stack_bytes, report.code_bytes];
    let Mix { load, store, mul, add, movw, stack, other, .. } = report.mix;
    assert_eq!([load, store, mul, add, movw, stack, other], [4u64, 2, 0, 2, 3, 0, 3]);
    let Body { cycles, stack_bytes, code_bytes, mix: _, .. } = report.body.clone().unwrap();
    let _: (u64, u32, u32) = (cycles, stack_bytes, code_bytes);
    let sum: Function = report.function("sum").unwrap();
    let _: [u64; 5] =
        [sum.calls, sum.self_cycles, sum.total_cycles, sum.min_cycles, sum.max_cycles];
    let _: (u32, u32, Mix) = (sum.stack_bytes, sum.code_bytes, sum.mix);
    let _: (Option<Vec<u8>>, Option<[u8; 2]>) = (report.buffer(0), report.returned());
    assert!(
        report.passed() && report == report.clone() && report.render("text")? == report.to_string()
    );
    assert!(firmware.profile(10_000u64)?.passed());
    let error: Box<dyn std::error::Error> = shareable(call.modulus("0").run().unwrap_err()).into();
    assert!(error.to_string().contains("modulus"));
    Ok(())
}
