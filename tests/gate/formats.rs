//! The gate's report for CI services, and the schemas of its files.

use serde_json::json;

use super::{CALL, Project, WITHIN};
use crate::support::{Scratch, finish, project_path};

#[test]
fn each_service_gets_its_format() {
    let project =
        Project::with_baseline(&[CALL, WITHIN, "limits = { cycles = 1, code_bytes = 2 }"].concat());
    project.change(&["-DNOP"]);
    let report = |format| project.gate(&["--format", format]).expect(1).says("add2");

    report("markdown").prints("| `add2` | **FAILED** | 30 | **+1** |").prints("| `load` |");
    report("github")
        .prints("::error file=avrprof.toml,line=2,title=avrprof%3A add2::add2 failed the gate%0A")
        .prints("(+1, +3.45%25)")
        .prints("%0Aload: cycles +1, code bytes +2%0Ainstructions: other +1\n::notice ");
    report("junit")
        .prints(r#"tests="2""#)
        .prints(r#"failures="1""#)
        .prints("<failure message=\"cycles grew");
    let measures =
        json!({"cycles": {"value": 30}, "stack-bytes": {"value": 2}, "code-bytes": {"value": 32}});
    assert_eq!(report("bencher").json(), json!({"add2": measures, "inside": measures}));
    let benchmarks = report("benchmark-action").json();
    assert_eq!(benchmarks[0], json!({"name": "add2", "unit": "cycles", "value": 30}));
    assert_eq!(benchmarks[2], json!({"name": "add2 code_bytes", "unit": "bytes", "value": 32}));

    project.gate(&["-o", "junit.xml"]).expect(1).says("cycles grew");
    assert_eq!(project.read("junit.xml"), report("junit").stdout);
    project.gate(&["-o", "avrprof-baseline.json"]).refuses("would replace it");
    project.avrprof(&["report", "avrprof-baseline.json"]).refuses("is not a report");
}

#[test]
fn a_name_stays_text_in_every_format() {
    let name = r#"name = "<b>|\"a\",\n::error::\u001b[2J""#;
    let project = Project::with_baseline(&CALL.replace("name = \"add2\"", name));
    project.change(&["-DNOP"]);
    for format in ["text", "markdown", "html", "github", "junit"] {
        let outcome = project.gate(&["--format", format]).expect(1);
        let text = format!("\n{}\n{}", outcome.stdout, outcome.stderr);
        let is_markup = matches!(format, "html" | "junit");
        assert!(!text.contains('\x1b') && !text.contains("\n::error::"), "{outcome}");
        assert!(!(is_markup && outcome.stdout.contains("<b>|")), "{outcome}");
    }
}

#[test]
fn the_schemas_in_the_manual_are_current() {
    for kind in ["config", "baseline", "report"] {
        let path = format!("docs/schemas/{kind}.json");
        let stored = std::fs::read_to_string(project_path(&path)).unwrap();
        let current = Scratch::new().avrprof(&["schema", kind]).expect(0).stdout;
        assert!(stored == current, "run `avrprof schema {kind} > {path}`");
    }
}

#[test]
fn annotations_name_the_file_from_the_repositorys_root_and_put_the_worst_first() {
    let project = Project::new("");
    let case = |name: &str, keys: &str| format!("[[case]]\nname = '{name}'\n{keys}\n");
    let defaults = "[defaults]\nfile = '../gated.elf'\nargs = ['out:2', 'rand:2', 'rand:2']\n";
    let mild = (0..11).map(|index| case(&format!("mild {index}"), "")).collect::<String>();
    let wrong = case("wrong", "function = 'add2'\ncheck = 'add'");
    let large = case("large", "function = 'idle'");
    project.write(".git/HEAD", "");
    project.write("ci/avrprof.toml", [defaults, &mild, &large, &wrong].concat());
    let gate = |options: &[&str]| {
        finish(
            project.avrprof_command().current_dir(project.path("ci")).arg("gate").args(options),
            b"",
        )
    };
    gate(&["--update"]).expect(0);
    project.change(&["-DIDLE_NOP", "-DWRONG"]);
    let annotations = gate(&["--format", "github"]).expect(1).stdout;
    let lines: Vec<_> = annotations.lines().collect();
    assert!(lines.iter().all(|line| line.contains(" file=ci/avrprof.toml,")), "{annotations}");
    assert!(lines[0].contains("::wrong ") && lines[1].contains("::large "), "{annotations}");
}
