//! A gate of 100 kernels, each with every check on 100 runs, beside the same 100 `call` commands.

mod common;

use std::fmt::Write;

use common::{Scratch, heading, medians, row, time};

const METHODS: [&str; 5] =
    ["operand-scanning", "product-scanning", "hybrid", "operand-caching", "karatsuba"];

fn main() {
    let scratch = Scratch::new();
    let (mut config, mut calls) = (String::new(), Vec::new());
    for method in METHODS {
        for bytes in (8..48).step_by(2) {
            let bits = (8 * bytes).to_string();
            let kernel = scratch.avrprof(&["gen", method, "--bits", &bits, "--name", "kernel"]);
            let source = format!("{method}-{bits}.S");
            let elf = scratch.build_text(&source, &kernel.expect(0).stdout, &["-nostartfiles"]);
            let operand = format!("secret:{bytes}");
            let arguments = [format!("out:{}", 2 * bytes), operand.clone(), operand];
            _ = writeln!(config, "[[case]]\nname = '{elf}'\nfile = '{elf}'\nfunction = 'kernel'");
            _ = writeln!(config, "args = {arguments:?}\ncheck = 'mul'");

            let mut call = scratch.avrprof_command();
            call.args(["call", &elf, "kernel", "--check", "mul", "--runs", "100"]).args(arguments);
            calls.push(call);
        }
    }
    scratch.write("avrprof.toml", config);
    scratch.avrprof(&["gate", "--update"]).expect(0);

    let [gate, separate] =
        medians(|| [time(scratch.avrprof_command().arg("gate")), calls.iter_mut().map(time).sum()]);
    heading("Seconds for kernels of 64 to 368 bits", &["cases", "gate", "calls", "ratio"]);
    let [gate, separate, ratio] =
        [gate, separate, separate / gate].map(|figure| format!("{figure:.2}"));
    row(&[&calls.len(), &gate, &separate, &ratio]);
}
