//! Finds loops that wait for registers that will never change.
//!
//! A register is *steady* while nothing that is scheduled can change it. If the machine comes to a
//! read twice in the same state, and all I/O on the way was reads of steady registers and writes
//! that only change the data space, then it will go round for ever unless a handler steps in.
//! Brent's cycle detection finds such a repeat with one saved state.

use avrprof_isa::semantics::{Cell, SideEffects};
use avrprof_isa::{DataAddress, Flow, Op, WordAddress};

use crate::flash::Flash;
use crate::host::Host;
use crate::peripheral::Awaited;
use crate::state::State;
use crate::stop::{FaultKind, Stop};

/// How often a lone read repeats before memory is worth comparing.
const SUSPICIOUS_READS: u32 = 4096;
/// The cycles between the first two saved states. Each further interval is twice as long.
const FIRST_INTERVAL: u64 = 1 << 15;
/// A loop with more reads, or more written registers, is taken to be doing work.
const MAX_ACCESSES: usize = 32;
/// How many instructions are searched for the end of a loop, or for the use of a value.
const LOOK_AHEAD: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SteadyRead {
    pub pc: WordAddress,
    pub address: DataAddress,
    pub awaited: Awaited,
}

/// The machine as a read finds it.
pub struct Moment<'a> {
    pub state: &'a State,
    /// The part of the data space that can have changed.
    pub memory: &'a [u8],
    pub time: u64,
    /// The cycles since the last `WDR`. A loop that has one finds them the same each time.
    pub since_wdr: u64,
}

/// The program counter, the registers, SREG, SP, the RAMP registers with EIND, and the accumulator.
type Registers = (WordAddress, [u8; 32], u8, u16, [u8; Cell::PAGES.len()], u32);

#[derive(Clone)]
struct Saved {
    registers: Registers,
    memory: Vec<u8>,
    time: u64,
    since_wdr: u64,
    /// Where memory last differed. A counter in memory is likely to differ there again.
    difference: usize,
    /// The I/O since: each read and each written register once.
    reads: Vec<SteadyRead>,
    written: Vec<DataAddress>,
    accesses: u64,
    /// How often the read at which this was saved has come round.
    iterations: u64,
}

impl Saved {
    fn new(registers: Registers, now: &Moment) -> Self {
        Self {
            registers,
            memory: now.memory.to_vec(),
            time: now.time,
            since_wdr: now.since_wdr,
            difference: 0,
            reads: Vec::new(),
            written: Vec::new(),
            accesses: 0,
            iterations: 0,
        }
    }

    /// Notes `read`, and returns whether the machine is back in the saved state.
    fn recurs(&mut self, read: SteadyRead, registers: &Registers, now: &Moment) -> bool {
        self.accesses += 1;
        self.iterations += u64::from(read.pc == self.registers.0);
        if !self.reads.contains(&read) {
            self.reads.push(read);
        }
        if *registers != self.registers
            || self.memory.get(self.difference) != now.memory.get(self.difference)
        {
            return false;
        }
        let same = self.memory == now.memory;
        if !same {
            let mut bytes = self.memory.iter().zip(now.memory);
            self.difference = bytes.position(|(then, now)| then != now).unwrap_or(0);
        }
        same
    }

    fn into_loop(self, polls: Vec<SteadyRead>, now: &Moment) -> EndlessLoop {
        let feeds_watchdog = self.since_wdr == now.since_wdr;
        EndlessLoop { polls, feeds_watchdog, period: now.time - self.time, saved: self }
    }
}

#[derive(Clone, Default)]
pub struct PollDetector {
    /// The registers at the last steady read, and how many reads in a row have found them so.
    registers: Registers,
    repeats: u32,
    /// The state at one of those reads. It diagnoses a loop that has no other I/O.
    lone: Option<Saved>,
    /// Brent's saved state, which diagnoses every other loop.
    saved: Option<Saved>,
    interval: u64,
    next_save: Option<u64>,
    /// All the steady reads so far.
    reads: u64,
}

/// What the detector had seen at the start of an iteration of a loop that may be skipped.
pub struct Mark {
    registers: Registers,
    repeats: u32,
    reads: u64,
    next_save: Option<u64>,
    /// The accesses and the iterations of the saved state.
    saved: Option<[u64; 2]>,
}

