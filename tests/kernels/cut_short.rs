//! Ctrl-C and a closed pipe, in `gen`, `papers` and `compare`.
#![cfg(target_os = "linux")]

use avrprof_papers::published;

use crate::support::{Job, Outcome, Scratch};

fn interrupt(scratch: &Scratch, arguments: &str) -> Outcome {
    Job::start(scratch, arguments).when_busy().ctrl_c()
}

#[test]
fn papers_has_every_cell_and_those_not_measured_are_pending() {
    let scratch = Scratch::new();
    let outcome = interrupt(&scratch, "papers --format json").says("interrupted");
    let report = outcome.json();
    assert_eq!(report["interrupted"], true);
    assert_eq!(report["failures"].as_array().unwrap().len(), 0);
    let cells = report["cells"].as_array().unwrap();
    assert_eq!(cells.len(), published::figures().len());
    for cell in cells.iter().filter(|cell| cell["role"] != "cited") {
        assert_eq!(cell["status"] == "pending", cell["measured"].is_null(), "{cell}");
    }
    assert!(cells.iter().any(|cell| cell["status"] == "pending"));
    assert!(cells.iter().any(|cell| cell["measured"].is_u64()));

    scratch.write("papers.json", outcome.stdout);
    for format in ["text", "markdown", "html", "svg", "latex"] {
        let rendered = scratch.avrprof(&["report", "papers.json", "--format", format]);
        rendered.expect(0).prints("(cut short)");
    }
}

#[test]
fn compare_gives_what_it_has_measured_and_draws_no_conclusion() {
    let (scratch, arguments) =
        (Scratch::new(), "compare modexp-window modexp-binary --bits 32..2048");
    let report = interrupt(&scratch, &format!("{arguments} --format json")).json();
    assert_eq!(report["interrupted"], true);
    assert!((1..128).contains(&report["results"].as_array().unwrap().len()), "{report}");
    let text = interrupt(&scratch, arguments).prints("(cut short)").prints("interrupted: ");
    assert!(!text.stdout.contains("keep their order"), "{text}");
}

#[test]
fn gen_leaves_the_old_file_and_no_other() {
    let scratch = Scratch::new();
    scratch.write("kernel.S", "old");
    for arguments in ["fastest --bits 2048 --max-bytes 4M", "modexp-binary --bits 2048"] {
        interrupt(&scratch, &format!("gen {arguments} -o kernel.S")).says("nothing was written");
        assert_eq!(scratch.read("kernel.S"), "old");
        assert_eq!(std::fs::read_dir(scratch.path(".")).unwrap().count(), 1);
    }
}

#[test]
fn a_closed_pipe_ends_each_quietly() {
    let scratch = Scratch::new();
    for arguments in ["gen rps", "papers mix", "compare rps --bits 64"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = scratch.avrprof_command();
        let output = command.args(arguments.split(' ')).stdout(writer).output().unwrap();
        assert_eq!(Outcome::new(&command, output).expect(0).stderr, "");
    }
}
