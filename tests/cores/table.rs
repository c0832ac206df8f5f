//! The table of parts against what avr-gcc, the assembler and avr-libc's headers say of each.

use avrprof_isa::{CpuVersion, Features, Instruction, Op, Reg};
use avrprof_sim::part::classic::TimerLayout;
use avrprof_sim::part::io::{Model, Unit};
use avrprof_sim::part::modern::ControllerSpec;
use avrprof_sim::{Config, Part, part};

use crate::support::{Scratch, finish};

/// Each macro of avr-libc that the table has a value for, if the part's header defines it.
fn claims(part: &Part) -> Vec<(String, usize)> {
    let mut claims = vec![
        ("RAMSTART".to_owned(), part.ram_start.into()),
        ("RAMEND".to_owned(), part.ram_end() as usize),
        ("FLASHEND".to_owned(), part.flash_bytes as usize - 1),
        ("E2END".to_owned(), part.eeprom_bytes.saturating_sub(1) as usize),
        ("__AVR_ARCH__".to_owned(), part.family.into()),
        ("_VECTORS_SIZE".to_owned(), 2 * part.vector_words as usize * part.vectors.len()),
    ];
    claims.extend(part.io.ccp.map(|address| ("CCP".to_owned(), address)));
    claims.push(("SE".to_owned(), part.io.sleep.enable.1.into()));
    let vectors = part.vectors.iter().enumerate().skip(1).filter(|(_, name)| !name.is_empty());
    claims.extend(vectors.map(|(number, name)| (format!("{name}_vect_num"), number)));
    claims.extend(part.io.units.iter().flat_map(|unit| of_unit(part, unit)));
    claims
}

fn of_unit(part: &Part, Unit { names, model, power }: &Unit) -> Vec<(String, usize)> {
    let name = names.first().map_or("", String::as_str);
    let n = name.trim_start_matches(|letter: char| !letter.is_numeric());
    let mut claims = Vec::new();
    let mut claim = |pattern: &str, value: usize| {
        claims.push((pattern.replace('#', n).replace('@', name), value));
    };
    if let Some(bit) = power {
        claim(&format!("PR{}", name.replace("TC", "TIM")), bit.1.into());
    }
    match model {
        Model::PinInterrupts(spec) => {
            let external = spec.external.iter().map(|it| (it.interrupt, "INT", "INTF"));
            for (interrupt, enable, flag) in
                external.chain(spec.changes.iter().map(|it| (it.interrupt, "PCIE", "PCIF")))
            {
                let vector = &part.vectors[usize::from(interrupt.vector)];
                let number = vector.trim_start_matches(|letter: char| !letter.is_numeric());
                claim(&format!("{enable}{number}"), interrupt.enable.1.into());
                claim(&format!("{flag}{number}"), interrupt.flag.1.into());
            }
        }
        Model::Adc(adc) => {
            [("ADCSRA", adc.control), ("ADCL", adc.result), ("ADC_vect_num", adc.vector.into())]
                .into_iter()
                .for_each(|(it, at)| claim(it, at))
        }
        Model::Comparator(comparator) => claim("ACSR", comparator.control),
        Model::VectorSelect(bit) => claim("IVSEL", bit.1.into()),
        Model::ResetStatus(reset) => ["MCUSR", "MCUCSR", "RSTFLR", "RST_STATUS"]
            .iter()
            .for_each(|it| claim(it, reset.status)),
        Model::Watchdog(watchdog) => {
            ["WDTCR", "WDTCSR"].iter().for_each(|it| claim(it, watchdog.control))
        }
        Model::WindowWatchdog(watchdog) => claim("WDT_CTRL", watchdog.base),
        Model::InterruptController(ControllerSpec::Pmic { base }) => claim("PMIC_STATUS", *base),
        Model::Clock(clock) => claim("OSC_STATUS", clock.status),
        Model::Nvm(nvm) => {
            [("NVM_ADDR0", nvm.base), ("NVM_STATUS", nvm.status), ("NVM_INTCTRL", nvm.interrupts)]
                .into_iter()
                .for_each(|(it, at)| claim(it, at))
        }
        Model::Eeprom(eeprom) => ["EECR", "EEDR", "EEARL"]
            .into_iter()
            .zip(eeprom.control..)
            .for_each(|(it, at)| claim(it, at)),
        Model::Port(port) => [(&*name.replace("PORT", "PIN"), port.pin), ("@", port.port)]
            .into_iter()
            .for_each(|(it, at)| claim(it, at)),
        Model::Ports(ports) => names
            .iter()
            .zip(&ports.ports)
            .for_each(|(it, port)| claim(&format!("{it}_DIR"), port.0)),
        Model::Timers(spec) => {
            for (timer, name) in spec.timers.iter().zip(names) {
                claim(&format!("{name}_CTRLA"), timer.base);
                claim(&format!("{name}_OVF_vect_num"), timer.first_vector.into());
            }
            spec.channels
                .iter()
                .enumerate()
                .for_each(|(n, &at)| claim(&format!("EVSYS_CH{n}MUX"), at));
        }
        Model::Usart(usart) => {
            let names = match part.core {
                CpuVersion::Avrxm => [
                    "@_STATUS",
                    "@_CTRLB",
                    "@_CTRLC",
                    "@_BAUDCTRLA",
                    "@_BAUDCTRLB",
                    "@_DATA",
                    "@_RXC_vect_num",
                ],
                _ => {
                    ["UCSR#A", "UCSR#B", "UCSR#C", "UBRR#L", "UBRR#H", "UDR#", "USART#_RX_vect_num"]
                }
            };
            let [low, high] = usart.baud;
            let values = [
                usart.status,
                usart.control,
                usart.format,
                low,
                high,
                usart.sent,
                usart.vectors[0].into(),
            ];
            names.into_iter().zip(values).for_each(|(it, at)| claim(it, at));
        }
        Model::Timer(timer) => {
            claim("TCNT#", timer.count);
            for (unit, address) in ["OCR#A", "OCR#B", "OCR#C"].into_iter().zip(timer.compare) {
                address.into_iter().for_each(|address| claim(unit, address));
            }
            if let TimerLayout::Narrow { control_a, control_b }
            | TimerLayout::Wide { control_a, control_b, .. } = timer.layout
            {
                claim("TCCR#A", control_a);
                claim("TCCR#B", control_b);
            }
            let names = [
                "OCF#A OCIE#A COMPA",
                "OCF#B OCIE#B COMPB",
                "OCF#C OCIE#C COMPC",
                "TOV# TOIE# OVF",
                "ICF# ICIE# CAPT",
            ];
            for (names, interrupt) in names.into_iter().zip(timer.interrupts) {
                let (names, Some(interrupt)) = (Vec::from_iter(names.split(' ')), interrupt) else {
                    continue;
                };
                claim(names[0], interrupt.flag.1.into());
                claim(names[1], interrupt.enable.1.into());
                claim(&format!("TIMER#_{}_vect_num", names[2]), interrupt.vector.into());
                claim("TIFR#", interrupt.flag.0);
                claim("TIMSK#", interrupt.enable.0);
            }
        }
        _ => {}
    }
    claims
}

