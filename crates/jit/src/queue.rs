//! Traces on their way through the compiler, on the caller's thread or on one of its own.

use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};

use crate::compiler::{Compiled, Compiler, Job};
use crate::layout::Layout;

/// Enough to keep the compiler busy, and few enough that each choice is a recent one.
const MAX_WAITING: usize = 3;

/// The host has no compiler.
pub struct Unsupported;

enum Worker {
    Here(Box<Compiler>, Sender<Compiled>),
    /// A thread, which ends when this is dropped.
    Elsewhere(Sender<Box<Job>>),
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
    pub fn here(layout: Layout) -> Option<Self> {
        let (outbox, results) = mpsc::channel();
        let worker = Worker::Here(Box::new(start(layout, &outbox)?), outbox);
        Some(Self { worker, results, waiting: 1 })
    }

    /// Even setting Cranelift up takes milliseconds, so the second thread does that too.
    pub fn elsewhere(layout: Layout) -> Option<Self> {
        let ((jobs, inbox), (outbox, results)) = (mpsc::channel(), mpsc::channel());
        let work = move || {
            let mut compiler = start(layout, &outbox)?;
            inbox.into_iter().try_for_each(|job| outbox.send(compiler.trace(job)).ok())
        };
        std::thread::Builder::new().name("jit".to_owned()).spawn(work).ok()?;
        Some(Self { worker: Worker::Elsewhere(jobs), results, waiting: 1 })
    }

    pub fn has_room(&self) -> bool {
        self.waiting < MAX_WAITING
    }

    pub fn submit(&mut self, job: Box<Job>) {
        self.waiting += 1;
        // A worker that has gone shows when its results are collected.
        match &mut self.worker {
            Worker::Here(compiler, outbox) => _ = outbox.send(compiler.trace(job)),
            Worker::Elsewhere(jobs) => _ = jobs.send(job),
        }
    }

    pub fn collect(&mut self) -> Result<Option<Compiled>, Unsupported> {
        if self.waiting == 0 {
            return Ok(None);
        }
        match self.results.try_recv() {
            Ok(compiled) => {
                self.waiting -= 1;
                Ok(Some(compiled))
            }
            Err(TryRecvError::Empty) => Ok(None),
            Err(TryRecvError::Disconnected) => Err(Unsupported),
        }
    }
}
