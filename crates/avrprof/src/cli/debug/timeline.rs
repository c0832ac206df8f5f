//! Records calls, handlers and tasks in the Trace Event Format, which Perfetto reads.
//!
//! Each task has a track of its calls, which stay open while another task runs. One more track shows
//! which task has the processor, and when that sleeps.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use avrprof_isa::WordAddress;
use avrprof_report::wording::grouped;
use avrprof_run::{Target, task_names};
use avrprof_sim::calls::OpenCall;
use avrprof_sim::{Machine, Step, Stop};
use serde::Serialize;
use serde_json::json;

use crate::cli::shared::{Error, files, warn};

/// The events are held in memory until the run ends, so their number is limited.
const MOST_EVENTS: usize = 2_000_000;
const PROCESSOR_TRACK: usize = 0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slice {
    Call(WordAddress),
    Handler(u8),
    Running(usize),
    Asleep,
}

struct Event {
    /// In cycles of the oscillator.
    time: u64,
    track: usize,
    slice: Slice,
    begins: bool,
}

pub struct Timeline {
    cycles: Range<u64>,
    events: Vec<Event>,
    /// The open calls of each task, outermost first.
    tasks: Vec<Vec<(OpenCall, Slice)>>,
    /// What the processor's track has open.
    processor: Option<Slice>,
    /// The time of the last step.
    end: u64,
}

impl Timeline {
    pub fn new(cycles: Range<u64>) -> Self {
        Self { cycles, events: Vec::new(), tasks: Vec::new(), processor: None, end: 0 }
    }

    /// Takes the place of [`Machine::run`]. Outside its cycles, the machine runs at full speed.
    pub fn advance(&mut self, machine: &mut Machine, limit: u64) -> Stop {
        while self.cycles.contains(&machine.cycles) && self.events.len() < MOST_EVENTS {
            let before = machine.elapsed();
            if self.processor.is_none() {
                self.follow(machine, before, Step::Request);
            }
            let step = match machine.single_step(limit.min(self.cycles.end)) {
                Ok(step) => step,
                Err(stop) => return stop,
            };
            self.end = machine.elapsed();
            match step {
                Step::Slept => self.occupy(Slice::Asleep, before),
                // An entry belongs to its handler, and a call to its caller.
                Step::Interrupt(_) => self.follow(machine, before, step),
                _ => self.follow(machine, self.end, step),
            }
        }
        machine.run(if machine.cycles < self.cycles.start {
            limit.min(self.cycles.start)
        } else {
            limit
        })
    }

    fn occupy(&mut self, slice: Slice, time: u64) {
        let last = self.processor.replace(slice);
        if last != Some(slice) {
            let event = |slice, begins| Event { time, track: PROCESSOR_TRACK, slice, begins };
            self.events.extend(
                last.map(|last| event(last, false)).into_iter().chain([event(slice, true)]),
            );
        }
    }

    /// Ends and begins slices so that the running task's are its open calls.
    fn follow(&mut self, machine: &mut Machine, time: u64, step: Step) {
        let stack = machine.profiler.calls.stack();
        let index = stack.task();
        self.occupy(Slice::Running(index), time);
        self.tasks.resize_with(self.tasks.len().max(index + 1), Vec::new);
        let (task, track) = (&mut self.tasks[index], index + 1);
        let is_open = |depth: usize, call: OpenCall| stack.open_call(depth) == Some(call);
        while let Some(&(_, slice)) =
            task.last().filter(|&&(call, _)| !is_open(task.len() - 1, call))
        {
            self.events.push(Event { time, track, slice, begins: false });
            task.pop();
        }
        while let Some(call) = stack.open_call(task.len()) {
            let slice = match step {
                Step::Interrupt(vector) if call.is_handler => Slice::Handler(vector),
                _ => Slice::Call(call.entry),
            };
            self.events.push(Event { time, track, slice, begins: true });
            task.push((call, slice));
        }
    }

    pub fn write(
        mut self,
        path: &Path,
        target: &Target,
        machine: &mut Machine,
    ) -> Result<(), Error> {
        if self.events.is_empty() {
            warn("the run never came to the cycles of the timeline");
        } else if self.events.len() >= MOST_EVENTS {
            warn(format!(
                "the timeline ends after {} events; choose its part of the run with `--trace-cycles`",
                grouped(MOST_EVENTS as u64)
            ));
        }
        let open = self
            .tasks
            .iter()
            .zip(1..)
            .flat_map(|(task, track)| task.iter().rev().map(move |&(_, slice)| (track, slice)));
        let open = open.chain(self.processor.map(|slice| (PROCESSOR_TRACK, slice)));
        self.events.extend(open.map(|(track, slice)| Event {
            time: self.end,
            track,
            slice,
            begins: false,
        }));
        let entries = machine.profile().calls.usage.tasks.into_iter().map(|task| task.entry);
        let tasks = task_names(target.image().functions(), entries);
        files::write_atomically_with(path, |out| self.write_events(out, target, &tasks))
    }

    fn write_events(
        &self,
        out: &mut dyn Write,
        target: &Target,
        tasks: &[String],
    ) -> io::Result<()> {
        #[derive(Serialize)]
        struct TraceEvent<'a> {
            name: &'a str,
            cat: &'a str,
            ph: &'a str,
            /// In microseconds.
            ts: f64,
            pid: u8,
            tid: usize,
        }

        let label = |kind: &str, track: usize, name: &str| json!({ "name": kind, "ph": "M", "pid": 1, "tid": track + 1, "args": { "name": name } });
        write!(
            out,
            "{{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n{}",
            label("process_name", 0, target.image().name())
        )?;
        for (track, name) in
            ["processor"].into_iter().chain(tasks.iter().map(String::as_str)).enumerate()
        {
            write!(out, ",\n{}", label("thread_name", track, name))?;
        }
        let mut names = BTreeMap::new();
        for &Event { time, track, slice, begins } in &self.events {
            let (cat, name) = names.entry(slice).or_insert_with(|| match slice {
                Slice::Call(entry) => ("call", target.image().functions().place(entry.byte())),
                Slice::Handler(vector) => ("interrupt", target.config().part.vector_name(vector)),
                Slice::Running(task) => ("task", tasks.get(task).cloned().unwrap_or_default()),
                Slice::Asleep => ("sleep", "(asleep)".to_owned()),
            });
            let (ph, ts) =
                (if begins { "B" } else { "E" }, time as f64 * 1e6 / target.frequency() as f64);
            out.write_all(b",\n")?;
            serde_json::to_writer(
                &mut *out,
                &TraceEvent { name, cat, ph, ts, pid: 1, tid: track + 1 },
            )?;
        }
        out.write_all(b"\n]}\n")
    }
}
