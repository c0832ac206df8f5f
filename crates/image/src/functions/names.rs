//! Gives each range of the function table a name of its own.

use avrprof_isa::{ByteAddress, Flow};
use rustc_hash::FxHashMap;

use super::layout::Layout;
use super::starts::Starts;
use super::table::{Content, Function};
use crate::{Binding, Symbol, demangle};

pub(super) fn assign(layout: &Layout<'_>, starts: &Starts) -> Vec<Function> {
    let ends = starts.keys().skip(1).copied().chain([layout.end()]);
    let function = |((&start, &content), end): ((&u32, &Content), u32)| {
        let symbol = layout.symbol_at(start);
        let size = symbol.map(|symbol| symbol.size).filter(|&size| size > 0);
        Function {
            name: match symbol {
                Some(symbol) => demangle(&symbol.name).into_owned(),
                None => make_up(layout, start, content),
            },
            start: ByteAddress(start),
            end: ByteAddress(end),
            code_bytes: size.unwrap_or(end - start).min(layout.end() - start),
            content,
            symbol: layout.best.get(&start).copied(),
        }
    };
    let mut functions: Vec<_> = starts.iter().zip(ends).map(function).collect();

    let symbol = |function: &Function| function.symbol.map(|index| &layout.symbols[index]);
    let is_local = |symbol: &Symbol| symbol.binding == Binding::Local;
    let file = |function: &Function| Some(symbol(function)?.file.as_ref()?.to_string());
    // A global function keeps its plain name.
    qualify(&mut functions, |function| {
        let is_local = symbol(function).is_none_or(is_local);
        is_local.then(|| file(function).unwrap_or_else(|| function.start.to_string()))
    });
    while qualify(&mut functions, |function| Some(function.start.to_string())) {}
    functions
}

fn make_up(layout: &Layout<'_>, start: u32, content: Content) -> String {
    let calls_main = || {
        let call = layout.instruction(start).filter(|first| first.flow() == Flow::Call)?;
        layout.symbol_at(layout.target(&call, start)?).filter(|callee| callee.name == "main")
    };
    match content {
        Content::Data => format!("data_{}", ByteAddress(start)),
        _ if start == 0 && !layout.vectors.is_empty() => "__vectors".into(),
        _ if layout.vectors.first() == Some(&start) => "__init".into(),
        _ if layout.trampolines.contains(&start) => "__trampolines".into(),
        // The name that later releases of avr-libc give this part of the start-up code.
        _ if calls_main().is_some() => "__call_main".into(),
        _ => format!("sub_{}", ByteAddress(start)),
    }
}

/// Appends `@qualifier` to each name that repeats, and tells whether any did.
fn qualify(functions: &mut [Function], qualifier: impl Fn(&Function) -> Option<String>) -> bool {
    let mut uses = FxHashMap::<&str, u32>::default();
    for function in functions.iter() {
        *uses.entry(&function.name).or_default() += 1;
    }
    let repeats: Vec<_> =
        functions.iter().map(|function| uses[function.name.as_str()] > 1).collect();
    for (function, _) in functions.iter_mut().zip(&repeats).filter(|(_, repeats)| **repeats) {
        if let Some(qualifier) = qualifier(function) {
            function.name = format!("{}@{qualifier}", function.name);
        }
    }
    repeats.contains(&true)
}
