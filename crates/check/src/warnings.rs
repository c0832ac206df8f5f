//! What makes a call doubtful before any run is made. `call` and `prove` both warn of it.

use avrprof_report::wording::counted;
use avrprof_report::{Warning, WarningKind};
use avrprof_sim::Machine;

use crate::argument::Argument;
use crate::callee::MAX_BYTES_IN_REGISTERS;
use crate::request::Request;

/// `machine` has run the start-up code.
pub fn of(request: &Request, machine: &Machine) -> Vec<Warning> {
    let misfit = misfit(request).map(|it| Warning::new(WarningKind::WrongArguments, it));
    let uncopied = lacks_data(request, machine).unwrap_or(false).then(|| {
        let message = "the start-up code leaves `.data` without its values, as it would on a chip; \
                       in assembly, `.global __do_copy_data` asks for them";
        Warning::new(WarningKind::UninitializedData, message)
    });
    misfit.into_iter().chain(uncopied).collect()
}

/// How the arguments differ from the function's prototype, if that is known.
fn misfit(request: &Request) -> Option<String> {
    let (image, entry) = (request.target.image(), request.entry.byte());
    // A compiler's clone, such as `f.constprop.0`, takes other arguments than its prototype says,
    // and so does a function that returns its result through a pointer.
    if image.functions().at(entry)?.name.contains('.')
        || image.result_type(entry)?.bytes > MAX_BYTES_IN_REGISTERS
        || request.own.clone().any(|index| request.register(index).is_some())
    {
        return None;
    }
    let (parameters, arguments) =
        (image.parameters(entry)?, &request.arguments[request.own.clone()]);
    let passed = |argument: &Argument| if argument.is_pointer() { 2 } else { argument.bytes() };
    // Each argument takes whole pairs of registers, and a structure may be given in pieces.
    let pairs = |bytes: usize| bytes.div_ceil(2);
    if parameters.len() != arguments.len() {
        let needed: usize = parameters.iter().map(|it| pairs(it.bytes as usize)).sum();
        return (needed != arguments.iter().map(passed).map(pairs).sum::<usize>()).then(|| {
            let takes = counted(parameters.len() as u64, "argument");
            format!("`{}` takes {takes}, and the call gives {}", request.function, arguments.len())
        });
    }
    parameters.iter().zip(arguments).enumerate().find_map(|(index, (parameter, argument))| {
        let (bytes, given) = (parameter.bytes as usize, passed(argument));
        let name = request.name(index);
        let declared =
            format!("`{}` takes {} there", request.function, counted(bytes as u64, "byte"));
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

/// libgcc's code that copies `.data` is linked only if something names it, as a compiler does.
fn lacks_data(request: &Request, machine: &Machine) -> Option<bool> {
    let image = request.target.image();
    let (start, initial) = (image.static_data().next()?.start, image.section(".data")?);
    let found = machine.state.data.get(start.index()..)?.get(..initial.len())?;
    let is_blank = found != initial && found.iter().all(|&byte| byte == 0);
    Some(is_blank && image.symbol("__do_copy_data").is_none())
}
