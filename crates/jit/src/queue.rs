//! Passes traces to the compiler and collects the results, on the caller's thread or a second one.

use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};

use avrprof_report::engine::Obstacle;

use crate::compiler::{Compiled, Compiler};
use crate::layout::Layout;
use crate::trace::Job;

/// This many jobs keep the compiler busy. With more, it would work on code that is no longer hot.
const MAX_WAITING: usize = 3;

enum Worker {
    Foreground(Box<Compiler>, Sender<Compiled>),
    /// The thread ends when this sender is dropped.
    Background(Sender<Box<Job>>),
}

pub struct Queue {
    worker: Worker,
    results: Receiver<Compiled>,
    /// How many results are still to be collected.
    waiting: usize,
}

fn start(layout: Layout, outbox: &Sender<Compiled>) -> Option<Compiler> {
    let mut compiler = Compiler::new(layout)?;
    outbox.send(compiler.stubs()?).ok()?;
    Some(compiler)
}

impl Queue {
    /// Compiles each job as it is submitted.
    pub fn foreground(layout: Layout) -> Option<Self> {
        let (outbox, results) = mpsc::channel();
        let worker = Worker::Foreground(Box::new(start(layout, &outbox)?), outbox);
        Some(Self { worker, results, waiting: 1 })
    }

    /// Compiles on a new thread, which also sets Cranelift up, since that takes milliseconds.
    pub fn background(layout: Layout) -> Option<Self> {
        let ((jobs, inbox), (outbox, results)) = (mpsc::channel(), mpsc::channel());
        let work = move || {
            let mut compiler = start(layout, &outbox)?;
            inbox.into_iter().try_for_each(|job| outbox.send(compiler.trace(job)).ok())
        };
        std::thread::Builder::new().name("jit".to_owned()).spawn(work).ok()?;
        Some(Self { worker: Worker::Background(jobs), results, waiting: 1 })
    }

    pub fn has_room(&self) -> bool {
        self.waiting < MAX_WAITING
    }

    pub fn submit(&mut self, job: Job) {
        let job = Box::new(job);
        self.waiting += 1;
        // If the thread has ended, `collect` reports it.
        match &mut self.worker {
            Worker::Foreground(compiler, outbox) => _ = outbox.send(compiler.trace(job)),
            Worker::Background(jobs) => _ = jobs.send(job),
        }
    }

    pub fn collect(&mut self) -> Result<Option<Compiled>, Obstacle> {
        if self.waiting == 0 {
            return Ok(None);
        }
        match self.results.try_recv() {
            Ok(compiled) => {
                self.waiting -= 1;
                Ok(Some(compiled))
            }
            Err(TryRecvError::Empty) => Ok(None),
            Err(TryRecvError::Disconnected) => Err(Obstacle::Host),
        }
    }
}
