//! What `call` holds a function to. Each module is one check, and [`make`] is the list of them.

mod abi;
mod constant_time;
mod interrupts;
mod memory;
mod result;
mod wiped;

use crate::check::Check;
use crate::options::CheckName;
use crate::plan::Plan;

/// The check called `name`, unless it is one that must be asked for. The error is why this call
/// goes without it.
pub fn make<'a>(
    name: CheckName,
    plan: &'a Plan<'a>,
) -> Option<Result<Box<dyn Check + 'a>, &'static str>> {
    plan.options.asks_for(name).then(|| make_asked(name, plan))
}

fn make_asked<'a>(
    name: CheckName,
    plan: &'a Plan<'a>,
) -> Result<Box<dyn Check + 'a>, &'static str> {
    if plan.options.skip_check.contains(&name) {
        return Err("it was turned off");
    }
    Ok(match name {
        CheckName::Result => Box::new(result::Comparison::new(plan)?),
        CheckName::Abi => Box::new(abi::Abi::new(plan)),
        CheckName::Memory => Box::new(memory::Memory::new(plan)),
        CheckName::ConstantTime => Box::new(constant_time::ConstantTime::new(plan)?),
        CheckName::Wiped => Box::new(wiped::Wiped::new(plan)?),
        CheckName::Interrupts => Box::new(interrupts::Interrupts::new(plan)),
    })
}