impl PollDetector {
    pub fn mark(&self) -> Mark {
        let Self { registers, repeats, reads, next_save, .. } = *self;
        let saved = self.saved.as_ref().map(|saved| [saved.accesses, saved.iterations]);
        Mark { registers, repeats, reads, next_save, saved }
    }

    /// Takes in up to `most` more iterations like the one since `mark`, which took `period` and
    /// ended at `time`, and returns how many. It stops short of any in which it would do more than
    /// count, so an endless loop is found in the same cycle whether or not it was skipped.
    pub fn repeat(&mut self, mark: &Mark, most: u64, period: u64, time: u64) -> u64 {
        let reads = self.reads - mark.reads;
        let is_alike = (self.registers, self.next_save, self.saved.is_some())
            == (mark.registers, mark.next_save, mark.saved.is_some());
        // An iteration may end in a read, so it must end before the time of the next save.
        let until_saved = self.next_save.map_or(0, |next| next.saturating_sub(time + 1) / period);
        let repeats = u64::from(self.repeats).wrapping_sub(mark.repeats.into());
        let times = match repeats {
            _ if reads == 0 => return most,
            0 if is_alike => most.min(until_saved),
            _ if is_alike && repeats == reads => {
                let until_suspicious = (SUSPICIOUS_READS - 1).saturating_sub(self.repeats);
                most.min(until_saved).min(u64::from(until_suspicious) / reads)
            }
            _ => return 0,
        };
        self.repeats += (times * repeats) as u32;
        if let (Some(saved), Some([accesses, iterations])) = (&mut self.saved, mark.saved) {
            saved.accesses += times * (saved.accesses - accesses);
            saved.iterations += times * (saved.iterations - iterations);
        }
        times
    }

    /// Notes an interrupt, a request, or I/O whose effect does not show in the data space.
    #[inline]
    pub fn note_progress(&mut self) {
        (self.lone, self.saved, self.interval) = (None, None, 0);
    }

    /// Notes a write that changes nothing but the data space.
    pub fn note_write(&mut self, address: DataAddress) {
        self.lone = None;
        if let Some(saved) = &mut self.saved {
            saved.accesses += 1;
            if !saved.written.contains(&address) {
                saved.written.push(address);
            }
        }
    }

    /// Returns the loop that `read` is in, once that is known to repeat.
    pub fn note_read(
        &mut self,
        read: SteadyRead,
        now: &Moment,
        flash: &Flash,
    ) -> Option<EndlessLoop> {
        let State { registers, sp, pages, accumulator, .. } = *now.state;
        let registers = (read.pc, registers, now.state.sreg(), sp, pages, accumulator);
        self.reads += 1;
        let lone = self.find_lone_read(read, registers, now);
        lone.or(self.find_cycle(read, registers, now, flash))
    }

    fn find_lone_read(
        &mut self,
        read: SteadyRead,
        registers: Registers,
        now: &Moment,
    ) -> Option<EndlessLoop> {
        let is_same = std::mem::replace(&mut self.registers, registers) == registers;
        self.repeats =
            if is_same && self.repeats <= SUSPICIOUS_READS { self.repeats + 1 } else { 0 };
        if self.repeats == SUSPICIOUS_READS {
            self.lone = Some(Saved::new(registers, now));
        } else if self.repeats > SUSPICIOUS_READS {
            self.repeats = 0;
            let mut saved = self.lone.take()?;
            return saved.recurs(read, &registers, now).then(|| saved.into_loop(vec![read], now));
        }
        None
    }

    fn find_cycle(
        &mut self,
        read: SteadyRead,
        registers: Registers,
        now: &Moment,
        flash: &Flash,
    ) -> Option<EndlessLoop> {
        self.saved.take_if(|saved| saved.reads.len().max(saved.written.len()) > MAX_ACCESSES);
        if let Some(saved) = self.saved.take_if(|saved| saved.recurs(read, &registers, now)) {
            // A loop that only drives its outputs, as one that blinks does, waits for nothing.
            let is_poll = |read: &SteadyRead| {
                let is_own =
                    read.awaited == Awaited::Storage && saved.written.contains(&read.address);
                !is_own && !is_passed_on(flash, read.pc)
            };
            let polls: Vec<_> = saved.reads.iter().copied().filter(is_poll).collect();
            if saved.accesses > 1 && !polls.is_empty() {
                self.interval = 0;
                return Some(saved.into_loop(polls, now));
            }
        } else if now.time >= *self.next_save.get_or_insert(now.time + FIRST_INTERVAL) {
            self.saved = Some(Saved::new(registers, now));
            self.interval = self.interval.saturating_mul(2).max(FIRST_INTERVAL);
            self.next_save = Some(now.time.saturating_add(self.interval));
        }
        None
    }
}

