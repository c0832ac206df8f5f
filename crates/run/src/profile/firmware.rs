//! The figures of a whole program: its interrupts, its tasks and its use of memory.

use std::collections::HashMap;

use avrprof_image::{Functions, Image};
use avrprof_isa::{DataAddress, WordAddress};
use avrprof_report::{Interrupt, InterruptsOff, Memory, Report, Stop, Task};
use avrprof_sim::{Machine, Profile};

use crate::place;

pub(super) fn count(
    report: &mut Report,
    table: &Functions,
    machine: &Machine,
    profile: &Profile,
    image: &Image,
) {
    report.oscillator_cycles = Some(machine.elapsed()).filter(|&cycles| cycles != machine.cycles);
    // Firmware that ends itself clears I for good, and holds nothing back by that.
    let has_ended = matches!(report.stop, Stop::Exit { .. } | Stop::Halt | Stop::Sleep);
    report.interrupts = Some(interrupts(table, machine, profile, has_ended));
    report.interrupts_off =
        machine.has_enabled_interrupts().then(|| interrupts_off(table, profile, has_ended));
    let tasks = &profile.calls.usage.tasks;
    let names = task_names(table, tasks.iter().map(|task| task.entry));
    let named = tasks.iter().zip(names).map(|(task, name)| Task {
        name,
        cycles: task.cycles,
        stack_bytes: task.stack_bytes as u32,
    });
    report.tasks = named.collect();
    report.memory = Some(Memory {
        static_bytes: report.data_bytes.unwrap_or_default().ram,
        heap_bytes: profile
            .calls
            .usage
            .highest_heap_end
            .saturating_sub(heap_start(machine, image))
            .into(),
        min_free_bytes: profile.calls.usage.min_free_bytes as u32,
        ram_capacity: machine.config().ram_bytes,
        flash_capacity: machine.config().flash_bytes,
    });
}

/// The names of the tasks that start at `entries`, of which the first is that of reset.
pub fn task_names(table: &Functions, entries: impl Iterator<Item = WordAddress>) -> Vec<String> {
    let mut counts = HashMap::new();
    let name = |(index, entry): (usize, WordAddress)| {
        let name = if index == 0 { "main".to_owned() } else { place(table, entry.byte()).function };
        match *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name,
            count => format!("{name}#{count}"),
        }
    };
    entries.enumerate().map(name).collect()
}

fn interrupts(
    table: &Functions,
    machine: &Machine,
    profile: &Profile,
    has_ended: bool,
) -> Vec<Interrupt> {
    let describe = |(&vector, requests): (&u8, &avrprof_sim::Requests)| {
        let handled = profile.calls.interrupts.handled.get(&vector);
        let function =
            handled.map(|it| place(table, it.handler.byte()).function).unwrap_or_default();
        let handled = handled.copied().unwrap_or_default();
        let (max_latency, max_latency_at) = match requests.waiting {
            waiting if waiting > requests.max_latency && !has_ended => {
                (waiting, machine.cycles - waiting)
            }
            _ => (requests.max_latency, requests.max_latency_at),
        };
        Interrupt {
            name: machine.config().part.vector_name(vector),
            vector,
            function,
            count: requests.taken,
            missed: requests.missed,
            min_latency: requests.min_latency,
            max_latency,
            max_latency_at,
            total_cycles: handled.total_cycles,
            // An entry that the end of the run cut short is the fastest only if none finished.
            min_cycles: handled.min_cycles.unwrap_or(handled.max_cycles),
            max_cycles: handled.max_cycles,
            max_cycles_at: handled.max_cycles_at,
            nested: handled.nested,
            max_depth: handled.max_depth,
        }
    };
    profile.requests.iter().map(describe).collect()
}

fn interrupts_off(table: &Functions, profile: &Profile, has_ended: bool) -> InterruptsOff {
    let spans = &profile.calls.interrupts;
    let longest = spans
        .last_closed
        .filter(|_| !has_ended)
        .into_iter()
        .chain(spans.longest_closed)
        .max_by_key(|span| span.cycles);
    longest.map_or_else(InterruptsOff::default, |span| {
        let place = place(table, span.by.byte());
        InterruptsOff {
            cycles: span.cycles,
            address: place.address,
            function: place.function,
            at: span.at,
        }
    })
}

/// avr-libc lets a program move its heap, as to external RAM.
fn heap_start(machine: &Machine, image: &Image) -> u16 {
    let moved = || {
        let low = image.symbol("__malloc_heap_start")?.data_address()?;
        Some(u16::from_le_bytes([
            machine.peek(low)?,
            machine.peek(DataAddress(low.0.checked_add(1)?))?,
        ]))
    };
    moved().unwrap_or(machine.config().static_end.0)
}
