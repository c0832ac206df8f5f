//! Seeded random programs: C at several levels of optimisation, and assembly that no compiler writes.

use super::{Program, assert_holds, number};
use crate::support::Scratch;

const TYPES: [&str; 6] = ["uint8_t", "int8_t", "uint16_t", "int16_t", "uint32_t", "int32_t"];
const FUNCTIONS: usize = 7;
/// Each with the part that it is for.
const BUILDS: [(&str, &str); 7] = [
    ("-O0", "atmega128"),
    ("-O1", "atmega2560"),
    ("-O2", "atmega328p"),
    ("-O3", "atxmega128a1"),
    ("-Os", "atmega128"),
    ("-Os -mcall-prologues -mrelax", "atmega1284p"),
    ("-Os -flto", "at90usb162"),
];

struct Writer {
    state: u64,
    /// The function that is being written. It calls only those before it.
    function: usize,
}

impl Writer {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self
            .state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % limit
    }

    fn among<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    fn value(&mut self, depth: u32) -> String {
        if depth == 0 {
            let constant = self.below(300).to_string();
            return self.among(&["a", "b", "c", "input()", "array[b & 3]", &constant]).into();
        }
        let (a, b) = (self.value(depth - 1), self.value(depth - 1));
        match self.below(8) {
            0 => format!("({a} / (({b} & 63) + 1))"),
            1 => format!("((uint16_t){a} {} ({b} & 7))", self.among(&["<<", ">>"])),
            2 => format!("({}){a}", self.among(&TYPES)),
            _ => format!(
                "({a} {} {b})",
                self.among(&["+", "-", "*", "&", "|", "^", "<", ">=", "=="])
            ),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        (0..=self.below(3)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let (value, i, count) = (self.value(1), format!("i{depth}"), 1 + self.below(5));
        let (kind, callee) = (self.among(&TYPES), self.below(self.function.max(1)));
        match self.below(if depth == 0 { 6 } else { 14 }) {
            0 => format!("sink = {value};"),
            1 => format!("array[c & 3] = {value};"),
            2 if self.function > 0 => format!("c = f{callee}({value}, {});", self.value(0)),
            3 if self.function > 0 => format!("if (a & 1) return f{callee}({count}, {value});"),
            4 => format!("fill({});", self.among(&["array", "(uint8_t *)&c", "(uint8_t *)&b"])),
            2 | 3 | 5 => format!("{} = {};", self.among(&["a", "b", "c"]), self.value(2)),
            6 | 7 => format!(
                "if ({value} > {}) {{ {} }} else {{ {} }}",
                self.value(0),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            8 => format!(
                "for ({kind} {i} = 0; {i} < {count}; {i}++) {{ {} a += {i}; }}",
                self.block(depth - 1)
            ),
            9 => format!(
                "for ({kind} {i} = {value} & 3; {i} > 0; {i}--) {{ {} }}",
                self.block(depth - 1)
            ),
            10 => format!(
                "for (uint8_t *{i} = array; {i} != array + 4; {i}++) {{ if (*{i} == 9) break; {} }}",
                self.block(depth - 1)
            ),
            11 => format!(
                "for (uint8_t {i} = {value}; {i}; {i} >>= 3) {{ {} }}",
                self.block(depth - 1)
            ),
            12 => format!("hooks[{value} & 1](array);"),
            _ => {
                let cases = (count..count + 9)
                    .map(|case| format!("case {case}: {} break;\n", self.statement(0)));
                format!("switch (({kind}){value} % 16) {{ {} }}", cases.collect::<String>())
            }
        }
    }
}

fn program(seed: u64) -> String {
    let mut writer = Writer { state: seed, function: 0 };
    let mut text = "#include <stdint.h>
        volatile uint8_t sink;
        volatile uint32_t wide = 1;
        __attribute__((noinline)) uint8_t input(void) { static uint16_t s; s = s * 25173 + 13849; return s >> 8; }
        __attribute__((noinline)) void fill(uint8_t *to) { *to = input(); }
        void deep(uint8_t *to) { uint8_t a[50]; fill(a); *to = a[0]; }
        void (*volatile hooks[])(uint8_t *) = {fill, deep};\n"
        .to_owned();
    for function in 0..FUNCTIONS {
        writer.function = function;
        let [result, a, b, c] = [(); 4].map(|()| writer.among(&TYPES));
        let bytes = writer.among(&["4", "4", "9", "80"]);
        text += &format!(
            "__attribute__((noinline)) {result} f{function}({a} a, {b} b) {{ {c} c = 1; uint8_t array[{bytes}] = {{1}};\n{}{} return a + c; }}\n",
            writer.block(2),
            writer.block(1)
        );
    }
    let calls = String::from_iter(
        (0..FUNCTIONS).map(|it| format!("sink = f{it}(input() * wide, input() * wide);")),
    );
    text + &format!(
        "int main(void) {{ for (uint8_t i = 0; i < 30; i++) {{ {calls} wide = i & 1 ? 1 : 0x9e3779b9 * i; }} return 0; }}"
    )
}

fn check(seeds: std::ops::Range<u64>) {
    let (mut all, mut timed, mut answered) = (0, 0, 0);
    for (seed, (level, part)) in seeds.flat_map(|seed| BUILDS.map(|build| (seed, build))) {
        let flags = format!("{level} -mmcu={part} -std=gnu99 -w -fwrapv -fstack-usage");
        let name = format!("seed{seed}");
        let flags = Vec::from_iter(flags.split(' '));
        let scratch = Scratch::new();
        scratch.write(&format!("{name}.c"), program(seed));
        // The largest programs do not fit the smallest parts.
        let mut build = scratch.command("avr-gcc");
        if !build
            .args(&flags)
            .args([&format!("{name}.c"), "-o", "it.elf"])
            .output()
            .unwrap()
            .status
            .success()
        {
            continue;
        }
        let program = Program { scratch, elf: "it.elf".into() };
        let mut bounds = program.run("bound", "--format json").json();
        if bounds["unknown"].to_string().contains("or if it cannot") {
            // A constant happens to equal the address of a function.
            let answers = (0..FUNCTIONS).map(|it| format!("--calls f{it}=fill,deep "));
            bounds = program.run("bound", &(answers.collect::<String>() + "--format json")).json();
            answered += 1;
        }
        assert!(!bounds["stack_bytes"].is_null(), "{name} {level}: {}", bounds["unknown"]);
        if bounds["verdict"] == "fits" {
            let run = program.run("profile", "--stop-after 20M --format json").json();
            assert_holds(&format!("{name} {level}"), &bounds, &run);
        }
        if !level.contains("-flto") {
            assert_frames(
                &format!("{name} {level}"),
                &bounds,
                &program.scratch.read(&format!("{name}.su")),
            );
        }
        all += 1;
        timed += u32::from(!bounds["max_cycles"].is_null());
    }
    println!(
        "{timed} of {all} programs have a bound on their cycles, and {answered} needed --calls"
    );
    assert!(timed > 0);
}

/// Each call of the deepest chain has the frame that the compiler reports.
#[track_caller]
fn assert_frames(name: &str, bounds: &serde_json::Value, usage: &str) {
    for frame in bounds["chain"].as_array().unwrap() {
        let function = format!(":{}\t", frame["function"].as_str().unwrap());
        if let Some(line) = usage.lines().find(|line| line.contains(&function)) {
            assert_eq!(
                number(&frame["bytes"]).to_string(),
                line.split('\t').nth(1).unwrap(),
                "{name}: {line}"
            );
        }
    }
}

#[test]
fn no_run_of_a_random_program_exceeds_its_bounds() {
    check(0..4);
}

#[test]
#[ignore = "takes about five minutes"]
fn nor_does_a_run_of_many_more() {
    check(4..100);
    (5..100).for_each(check_assembly);
}

/// A few steps of arithmetic on related values, so that the ranges and the links decide many branches.
fn arithmetic(writer: &mut Writer) -> String {
    let step = |writer: &mut Writer| {
        let [d, r] = [(); 2].map(|()| 24 + writer.below(4));
        let any = writer.below(256);
        let k = [0, 1, 2, 127, 128, 255, any][writer.below(7)];
        let (pair, other) = (d & !1, d & !1 ^ 2);
        match writer.below(10) {
            0 => format!(
                "{} r{d}, r{r}",
                writer.among(&["add", "adc", "sub", "sbc", "and", "or", "eor", "mov", "cp", "cpc"])
            ),
            1 => format!(
                "{} r{d}, {k}",
                writer.among(&["subi", "sbci", "andi", "ori", "cpi", "ldi"])
            ),
            2 => format!(
                "{} r{d}",
                writer.among(&["inc", "dec", "neg", "com", "lsr", "asr", "ror", "swap", "tst"])
            ),
            3 => format!("{} r{pair}, {}", writer.among(&["adiw", "sbiw"]), k % 64),
            4 => format!("movw r{pair}, r{other}"),
            5 => {
                format!("subi r{pair}, {k}\nsbci r{}, {}", pair + 1, [0, 255, any][writer.below(3)])
            }
            6 => format!("cp r{pair}, r{other}\ncpc r{}, r{}", pair + 1, other + 1),
            7 => format!("ldi r18, {k}\nadd r{pair}, r18\nadc r{}, r1", pair + 1),
            8 => format!("cpi r{d}, {k}"),
            _ => format!("sub r{pair}, r{other}\nsbc r{}, r{}", pair + 1, other + 1),
        }
    };
    (0..=writer.below(3)).map(|_| step(writer) + "\n").collect()
}

fn check_assembly(seed: u64) {
    const COUNT: usize = 400;
    let (mut writer, scratch) = (Writer { state: seed, function: 0 }, Scratch::new());
    let mut assembly = String::new();
    for function in 0..COUNT {
        assembly += &format!(
            ".global f{function}\n.type f{function}, @function\nf{function}: movw r26, {}\n",
            writer.among(&["r22", "r24"])
        );
        // Only the path that takes no branch is slowest, so a way that is wrongly closed shows.
        for _ in 0..3 {
            let branch = writer
                .among(&["breq", "brne", "brcs", "brcc", "brmi", "brpl", "brlt", "brge", "brvs"]);
            assembly += &format!("{}{branch} 1f\n", arithmetic(&mut writer));
        }
        assembly += &format!("nop\nnop\n1: ret\n.size f{function}, . - f{function}\n");
    }
    scratch.write("steps.S", assembly);
    let each =
        |line: &str| String::from_iter((0..COUNT).map(|it| line.replace('#', &it.to_string())));
    let text = format!(
        "{}volatile unsigned a, b;
         unsigned char byte(void) {{
             static unsigned long s; static const unsigned char edges[] = {{0, 1, 2, 126, 127, 128, 254, 255}};
             s = s * 1664525 + 1013904223;
             return s >> 31 ? edges[s >> 20 & 7] : s >> 16;
         }}
         int main(void) {{ for (int i = 0; i < 1000; i++) {{ a = byte() << 8 | byte(); b = byte() << 8 | byte(); {} }} return 0; }}",
        each("void f#(unsigned, unsigned);\n"),
        each("f#(a, b);")
    );
    let elf = scratch.build_text("steps.c", &text, &["-std=gnu99", "steps.S"]);
    let (bounds, _) = Program { scratch, elf }.check("");
    assert!(bounds["functions"].as_array().unwrap().len() > COUNT);
}

#[test]
fn no_way_out_of_a_branch_is_wrongly_closed() {
    (0..5).for_each(check_assembly);
}
