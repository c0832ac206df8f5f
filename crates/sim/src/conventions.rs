//! How firmware speaks to a simulator: avrtest's calls, simavr's registers, and the markers of
//! `firmware/avrprof.h`. Calls and markers take no cycles, and do not count as instructions.

use avrprof_isa::{DataAddress, Instruction, Op, Reg, WordAddress};

use crate::Flash;
use crate::{FaultKind, Machine, Stop, WarningKind};

/// A marker is `RJMP .+4` over an illegal opcode from this one up, and over an operand.
const FIRST_MARKER: u16 = 0xfff8;
const AVRTEST_WORD: u16 = 0xffff;
const ARGUMENT: Reg = Reg::new(24);
/// The registers of a 32-bit result, or of two 16-bit ones.
const RESULT: std::ops::Range<usize> = 22..26;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Request {
    /// These three have the flash address of a string.
    Begin(u16),
    End(u16),
    PrintLiteral(u16),
    /// The register pair points to a string in RAM.
    PrintString(Reg),
    Print(Reg),
    PrintError(Reg),
    Read,
    Exit(Reg),
    Abort,
    /// Reads or resets the count of cycles or of instructions.
    Counters,
    /// Start-up code aborts with this if the program starts a second time.
    AbortIfRepeated,
    /// Start-up code asks for `argc` and `argv`.
    Arguments,
    Unknown(u8),
}

impl Request {
    /// What `instruction` at `address` asks for, if anything, and the address after the request.
    pub fn at(
        flash: &Flash,
        address: WordAddress,
        instruction: &Instruction,
    ) -> Option<(Self, WordAddress)> {
        let (request, words) = match instruction.op {
            Op::Cpse if instruction.d == instruction.r => {
                let is_call = flash.word(address.offset(1)) == AVRTEST_WORD;
                (is_call.then(|| Self::of_avrtest(instruction.d.number()))?, 2)
            }
            Op::Rjmp if instruction.k == 2 => (Self::of_marker(flash, address)?, 3),
            _ => return None,
        };
        // A ring of requests around the whole flash would loop without the clock moving.
        Some((request, address.offset(words))).filter(|&(_, next)| flash.wrap(next) == next)
    }

    fn of_avrtest(number: u8) -> Self {
        match number {
            4 => Self::Counters,
            24 => Self::PrintError(ARGUMENT),
            25 => Self::AbortIfRepeated,
            27 => Self::Arguments,
            28 => Self::Read,
            29 => Self::Print(ARGUMENT),
            30 => Self::Exit(ARGUMENT),
            31 => Self::Abort,
            _ => Self::Unknown(number),
        }
    }

    fn of_marker(flash: &Flash, address: WordAddress) -> Option<Self> {
        let operand = address.offset(2);
        // A register is given as the source of a move.
        let source = |op| flash.instruction(operand).filter(|it| it.op == op).map(|it| it.r);
        Some(match flash.word(address.offset(1)).checked_sub(FIRST_MARKER)? {
            0 => Self::Begin(flash.word(operand)),
            1 => Self::End(flash.word(operand)),
            2 => Self::PrintLiteral(flash.word(operand)),
            3 => Self::PrintString(source(Op::Movw)?),
            4 => Self::Print(source(Op::Mov)?),
            5 => Self::Exit(source(Op::Movw)?),
            _ => return None,
        })
    }
}

fn text(start: u16, byte: impl Fn(u16) -> Option<u8>) -> Vec<u8> {
    (start..=u16::MAX).map_while(|address| byte(address).filter(|&byte| byte != 0)).collect()
}

impl Flash {
    pub(crate) fn text(&self, start: u16) -> Vec<u8> {
        text(start, |address| self.filled().get(usize::from(address)).copied())
    }
}

impl Machine {
    /// Does what the instruction at the program counter requests. Returns where to go on, unless
    /// the run ends here or has to wait.
    #[cold]
    pub(crate) fn serve(&mut self, instruction: &Instruction) -> Option<WordAddress> {
        let (request, next) = Request::at(&self.program.flash, self.pc, instruction)?;
        self.disturb_poll();
        let registers = &self.state.registers;
        match request {
            Request::Begin(name) => self.begin_region(name),
            Request::End(name) => self.end_region(name),
            Request::PrintLiteral(start) => self.print(&self.program.flash.text(start)),
            Request::PrintString(pointer) => {
                self.print(&text(self.state.pair(pointer), |at| self.peek(DataAddress(at))));
            }
            Request::Print(register) => self.print(&[registers[register.index()]]),
            Request::PrintError(register) => {
                self.host.error_output.push(registers[register.index()]);
            }
            Request::Read => {
                let byte = self.host.input.next();
                if byte.is_none() && self.host.input.is_open() {
                    self.await_input();
                    return None;
                }
                self.state.set_pair(ARGUMENT, byte.map_or(u16::MAX, u16::from));
            }
            Request::Exit(status) => {
                self.stop(Stop::Exit(self.state.pair(status) as i16));
                return None;
            }
            Request::Abort => {
                self.fault(FaultKind::Abort);
                return None;
            }
            Request::Counters => self.use_counters(registers[ARGUMENT.index()]),
            Request::AbortIfRepeated => {
                if std::mem::replace(&mut self.host.has_started, true) {
                    self.fault(FaultKind::StartedAgain);
                    return None;
                }
            }
            Request::Arguments => self.state.registers[RESULT].fill(0),
            Request::Unknown(number) => self.warn(WarningKind::UnknownCall(number)),
        }
        Some(next)
    }

    /// Command 0 reads the cycles and 1 the instructions. Bits 3 and 4 reset them.
    fn use_counters(&mut self, command: u8) {
        for (index, origin) in self.host.counter_origins.into_iter().enumerate() {
            let (reads, resets) = (usize::from(command) == index, command & 8 << index != 0);
            if !reads && !resets {
                continue;
            }
            let count = if index == 0 { self.cycles } else { self.instructions() };
            if resets {
                self.host.counter_origins[index] = count;
            } else {
                let since = count.wrapping_sub(origin) as u32;
                self.state.registers[RESULT].copy_from_slice(&since.to_le_bytes());
            }
        }
        if (2..8).contains(&command) {
            self.warn(WarningKind::UnknownCounter(command));
        }
    }

    /// A write to simavr's console, whose lines end with CR, LF or both.
    pub(crate) fn write_console(&mut self, byte: u8) {
        let previous = self.host.console_line_end.take();
        if !matches!(byte, b'\r' | b'\n') {
            self.print(&[byte]);
        } else if previous.is_none_or(|previous| previous == byte) {
            self.host.console_line_end = Some(byte);
            self.print(b"\n");
        }
    }

    /// A write to simavr's command register.
    pub(crate) fn obey_command(&mut self, command: u8) {
        match command {
            3 => self.loop_usart_back(),
            4 => self.stop(Stop::Exit(0)),
            5 => self.stop(Stop::Exit(1)),
            _ => {}
        }
    }
}
