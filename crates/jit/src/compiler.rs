//! Cranelift, on the caller's thread or on one of its own.

use std::sync::mpsc::{self, Receiver, Sender};

use cranelift_codegen::Context;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};

use crate::layout::Layout;
use crate::lower;
use crate::trace::Trace;

/// Host code for one function, which may be placed anywhere. Only a [`Compiler`] makes it.
pub struct HostCode(Vec<u8>);

impl HostCode {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

pub struct Job {
    pub trace: Trace,
    pub first_counter: usize,
}

pub struct Compiler {
    isa: OwnedTargetIsa,
    context: Context,
    layout: Layout,
}

impl Compiler {
    /// `None` on a host that Cranelift does not support.
    pub fn new(layout: Layout) -> Option<Self> {
        let mut flags = settings::builder();
        // The expression graph has already done what Cranelift's optimizer would, in less time.
        flags.set("opt_level", "none").ok()?;
        flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }).ok()?;
        flags.set("preserve_frame_pointers", "true").ok()?;
        flags.set("unwind_info", "false").ok()?;
        let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        let is_supported = isa.pointer_bits() == 64 && cfg!(target_endian = "little");
        is_supported.then(|| Self { isa, context: Context::new(), layout })
    }

    fn compile(&mut self, build: impl FnOnce(&mut Function)) -> Option<HostCode> {
        self.context.clear();
        build(&mut self.context.func);
        let compiled = self.context.compile(&*self.isa, &mut Default::default());
        debug_assert!(compiled.is_ok(), "{:?}", compiled.err());
        let compiled = compiled.ok().filter(|compiled| compiled.buffer.relocs().is_empty())?;
        Some(HostCode(compiled.code_buffer().to_vec()))
    }

    /// The way in and the way out.
    pub fn stubs(&mut self) -> Option<[HostCode; 2]> {
        let (layout, convention) = (self.layout, self.isa.default_call_conv());
        let way_in = self.compile(|function| lower::stubs::way_in(layout, convention, function))?;
        Some([way_in, self.compile(|function| lower::stubs::way_out(layout, function))?])
    }

    pub fn trace(&mut self, job: &Job) -> Option<HostCode> {
        let layout = self.layout;
        self.compile(|function| lower::lower(&job.trace, layout, job.first_counter, function))
    }
}

/// A compiler on a second thread, which ends when this is dropped.
pub struct Background {
    jobs: Sender<Job>,
    results: Receiver<(Job, Option<HostCode>)>,
    waiting: usize,
}

impl Background {
    pub fn start(like: &Compiler) -> Option<Self> {
        let mut compiler = Compiler { isa: like.isa.clone(), context: Context::new(), ..*like };
        let ((jobs, inbox), (outbox, results)) = (mpsc::channel::<Job>(), mpsc::channel());
        let work = move || {
            inbox.into_iter().try_for_each(|job| {
                let code = compiler.trace(&job);
                outbox.send((job, code)).ok()
            })
        };
        std::thread::Builder::new().name("jit".to_owned()).spawn(work).ok()?;
        Some(Self { jobs, results, waiting: 0 })
    }

    /// How many jobs have not been collected.
    pub fn waiting(&self) -> usize {
        self.waiting
    }

    pub fn submit(&mut self, job: Job) {
        self.waiting += usize::from(self.jobs.send(job).is_ok());
    }

    pub fn collect(&mut self) -> Option<(Job, Option<HostCode>)> {
        let result = (self.waiting > 0).then(|| self.results.try_recv().ok())??;
        self.waiting -= 1;
        Some(result)
    }
}
