//! Rewrites flash under a running program.

use avrprof_isa::semantics::Cell;
use avrprof_isa::{ByteAddress, Reg};

use crate::machine::Machine;
use crate::peripherals::PageWrite;

impl Machine {
    /// Does what `SPM` does.
    #[cold]
    pub(super) fn store_program(&mut self) {
        let address = self.state.get(Cell::Rampz) << 16 | u32::from(self.state.pair(Reg::Z));
        let word = self.state.pair(Reg::R0);
        let Some(PageWrite { start, mut bytes, erases }) =
            self.on_bus(|bus, master| bus.store_program(master, address, word))
        else {
            return;
        };
        let old = Vec::from_iter((start..).take(bytes.len()).map(|at| self.program.flash.byte(at)));
        if !erases {
            bytes.iter_mut().zip(&old).for_each(|(new, old)| *new &= old);
        }
        if bytes != old {
            self.forget_compiled_code();
            let words = ByteAddress(start).word()..ByteAddress(start + bytes.len() as u32).word();
            self.profiler.retire(&self.program, &words);
            self.program.rewrite(words, &bytes);
            self.profiler.calls.stack().set_functions(self.program.functions.clone());
        }
    }
}
