//! A command that a test can interrupt, at a moment that /proc tells and no clock.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use super::{Outcome, Scratch};

/// `avrprof` in a process group of its own, as a shell starts it.
pub struct Job {
    command: Command,
    pub child: Child,
}

impl Job {
    pub fn start(scratch: &Scratch, words: &str) -> Self {
        let mut command = scratch.avrprof_command();
        command.args(words.split(' ')).env("TMPDIR", scratch.path("")).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.spawn().unwrap();
        Self { command, child }
    }

    /// Waits until the process's `file` in /proc passes `test`.
    fn when(mut self, file: &str, test: impl Fn(&str) -> bool) -> Self {
        while !test(&fs::read_to_string(format!("/proc/{}/{file}", self.child.id())).unwrap()) {
            assert!(self.child.try_wait().unwrap().is_none(), "{:?} ended by itself", self.command);
            sleep(Duration::from_millis(5));
        }
        self
    }

    pub fn when_busy(self) -> Self {
        const USER_TICKS: usize = 13;
        self.when("stat", |stat| {
            stat.split(' ').nth(USER_TICKS).unwrap().parse::<u32>().unwrap() > 20
        })
    }

    /// Waits until it has the thread that listens for Ctrl-C, and is asleep itself.
    pub fn when_blocked(self) -> Self {
        self.when("status", |status| {
            !status.contains("Threads:\t1\n") && status.contains("sleeping")
        })
    }

    /// Signals twice, as `timeout` does.
    pub fn interrupt(&self) {
        let script = format!("kill -INT -{0}; kill -INT -{0}", self.child.id());
        Command::new("sh").args(["-c", &script]).output().unwrap();
    }

    /// Its input stays open until it has ended.
    pub fn end(mut self) -> Outcome {
        let _input = self.child.stdin.take();
        Outcome::new(&self.command, self.child.wait_with_output().unwrap())
    }

    #[track_caller]
    pub fn ctrl_c(self) -> Outcome {
        self.interrupt();
        self.end().expect(130)
    }
}
