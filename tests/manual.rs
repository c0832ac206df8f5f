//! The README and the tutorial do what they show, and the help covers every command.

use std::fs;

use crate::support::{Scratch, finish, project_path};

/// The commands of a page that are run. The others install things, or are these tests.
const PROGRAMS: [&str; 10] = [
    "avrprof",
    "avr-gcc",
    "sed",
    "make",
    "cp",
    "mkdir",
    "genhtml",
    "cmake",
    "ctest",
    "arduino-builder",
];

/// Builds a program that stands for the reader's, given `-o`.
const PROGRAM: &str =
    "avr-gcc -mmcu=atmega128 -std=gnu99 -Os -g -DROUNDS=1 benches/workloads/branchy.c";

/// Each fenced block of a page: its language and its lines.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// Runs `command` in a shell, and expects the `shown` lines in its output, in order. `...` stands
/// for lines that the page leaves out.
fn run(scratch: &Scratch, command: &str, shown: &str) {
    let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_avrprof")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let status =
        command.split_once("# exits with ").map_or(0, |(_, status)| status.parse().unwrap());
    let script = format!("exec 2>&1\n{command}");
    let outcome = finish(scratch.command("sh").env("PATH", path).args(["-c", &script]), b"");
    let outcome = outcome.expect(status);
    let mut printed = outcome.stdout.lines().map(str::trim);
    for line in shown.lines().map(str::trim).filter(|line| !["", "..."].contains(line)) {
        assert!(printed.any(|printed| printed == line), "no `{line}` in its place in {outcome}");
    }
}

/// Does what `page` shows, in a folder that has the checkout's firmware.
fn follow(page: &str) -> Scratch {
    follow_after("", page)
}

/// The same once `script` has made the files that the page takes for the reader's own.
fn follow_after(script: &str, page: &str) -> Scratch {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("docs")).unwrap();
    for folder in ["firmware", "benches"] {
        scratch.tool("cp", &["-R", project_path(folder).to_str().unwrap(), "."]);
    }
    run(&scratch, &format!("set -e\n{script}"), "");
    let text = fs::read_to_string(project_path(page)).unwrap().replace("\\\n", "");
    let mut ran = 0;
    for (language, block) in blocks(&text) {
        let session = format!("\n{block}");
        let steps: Vec<(&str, &str)> = match language {
            "sh" => block.lines().map(|command| (command, "")).collect(),
            "console" => {
                let steps = session.split("\n$ ").skip(1);
                steps.map(|step| step.split_once('\n').unwrap_or((step, ""))).collect()
            }
            _ => {
                // A listing that opens with its name, as `// mul.c` does, is that file.
                if let ["//" | "#", name] =
                    block.lines().next().unwrap().split(' ').collect::<Vec<_>>()[..]
                    && name.contains('.')
                {
                    scratch.write(name, block);
                }
                continue;
            }
        };
        for (command, shown) in steps {
            if PROGRAMS.contains(&command.split(' ').next().unwrap()) {
                run(&scratch, command, shown);
                ran += 1;
            }
        }
    }
    assert!(ran > 0, "{page} shows no command");
    scratch
}

#[test]
fn the_readme_does_what_it_shows() {
    follow("README.md");
}

#[test]
fn the_page_on_firmware_does_what_it_shows() {
    follow("docs/firmware.md");
}

#[test]
fn the_page_on_build_tools_does_what_it_shows() {
    follow("docs/build-tools.md");
}

#[test]
fn the_page_on_bounds_does_what_it_shows() {
    follow("docs/bounds.md");
}

#[test]
fn the_page_on_proofs_does_what_it_shows() {
    follow("docs/proofs.md");
}

#[test]
fn the_page_on_curves_does_what_it_shows() {
    follow("docs/curves.md");
}

#[test]
fn the_tutorial_does_what_it_shows() {
    follow("docs/tutorial.md");
}

#[test]
fn the_tutorial_for_firmware_teams_does_what_it_shows() {
    follow("docs/product.md");
}

#[test]
fn the_tutorial_on_a_cipher_does_what_it_shows() {
    follow("docs/cipher.md");
}

