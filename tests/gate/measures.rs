//! What a function's stack, code and data take in.

use super::Project;

fn figure(project: &Project, name: &str) -> u64 {
    project.baseline()["cases"]["it"][name].as_u64().unwrap()
}

#[test]
fn a_direct_calls_stack_is_the_deepest_of_its_runs() {
    let project = Project::of_firmware("function = 'deep'\nargs = ['u8:rand']", &[]);
    assert!((100..110).contains(&figure(&project, "stack_bytes")));
    project.rebuild(&["-DFRAME=900"]).gate(&[]).expect(1).prints("stack_bytes grew");
}

#[test]
fn tables_and_variables_count_as_data() {
    // The table has 16 bytes, the pointer to it 2, and the two other variables one each.
    for (keys, bytes) in [
        ("function = 'lookup'\nargs = ['u8:rand']", 16),
        ("function = 'lookup_by_pointer'\nargs = ['u8:rand']", 18),
        ("stop_on = 'OK'", 20),
    ] {
        let project = Project::of_firmware(keys, &[]);
        assert_eq!(figure(&project, "data_bytes"), bytes, "{keys}");
        project.rebuild(&["-DTABLE=4000"]).gate(&[]).expect(1).prints("data_bytes grew");
    }
    let project = Project::of_firmware("function = 'step'\nmode = 'within'\nstop_on = 'OK'", &[]);
    assert_eq!(figure(&project, "data_bytes"), 1);
    let call = ["call", "firmware.elf", "lookup_by_pointer", "u8:3", "--format", "json"];
    let data = project.avrprof(&call).expect(0).json()["data_bytes"].take();
    assert_eq!(data, serde_json::json!({"flash": 16, "ram": 2}));
}

#[test]
fn a_handlers_code_is_what_the_handler_can_reach() {
    let keys = "function = '__vector_16'\nmode = 'within'\nstop_on = 'OK'";
    let project = Project::of_firmware(keys, &["-DTICKS"]);
    let symbols = project.tool("avr-nm", &["--print-size", "firmware.elf"]);
    let handler = symbols.lines().find(|line| line.ends_with("__vector_16")).unwrap();
    assert_eq!(figure(&project, "code_bytes"), u64::from_str_radix(&handler[9..17], 16).unwrap());
}
