//! What makes a call doubtful before any run is made. `call` and `prove` both warn of it.

use std::ops::Range;

use avrprof_isa::{Flow, WordAddress};
use avrprof_report::wording::counted;
use avrprof_report::{Warning, WarningKind};
use avrprof_sim::Machine;

use crate::argument::Argument;
use crate::callee::MAX_BYTES_IN_REGISTERS;
use crate::request::Request;

/// `machine` has run the start-up code.
pub fn of(request: &Request, machine: &Machine) -> Vec<Warning> {
    let setups = request.setups.iter().map(|it| (&it.function, it.entry, it.arguments.clone()));
    let calls = [(&request.function, request.entry, request.own.clone())].into_iter().chain(setups);
    let misfits = calls.filter_map(|(name, entry, passed)| misfit(request, name, entry, passed));
    let mut all = Vec::from_iter(misfits.map(|it| Warning::new(WarningKind::WrongArguments, it)));
    all.extend(runs_on(request, machine).map(|next| {
        let message = format!("`{}` has no `ret`, and runs on into `{next}`", request.function);
        Warning::new(WarningKind::Abi, message)
    }));
    all.extend(lacks_data(request, machine).unwrap_or(false).then(|| {
        let message = "the start-up code leaves `.data` without its values, as it would on a chip; \
                       in assembly, `.global __do_copy_data` asks for them";
        Warning::new(WarningKind::UninitializedData, message)
    }));
    all
}

/// How the arguments that are `passed` to `function` differ from its prototype, if that is known.
fn misfit(
    request: &Request,
    function: &str,
    entry: WordAddress,
    passed: Range<usize>,
) -> Option<String> {
    let (image, entry) = (request.target.image(), entry.byte());
    // A compiler's clone, such as `f.constprop.0`, takes other arguments than its prototype says,
    // and so does a function that returns its result through a pointer.
    if image.functions().at(entry)?.name.contains('.')
        || image.result_type(entry)?.bytes > MAX_BYTES_IN_REGISTERS
        || passed.clone().any(|index| request.register(index).is_some())
    {
        return None;
    }
    let (parameters, arguments) = (image.parameters(entry)?, &request.arguments[passed.clone()]);
    let size = |argument: &Argument| if argument.is_pointer() { 2 } else { argument.bytes() };
    // Each argument takes whole pairs of registers, and a structure may be given in pieces.
    let pairs = |bytes: usize| bytes.div_ceil(2);
    if parameters.len() != arguments.len() {
        let needed: usize = parameters.iter().map(|it| pairs(it.bytes as usize)).sum();
        return (needed != arguments.iter().map(size).map(pairs).sum::<usize>()).then(|| {
            let takes = counted(parameters.len() as u64, "argument");
            format!("`{function}` takes {takes}, and the call gives {}", arguments.len())
        });
    }
    parameters.iter().zip(arguments).zip(passed).find_map(|((parameter, argument), index)| {
        let (bytes, given) = (parameter.bytes as usize, size(argument));
        let name = request.name(index);
        let declared = format!("`{function}` takes {} there", counted(bytes as u64, "byte"));
        if argument.is_pointer() && !parameter.is_pointer {
            let secret = if argument.is_secret() { "secret-" } else { "" };
            let bits = 8 * bytes.next_power_of_two().min(8);
            Some(format!(
                "{name} is a pointer, and {declared} by value, as in `{secret}u{bits}:rand`"
            ))
        } else {
            (given < bytes || pairs(given) != pairs(bytes))
                .then(|| format!("{name} passes {}, and {declared}", counted(given as u64, "byte")))
        }
    })
}

/// The function that this one falls into if it takes no branch, where that cannot be meant: its
/// reference, or one that was compiled from C. Assembly often falls from one label into the next.
fn runs_on<'a>(request: &'a Request, machine: &Machine) -> Option<&'a str> {
    let image = request.target.image();
    let (mut at, mut end) = (request.entry, image.functions().at(request.entry.byte())?.end);
    loop {
        let instruction = machine.program.flash.instruction(at)?;
        let flow = instruction.flow();
        at = match flow {
            Flow::Next | Flow::Branch | Flow::Skip | Flow::Call => {
                at.offset(instruction.words() as i32)
            }
            Flow::Jump => {
                image.target(&instruction, at).filter(|&to| to > at && to.byte() < end)?
            }
            _ => return None,
        };
        if at.byte() >= end {
            // A call at the very end is of a function that never returns.
            let next = image.functions().at(at.byte()).filter(|_| flow != Flow::Call)?;
            if request.reference == Some(at) || image.result_type(next.start).is_some() {
                return Some(&next.name);
            }
            end = next.end;
        }
    }
}

/// libgcc's code that copies `.data` is linked only if something names it, as a compiler does.
fn lacks_data(request: &Request, machine: &Machine) -> Option<bool> {
    let image = request.target.image();
    let (start, initial) = (image.static_data().next()?.start, image.section(".data")?);
    let found = machine.state.data.get(start.index()..)?.get(..initial.len())?;
    let is_blank = found != initial && found.iter().all(|&byte| byte == 0);
    Some(is_blank && image.symbol("__do_copy_data").is_none())
}