/// Whether avr-gcc has the part, with its header.
fn is_known(scratch: &Scratch, part: &Part) -> bool {
    let question = [format!("-mmcu={}", part.name), format!("-print-file-name=crt{}.o", part.name)];
    finish(scratch.command("avr-gcc").args(question), b"").stdout.contains('/')
}

/// Where Microchip's device file and avr-libc 2.0's header differ, and the table follows the file.
const DIFFERENCES: &str = include_str!("differences.txt");

#[test]
fn memories_vectors_and_registers_are_those_of_avr_libc() {
    let scratch = Scratch::new();
    let (mut parts, mut compared, mut differences) = (0, 0, String::new());
    for part in part::all().filter(|part| is_known(&scratch, part)) {
        let mut source = "#define __AVR_LIBC_DEPRECATED_ENABLE__\n#include <avr/io.h>\n".to_owned();
        for (name, value) in claims(part) {
            source += &format!(
                "#ifdef {name}\n#if ({name}) == {value}\n.print \"same\"\n#else\n.print \"{name}\"\n#endif\n#endif\n"
            );
        }
        scratch.write("claims.S", source);
        let printed =
            scratch.tool("avr-gcc", &[&format!("-mmcu={}", part.name), "-w", "-c", "claims.S"]);
        let mut differing = Vec::from_iter(printed.lines().filter(|line| *line != "same"));
        differing.dedup();
        if !differing.is_empty() {
            differences += &format!("{} {}\n", part.name, differing.join(" "));
        }
        (parts, compared) = (parts + 1, compared + printed.lines().count());
    }
    let expected = DIFFERENCES.lines().filter(|line| !line.starts_with('#'));
    assert!(expected.eq(differences.lines()), "the differences are now:\n{differences}");
    assert!(parts > 200 && compared > 15_000, "{compared} values of {parts} parts");
}

/// The assembler takes `SPM`, `BREAK` and `DES` on all parts of a family or on none, and `ELPM` and
/// `EICALL` on every XMEGA, so it cannot judge those.
#[test]
fn a_part_has_the_instructions_that_the_assembler_takes_for_it() {
    let scratch = Scratch::new();
    let judged = [
        Op::Adiw,
        Op::Mul,
        Op::Fmulsu,
        Op::Movw,
        Op::LpmZInc,
        Op::Lpm,
        Op::Call,
        Op::Jmp,
        Op::Xch,
        Op::Lat,
    ];
    let sample = |op| Instruction {
        d: Reg::new(if op == Op::Adiw { 24 } else { 16 }),
        r: Reg::new(16),
        ..Instruction::new(op)
    };
    let samples = judged.map(sample);
    scratch.write("all.s", samples.map(|instruction| format!("{instruction}\n")).concat());
    let mut differences = Vec::new();
    for part in part::all().filter(|part| is_known(&scratch, part)) {
        let errors = finish(
            scratch.command("avr-gcc").args([&format!("-mmcu={}", part.name), "-c", "all.s"]),
            b"",
        )
        .stderr;
        let core = Config::new(part).core();
        for (line, instruction) in (1..).zip(&samples) {
            if errors.contains(&format!("all.s:{line}: Error")) == core.has(instruction) {
                differences.push(format!("{} {}", part.name, instruction.mnemonic()));
            }
        }
        assert_eq!(core.features.contains(Features::REDUCED), part.family == 100);
    }
    // The assembler judges the ATtiny26 by its family, and avr-gcc 5.4 does not tell it that the
    // ATxmega256A3BU has the read-modify-write instructions of every part with USB.
    assert_eq!(
        differences,
        ["attiny26 movw", "attiny26 lpm", "atxmega256a3bu xch", "atxmega256a3bu lat"]
    );
}
