//! `--gdb` with a real avr-gdb, and `--trace`.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use super::Program;
use crate::support::{Outcome, Scratch, finish};

/// What avr-gdb printed for `commands`, and avrprof's status.
fn debug(scratch: &Scratch, elf: &str, commands: &[&str]) -> (Outcome, Option<i32>) {
    let mut command = scratch.avrprof_command();
    command.args(["run", elf, "--gdb", "0"]).stdin(Stdio::null()).stderr(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let (mut stderr, mut invitation) =
        (BufReader::new(server.stderr.take().unwrap()), String::new());
    stderr.read_line(&mut invitation).unwrap();
    let connect = &invitation[invitation.find("target remote 127.0.0.1:").unwrap()..];

    let mut gdb = scratch.command("avr-gdb");
    gdb.args(["-nx", "-batch", elf, "-ex", connect.trim()]);
    gdb.args(commands.iter().flat_map(|command| ["-ex", command]));
    let session = finish(&mut gdb, b"");
    stderr.read_to_string(&mut invitation).unwrap();
    (session, server.wait().unwrap().code())
}

#[test]
fn avr_gdb_breaks_watches_steps_and_changes_things() {
    let scratch = Scratch::new();
    let elf = scratch.build("devices/debugged.c", &["-gdwarf-2"]);
    let commands = [
        "monitor cycles",
        "break add",
        "continue",
        "set $r24 = 10",
        "monitor lap",
        "stepi 2",
        "monitor lap",
        "delete",
        "watch total",
        "continue",
        "continue",
        "delete",
        "rwatch bonus",
        "continue",
        "delete",
        "set var bonus = 20",
        "print stored",
        "print $sp",
        "continue",
    ];
    let (session, status) = debug(&scratch, &elf, &commands);
    let session = session.prints("Breakpoint 1, add (amount=").prints("New value = 10");
    let session = session.prints("Old value = 10").prints("New value = 14").prints("Value = 0");
    // LDS and ADD.
    let session = session.says("0 cycles\n").says("\n3 cycles\n").prints("= 77");
    session.prints("0x8010fd").prints("exited with code 042");
    assert_eq!(status, Some(34));
}

#[test]
fn a_fault_stops_for_the_debugger_and_detaching_lets_the_run_go_on() {
    let scratch = Scratch::new();
    let elf = scratch.build("devices/debugged.c", &["-gdwarf-2"]);
    let commands = ["break main", "continue", "set var bonus = 255", "continue", "print total"];
    let (session, status) = debug(&scratch, &elf, &commands);
    session.prints("SIGSEGV").prints("= 7");
    assert_eq!(status, Some(125));
    assert_eq!(debug(&scratch, &elf, &["break add", "continue", "detach"]).1, Some(7));
    assert_eq!(debug(&scratch, &elf, &["break exit", "continue", "stepi", "continue"]).1, Some(7));
    let (session, status) = debug(&scratch, &elf, &["kill"]);
    session.expect(0).prints("killed");
    assert_eq!(status, Some(0));
}

#[test]
fn monitor_reset_starts_the_firmware_again_even_after_a_fault() {
    let scratch = Scratch::new();
    let elf = scratch.build("devices/debugged.c", &["-gdwarf-2"]);
    let crash =
        ["break main", "continue", "set var bonus = 255", "set *(char *)0x800053 = 1", "continue"];
    let state = r#"printf "pc %d, TCCR0 %d, MCUCSR %d, total %d\n", $pc, *(char *)0x800053, *(char *)0x800054, total"#;
    let again = ["monitor reset", "flushregs", state, "continue", "continue"];
    let (session, status) = debug(&scratch, &elf, &[crash, again].concat());
    // MCUCSR has PORF and EXTRF, and RAM is as the fault left it.
    let session = session.prints("SIGSEGV").prints("pc 0, TCCR0 0, MCUCSR 3, total 7");
    assert_eq!(session.stdout.matches("Breakpoint 1, main").count(), 2, "{session}");
    assert_eq!(status, Some(7));

    // GDB then steps over a breakpoint at which it still believes the program to be.
    let commands =
        ["break add", "continue", "monitor reset halt", "continue", "delete", "continue"];
    let (session, status) = debug(&scratch, &elf, &commands);
    assert_eq!(session.stdout.matches("add (amount=amount@entry=3").count(), 2, "{session}");
    assert_eq!(status, Some(7));
}

fn trace(program: &Program, options: &[&str]) -> Vec<String> {
    program.run(&[options, &["--trace-file", "trace"]].concat()).expect(0);
    let squeeze = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    program.scratch.read("trace").lines().skip(1).map(squeeze).collect()
}

#[test]
fn a_trace_lists_a_function_or_a_range_of_cycles() {
    let leaf = "handler leaf $ subi r20, 1 $ brne 1f $ nop $ 1: ret";
    let program = Program::with_handlers("atmega128", "call leaf $ nop $ call leaf", leaf);
    // `main` starts at cycle 13, after 0xa4 bytes of vectors and start-up code.
    let first_call = [
        "17 0x00b2 leaf subi r20, 0x01 1 r20=0xff SREG=--HS-N-C",
        "18 0x00b4 leaf+0x2 brne .+2 2",
        "20 0x00b8 leaf+0x6 ret 4 SP=0x10fd",
    ];
    let both_calls = trace(&program, &["--trace-function", "leaf"]);
    assert_eq!((both_calls.len(), &both_calls[..3]), (6, &first_call.map(String::from)[..]));
    assert_eq!(trace(&program, &["--trace-cycles", "17..24"]), first_call);
    assert_eq!(program.profile(&["--trace"]), program.profile(&[]));
    program.run(&["--trace"]).says("jmp 0x8c").says("sleep");
    program.run(&["--trace-function", "leef"]).refuses("leaf");
    program.run(&["--trace-cycles", "9..3"]).refuses("empty");
    program.run(&["--trace-file", "main.elf"]).refuses("would replace");
}
