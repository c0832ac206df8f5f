//! The configuration as people type it.

use super::{BASELINE, CALL, PROGRAM, Project, WITHIN};
use crate::support::finish;

#[test]
fn format_1_is_still_read() {
    let project = Project::new(include_str!("../formats/config-1.toml"));
    project.tool("avr-objcopy", &["-O", "ihex", "gated.elf", "gated.hex"]);
    project.write("avrprof.h", include_str!("../../firmware/avrprof.h"));
    // A word of zeros is a NOP.
    let region = r#"AVRPROF_BEGIN("wait") $ .fill PASSES, 2, 0 $ AVRPROF_END("wait")"#;
    project.write(
        "marked.S",
        format!("#include \"avrprof.h\"\n.global main\nmain: {region}\njmp helper\n"),
    );
    project.write("helper.S", ".global helper\nhelper: ret\n");
    project.write("input.txt", "x");
    project.gate(&["--update"]).expect(0);
    let cases = &project.baseline()["cases"];
    // A body leaves out the RET, and one MOVW from an argument into a pointer.
    for (case, cycles) in [("direct", 24), ("modular", 29), ("within", 29), ("region", 2)] {
        assert_eq!(cases[case]["cycles"], cycles, "{case}");
    }
}

#[test]
fn it_reads_the_same_however_it_was_saved() {
    let config =
        format!("[limits]\ncycles = \"1 %\"\ncode_bytes = \"0.5%\"\n{CALL}max_cycles = 2_500\n");
    let project = Project::with_baseline(&config);
    let expected = project.gate(&["--format", "json"]).expect(0).json();
    assert_eq!(expected["cases"][0]["measures"][0]["ceiling"], 2500);

    let windows = format!("\u{feff}{}", config.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let quoted = config.replace("2_500", "'2_500'");
    for variant in [windows.into(), utf16, quoted.into(), config.replace("2_500", "2.5e3").into()] {
        project.write("avrprof.toml", variant);
        assert_eq!(project.gate(&["--format", "json"]).expect(0).json(), expected);
    }
}

#[test]
fn paths_start_at_the_configuration_from_any_working_folder() {
    let project = Project::with_baseline(CALL);
    project.write("déjà vu/out put/café.elf", std::fs::read(project.path("gated.elf")).unwrap());
    for file in ["\"out put/café.elf\"", r"'out put\café.elf'"] {
        project.write("déjà vu/my cases.toml", CALL.replace("\"gated.elf\"", file));
        project.gate(&["--update", "--config", "déjà vu/my cases.toml"]).expect(0);
        assert_eq!(project.read("déjà vu/my cases-baseline.json"), project.read(BASELINE));
    }
    let below = project.path("déjà vu/out put");
    for options in [&["gate"][..], &["gate", "--config", "../my cases.toml"]] {
        finish(project.avrprof_command().current_dir(&below).args(options), b"").expect(0);
    }
}

#[test]
fn a_doubtful_value_is_refused_with_its_line() {
    let project = Project::with_baseline(CALL);
    for value in [
        "0.5", "1.000", "-1", "'1,5%'", "'2,500'", "'1.000'", "'none'", "'%'", "true", "1%",
        "2,500",
    ] {
        project.configure(&format!("# limits\n[limits]\ncycles = {value}{CALL}"));
        project.gate(&[]).refuses("avrprof.toml, line 3: ");
    }
}

#[test]
fn a_key_that_would_be_ignored_is_refused() {
    let project = Project::with_baseline(CALL);
    for (config, message) in [
        (
            format!("{CALL}max_cylces = 1"),
            "line 8: unknown key `max_cylces`\n  help: did you mean `max_cycles`?",
        ),
        (
            format!("[limits]\nstack = 1{CALL}"),
            "line 2: unknown key `stack`\n  help: did you mean `stack_bytes`?",
        ),
        (CALL.replace("[[case]]", "[[cases]]"), "unknown key `cases`"),
        (CALL.replace("name = \"add2\"", ""), "missing key `name`"),
        (CALL.replace("\"add\"", "\"sum\""), "line 7: bad `check`: expected one of mul"),
        (CALL.replace("out:2", "output:2"), "case `add2`: bad argument `output:2`"),
        (CALL.repeat(2), "line 9, case `add2`: the case on line 2 has the same name"),
        (format!("{CALL}mode = 'within'"), "`args` is for a direct call"),
        (format!("{CALL}stop_after = 5"), "`stop_after` is for a program's run"),
        (format!("{PROGRAM}check = 'mul'"), "`check` is for a direct call"),
        (format!("{PROGRAM}min_calls = 1"), "`min_calls` needs a `function` or a `region`"),
        (format!("{PROGRAM}allow_warnings = ['rest']"), "expected one of reset, open-region"),
        (format!("{PROGRAM}stop_on = ''"), "line 5: bad `stop_on`"),
        (format!("{CALL}runs = 0"), "`runs` must be at least 1"),
        (format!("{CALL}fail_on = 'x'"), "`fail_on` is for a program's run"),
        (format!("[defaults]\nstop_onn = 'x'{CALL}"), "line 2: unknown key `stop_onn`"),
        (format!("[defaults]\nruns = 'many'{PROGRAM}"), "line 2: bad `runs`"),
        (format!("[defaults]\nname = 'x'{CALL}"), "`name` cannot have a default"),
        (format!("{PROGRAM}mode = 'within'"), "`mode` needs a `function`"),
    ] {
        project.configure(&config).gate(&[]).refuses(message);
    }
}

#[test]
fn a_case_can_be_a_source_file() {
    let project =
        Project::new("[[case]]\nname = 'f'\nfile = 'f.S'\nfunction = 'f'\ncflags = '-DNOPS=3'");
    project.write("f.S", ".global f\nf: .rept NOPS\n nop\n .endr\n ret\n");
    project.gate(&["--update"]).expect(0);
    assert_eq!(project.baseline()["cases"]["f"]["cycles"], 7);
}

#[test]
fn a_default_goes_to_each_case_that_can_use_it_and_lacks_it() {
    let defaults = "[defaults]\nfile = 'gated.elf'\nruns = 7\nstop_after = 999\nbody = true\n\
                    cflags = '-O2'\nlimits = { cycles = 1, code_bytes = 2 }\n";
    let cases =
        [CALL, &CALL.replace("\"add2\"\nfile", "\"own\"\nfile"), "runs = 9", WITHIN, PROGRAM];
    let project =
        Project::new(&format!("{defaults}{}", cases.concat().replace("file = \"gated.elf\"", "")));
    project.gate(&["--update"]).expect(0).prints("no case can use `cflags`");
    let baseline = project.baseline();
    let setup = |case: &str| {
        ["runs", "stop_after", "body"].map(|key| baseline["cases"][case]["setup"][key].as_str())
    };
    assert_eq!(setup("add2"), [Some("7"), None, Some("true")]);
    assert_eq!(setup("own"), [Some("9"), None, Some("true")]);
    assert_eq!(setup("inside"), [None, Some("999"), Some("true")]);
    assert_eq!(setup("program"), [None, Some("999"), None]);
    project.change(&["-DNOP"]).gate(&[]).expect(0).prints("4 grew within limits");
}

#[test]
fn every_option_of_a_run_or_a_call_is_a_key() {
    let project = Project::new("");
    let schema = project.avrprof(&["schema", "config"]).expect(0).json();
    let of_the_command = [
        "help", "format", "output", "top", "annotate", "bounds", "eeprom", "gdb", "trace",
        "timeline", "engine_",
    ];
    for command in ["profile", "call"] {
        let help = project.avrprof(&[command, "-h"]).expect(0).stdout;
        let rows = help.lines().filter(|row| row.trim_start().starts_with('-'));
        for option in rows.filter_map(|row| row.split(' ').find_map(|word| word.strip_prefix("--")))
        {
            let key = option.replace('-', "_");
            let is_key = schema["$defs"]["Case"]["properties"][&key].is_object();
            assert!(is_key || of_the_command.iter().any(|it| key.starts_with(it)), "{key}");
        }
    }
}

#[test]
fn no_report_replaces_a_file_that_a_call_reads() {
    let project = Project::new(&CALL.replace("\"secret:2\"]", "\"file:key.json\"]"));
    project.write("key.json", "{}");
    project.gate(&["--update", "-o", "key.json"]).refuses("key.json is in use");
}
