//! The programs of `benches/workloads`.

use super::{Scratch, project_path};

/// The programs by which speed is judged, and the checksums that simavr and QEMU print.
pub const FOUR: [(&str, &str); 4] = [
    ("looped", "a9abe425"),
    ("unrolled", "5117803c"),
    ("compiled", "eb698dc5"),
    ("branchy", "00251aaf"),
];

/// The others that need no interrupt.
pub const MORE: [&str; 6] =
    ["karatsuba", "signatures", "exchange", "cipher", "structures", "floats"];

pub fn path(relative: &str) -> String {
    project_path(relative).to_str().unwrap().to_owned()
}

/// Builds a program of `benches/workloads` for `part`, and returns the ELF file's path.
pub fn build(scratch: &Scratch, workload: &str, part: &str, flags: &[&str]) -> String {
    let elf = scratch.path(&format!("{workload}-{part}-{}.elf", flags.concat().replace('/', "-")));
    let elf = elf.to_str().unwrap();
    let own = |file: &str| format!("benches/workloads/{file}");
    let sources = match workload {
        "sketch" => {
            scratch.tool(&path(".ci/build-sketch"), &[part, &path(&own("sketch.ino")), elf]);
            return elf.to_owned();
        }
        "functions" => vec![own("functions.S")],
        "karatsuba" => vec![own("karatsuba.c"), "firmware/asm/karatsuba_256.S".to_owned()],
        "cipher" => vec![own("cipher.c"), "firmware/examples/ascon/ascon.c".to_owned()],
        "exchange" => {
            let curves = ["x25519", "p256"].map(|curve| format!("firmware/asm/{curve}.S"));
            [&[own("exchange.c")], &curves[..]].concat()
        }
        "signatures" => {
            let kernels =
                "mod_add mod_sub modexp_binary modexp_window montgomery montgomery_reduce rps";
            let kernels = kernels.split(' ').map(|kernel| format!("firmware/asm/{kernel}.S"));
            kernels.chain([own("signatures.c"), "firmware/examples/rsa/rsa.c".to_owned()]).collect()
        }
        _ => vec![own(&format!("{workload}.c")), own("kernels.S")],
    };
    let sources: Vec<_> = sources.iter().map(|source| path(source)).collect();
    let part = format!("-mmcu={part}");
    let level = if workload == "structures" { "-O2" } else { "-Os" };
    let mut arguments =
        vec![&*part, "-std=gnu99", level, "-gdwarf-2", "-Wall", "-Wextra", "-Werror"];
    arguments.extend(["-o", elf].iter().chain(flags));
    arguments.extend(sources.iter().map(String::as_str));
    scratch.tool("avr-gcc", &arguments);
    elf.to_owned()
}
