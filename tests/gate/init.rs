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