/// A loop that only a handler, more input or the watchdog can end.
pub struct EndlessLoop {
    /// The reads that it waits on. There is at least one.
    polls: Vec<SteadyRead>,
    pub feeds_watchdog: bool,
    period: u64,
    saved: Saved,
}

impl EndlessLoop {
    /// Tells `host` what the loop at `pc` waits for, unless a handler may yet end the wait.
    pub fn report(&self, host: &mut Host, pc: WordAddress, flash: &Flash, handlers_run: bool) {
        let input_is_open = host.input.is_open();
        // Input may yet end the loop. Failing that, the gravest cause is the one to name.
        let rank = |awaited: &Awaited| match awaited {
            Awaited::Input if input_is_open => 0,
            Awaited::Unmodelled(_) => 1,
            Awaited::Input => 2,
            Awaited::Other(_) => 3,
            Awaited::Storage => 4,
        };
        let Some(awaited) = self.polls.iter().map(|read| read.awaited).min_by_key(rank) else {
            return;
        };
        let what = match awaited {
            _ if handlers_run && !self.ignores_handlers(flash) => return,
            Awaited::Unmodelled(name) => return host.fault(pc, FaultKind::PollsForEver(name)),
            _ if handlers_run => return,
            Awaited::Input if input_is_open && host.runs_out_clock => return,
            Awaited::Input if input_is_open => return host.await_input(),
            Awaited::Input => "more input",
            Awaited::Storage => "an I/O register that nothing changes",
            Awaited::Other(what) => what,
        };
        host.end_wait(pc, what, Stop::Halt);
    }

    /// Whether the loop tests nothing that a handler could change: no RAM, and no register but
    /// those that are not modelled.
    fn ignores_handlers(&self, flash: &Flash) -> bool {
        let (reads, pc) = (&self.saved.reads, self.saved.registers.0);
        let closing = flash.code_from(pc).take(LOOK_AHEAD).find_map(|(address, instruction)| {
            Some((instruction.target(address).filter(|&start| start <= pc)?, address))
        });
        let Some((start, end)) = closing else { return false };
        let body: Vec<_> =
            flash.code_from(start).take(LOOK_AHEAD).take_while(|&(at, _)| at <= end).collect();
        let reads_only_io = body.iter().all(|&(address, instruction)| {
            let loads = flash.effects(&instruction).has(SideEffects::LOADS);
            reads.iter().any(|read| read.pc == address)
                || !loads && instruction.flow() != Flow::Call
        });
        let is_unaffected = |read: &SteadyRead| {
            matches!(read.awaited, Awaited::Unmodelled(_)) || is_passed_on(flash, read.pc)
        };
        // A longer period would mean that control strays from the body. One is for its branch.
        let longest = body.iter().map(|(_, it)| u64::from(flash.core.cycles(it))).sum::<u64>() + 1;
        body.last().is_some_and(|&(last, _)| last == end)
            && reads_only_io
            && reads.iter().all(is_unaffected)
            && self.period <= longest * self.saved.iterations
    }
}

/// Whether the value that is read at `pc` is written out again before anything can test it, as in
/// `PORTB ^= 1` or `PORTB = PIND`.
fn is_passed_on(flash: &Flash, pc: WordAddress) -> bool {
    let code = flash.code_from(pc).take(LOOK_AHEAD).map(|(_, instruction)| instruction);
    let mut code = code.take_while(|instruction| instruction.flow() == Flow::Next);
    let Some(read) = code.next() else { return false };
    let mut holders = vec![read.d];
    matches!(read.op, Op::Sbi | Op::Cbi)
        || code.any(|next| {
            let effects = flash.effects(&next);
            let takes_it =
                holders.contains(&next.r) && effects.reads.contains(Cell::Register(next.r));
            holders.extend(takes_it.then_some(next.d));
            takes_it && effects.has(SideEffects::STORES) && next.op != Op::Push
        })
}
