//! Finds loops that wait for a register that will never change.
//!
//! If the processor comes to the same read twice with the same registers and memory, and met no
//! other I/O and no interrupt on the way, then it will do so for ever unless a handler steps in.

use avrprof_isa::{Class, Flag, Flow, WordAddress};

use super::NEVER;
use crate::{FaultKind, Machine, Stop, WarningKind};

/// How often a read repeats before memory is worth comparing.
const SUSPICIOUS_READS: u32 = 4096;
/// The longest loop that is searched for its end.
const TIGHT_LOOP_INSTRUCTIONS: usize = 8;

#[derive(Clone, Copy, Debug)]
pub enum Awaited {
    Unmodelled(&'static str),
    Input,
    /// Anything else, by the words for it in a warning.
    Other(&'static str),
}

#[derive(Clone, Default)]
pub struct Poll {
    /// I/O accesses, requests and interrupts since the last read that was noted.
    disturbances: u32,
    reads: u32,
    /// The program counter, registers, SREG and SP at that read.
    processor: (WordAddress, [u8; 32], u8, u16),
    memory: Vec<u8>,
    cycles: u64,
}

impl Machine {
    /// Notes anything that reaches beyond the processor and its memory.
    #[inline]
    pub(crate) fn disturb_poll(&mut self) {
        let poll = &mut self.peripherals.devices.poll;
        poll.disturbances = poll.disturbances.saturating_add(1);
    }

    /// Notes a read of a register that nothing scheduled is going to change.
    pub(super) fn note_poll(&mut self, awaited: Awaited) {
        let (state, poll) = (&self.state, &mut self.peripherals.devices.poll);
        let processor = (self.pc, state.registers, state.sreg(), state.sp);
        let undisturbed = std::mem::take(&mut poll.disturbances) == 1;
        let repeats = std::mem::replace(&mut poll.processor, processor) == processor;
        poll.reads = if repeats { poll.reads + 1 } else { 0 };
        if poll.reads == SUSPICIOUS_READS {
            (poll.memory, poll.cycles) = (state.data.to_vec(), self.cycles);
        } else if poll.reads > SUSPICIOUS_READS {
            poll.reads = 0;
            let period = self.cycles.wrapping_sub(poll.cycles);
            if std::mem::take(&mut poll.memory) == state.data && undisturbed {
                self.diagnose(awaited, period);
            }
        }
    }

    #[cold]
    fn diagnose(&mut self, awaited: Awaited, period: u64) {
        let may_be_raised = self.peripherals.next_event != NEVER
            || self.state.interrupt_waiting
            || self.input_would_interrupt();
        let handlers_run = self.state.flag(Flag::I) && may_be_raised;
        match awaited {
            _ if self.watchdog_will_reset() => {}
            Awaited::Unmodelled(name) if !handlers_run || self.loop_ignores_memory(period) => {
                self.fault(FaultKind::PollsForEver(name));
            }
            _ if handlers_run => {}
            Awaited::Input if self.host.input.is_open() && self.host.runs_out_clock => {}
            Awaited::Input if self.host.input.is_open() => self.await_input(),
            Awaited::Input => self.end_wait(Stop::Halt, WarningKind::WaitsForEver("more input")),
            Awaited::Unmodelled(what) | Awaited::Other(what) => {
                self.end_wait(Stop::Halt, WarningKind::WaitsForEver(what));
            }
        }
    }

    /// Whether the loop around this read has no other load, so that no handler can end it.
    fn loop_ignores_memory(&self, period: u64) -> bool {
        let from = |start| {
            let at = |address| Some((address, self.program.flash.instruction(address)?));
            std::iter::successors(at(start), move |&(address, last)| {
                at(address.offset(last.words() as i32))
            })
            .take(TIGHT_LOOP_INSTRUCTIONS)
        };
        let closing = from(self.pc).find_map(|(address, instruction)| {
            Some((instruction.target(address).filter(|&start| start <= self.pc)?, address))
        });
        let Some((start, end)) = closing else { return false };
        let body: Vec<_> = from(start).take_while(|&(address, _)| address <= end).collect();
        let is_blind = body.iter().all(|&(address, instruction)| {
            let loads = matches!(instruction.class(), Class::Load | Class::Stack);
            let calls = matches!(instruction.flow(), Flow::Call | Flow::Return);
            address == self.pc || !loads && !calls
        });
        // A longer period would mean that control strays from the body. One is for its branch.
        let longest: u64 = body.iter().map(|(_, it)| u64::from(it.cycles(2))).sum::<u64>() + 1;
        body.last().is_some_and(|&(last, _)| last == end) && is_blind && period <= longest
    }
}
