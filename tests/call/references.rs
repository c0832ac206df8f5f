//! `--against`: what is compared with a reference function.

use serde_json::json;

use super::{Program, check, findings, message, warnings};

#[test]
fn debugging_information_gives_the_return_type() {
    for flag in ["-gdwarf-2", "-gdwarf-4", "-gstabs"] {
        let program = Program::built_with("references.c", &[flag]);
        let report = program.report("reduce_wrong u16:rand --against reduce", 1);
        assert!(check(&report, "result")["summary"].as_str().unwrap().ends_with("u16"), "{flag}");
        program.repeat(&report).expect(1);
        let report = program.is_clean("tenth_right out:2 rand:2 --against tenth --runs 500");
        assert_eq!(warnings(&report), [""; 0], "{flag}");
    }
}

#[test]
fn a_guessed_return_type_is_a_warning() {
    let program = Program::of("numbers.c");
    let call = "average_by_bits u32:rand u32:rand --against average --runs 50";
    assert_eq!(warnings(&program.report(call, 0)), ["guessed-return-type"]);
    assert_eq!(warnings(&program.report(&format!("{call} --returns u32"), 0)), [""; 0]);
}

#[test]
fn static_data_is_compared_whichever_function_wrote_it() {
    let program = Program::of("references.c");
    let call =
        |function, reference| format!("{function} rand:8 --against {reference} --returns void");
    for (function, reference) in
        [("absorb_wrong", "absorb"), ("idle", "absorb"), ("absorb", "idle")]
    {
        let report = program.report(&call(function, reference), 1);
        let (one, zero) = ("0100000000000000", "0000000000000000");
        let mismatch = &report["call"]["failure"]["mismatches"][0];
        assert_eq!(mismatch["variable"], "state");
        let mut sides =
            [&mismatch["expected"], &mismatch["actual"]].map(|side| side.as_str().unwrap());
        sides.sort();
        assert_eq!((sides[0], sides[1].replace('0', "")), (zero, one.replace('0', "")));
        program.repeat(&report).expect(1);
    }
    let with_scratch = call("absorb_right", "absorb");
    program.call(&with_scratch).expect(1).prints("`last").prints("--scratch");
    program.is_clean(&format!("{with_scratch} --scratch last"));
    program.call(&format!("{with_scratch} --scratch lost")).refuses("no such variable");
}

#[test]
fn to_compare_nothing_is_an_error() {
    let program = Program::built_with("references.c", &["-g"]);
    for call in [
        "idle_too rand:8 --against idle",
        "idle_too inout:8 --against idle",
        "absorb_wrong rand:8 --against absorb --scratch state",
    ] {
        let report = program.report(call, 1);
        assert_eq!(findings(&report, "result")[0]["kind"], "nothing-compared", "{call}");
    }
}

#[test]
fn the_headline_describes_the_shrunk_case() {
    let program = Program::built_with("references.c", &["-g"]);
    let report = program.report("reduce_wrong u16:rand --against reduce --uniform", 1);
    let argument = report["call"]["failure"]["arguments"][0].as_str().unwrap();
    let right = argument.strip_prefix("u16:").unwrap().parse::<u16>().unwrap() % 3329;
    let headline =
        format!("the function returns {:#x}, and the reference {right:#x}", right & 0x7ff);
    assert_eq!(findings(&report, "result").iter().map(message).collect::<Vec<_>>(), [headline]);
}

#[test]
fn the_command_that_repeats_a_failure_keeps_its_files() {
    let program = Program::built_with("references.c", &["-g"]);
    program.scratch.write("block.bin", [0x55; 8]);
    let report = program.report("absorb_wrong secret-file:block.bin --against absorb", 1);
    assert_eq!(report["call"]["failure"]["arguments"], json!(["secret-file:block.bin"]));
    assert_eq!(program.repeat(&report).expect(1).json()["call"]["buffers"][0], "5555555555555555");
}