#[test]
fn the_page_on_checks_does_what_it_shows() {
    follow_after(
        "avrprof gen operand-caching --bits 160 -o mul160.S --name mul160",
        "docs/checks.md",
    );
}

#[test]
fn the_page_on_the_gate_does_what_it_shows() {
    follow_after(&format!("mkdir build\n{PROGRAM} -o build/ecc.elf"), "docs/ci.md");
}

#[test]
fn the_page_on_kernels_does_what_it_shows() {
    let script = "echo 'int main(void) { return 0; }' > app.c
        avrprof gen hybrid --bits 160 --name mul160 -o mine.S
        avrprof call mine.S mul160 out:40 rand:20 rand:20 --check mul -o a160.json
        avrprof gen hybrid --bits 256 --name mul -o a256.S
        avrprof call a256.S mul out:64 rand:32 rand:32 --check mul -o a256.json";
    follow_after(script, "docs/kernels.md");
}

#[test]
fn the_page_on_karatsuba_does_what_it_shows() {
    follow("docs/karatsuba.md");
}

#[test]
fn the_page_on_modular_arithmetic_does_what_it_shows() {
    follow("docs/modular.md");
}

#[test]
fn the_page_on_the_papers_does_what_it_shows() {
    follow("docs/papers.md");
}

#[test]
fn the_examples_of_extending_are_the_real_code() {
    let page = fs::read_to_string(project_path("docs/extending.md")).unwrap();
    let examples: Vec<_> =
        blocks(&page).map(|(_, block)| block.split_once('\n').unwrap()).collect();
    assert!(examples.len() >= 5);
    for (heading, code) in examples {
        let file = heading.strip_prefix("// ").unwrap();
        assert!(fs::read_to_string(project_path(file)).unwrap().contains(code), "{file}:\n{code}");
    }
}

#[test]
fn the_picture_is_what_its_command_draws() {
    let drawn =
        follow_after(&format!("{PROGRAM} -o tests.elf"), "docs/formats.md").read("docs/report.svg");
    let kept = fs::read_to_string(project_path("docs/report.svg")).unwrap();
    assert!(drawn == kept, "docs/report.svg is stale: run the commands in docs/formats.md");
}

fn commands(scratch: &Scratch) -> Vec<String> {
    let help = scratch.avrprof(&["--help"]).expect(0).stdout;
    let list = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names = list.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<_> =
        names.filter(|name| !["", "help"].contains(name)).map(String::from).collect();
    assert!(names.contains(&"profile".to_owned()), "{help}");
    names
}

#[test]
fn every_command_has_examples_a_man_page_and_completions() {
    let scratch = Scratch::new();
    scratch.avrprof(&["man", "share/man1"]).expect(0);
    let completions = scratch.avrprof(&["completions", "bash"]).expect(0).stdout;
    scratch.write("completions.bash", &completions);
    scratch.tool("bash", &["-n", "completions.bash"]);
    for command in commands(&scratch) {
        let help = scratch.avrprof(&[&command, "--help"]).expect(0);
        help.prints("Examples:").prints(&format!("  avrprof {command}"));
        assert!(scratch.read(&format!("share/man1/avrprof-{command}.1")).contains(".SH EXAMPLES"));
        assert!(completions.contains(&format!("avrprof,{command})")), "{command}");
    }
}

#[test]
fn the_page_of_commands_names_every_command_and_option() {
    let scratch = Scratch::new();
    let page = fs::read_to_string(project_path("docs/commands.md")).unwrap();
    let mut missing = Vec::new();
    for command in commands(&scratch) {
        let help = scratch.avrprof(&[&command, "--help"]).expect(0).stdout;
        let rows = help.lines().filter(|row| row.starts_with("  -") || row.starts_with("      --"));
        let options = rows
            .filter_map(|row| row.split([' ', '[', ':', ',']).find(|word| word.starts_with("--")));
        let names =
            options.map(|option| format!("`{option}")).chain([format!("avrprof {command}")]);
        missing.extend(names.filter(|name| !page.contains(name)));
    }
    assert!(missing.is_empty(), "docs/commands.md lacks {missing:?}");
}
