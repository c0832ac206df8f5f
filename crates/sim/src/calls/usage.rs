//! The cycles and the stack of each task, and the RAM that stays free.

use std::ops::Range;

use avrprof_isa::WordAddress;

/// Further tasks are not told apart: they count in the last.
const MAX_TASKS: usize = 1024;

/// All threads that start at one address on one stack. Its figures include the handlers that ran on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Task {
    pub entry: WordAddress,
    /// SP as it started.
    pub top: u16,
    pub cycles: u64,
    pub stack_bytes: i32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Usage {
    pub tasks: Vec<Task>,
    /// The highest address at which the heap has ended.
    pub highest_heap_end: u16,
    /// The fewest bytes that have lain between a stack and the heap or the static data below it.
    pub min_free_bytes: i32,
    free_ram: Range<u32>,
    /// Where the heap now ends, or else the static data.
    floor: i32,
    /// The time from which the running task has yet to be charged.
    charged_until: u64,
}

impl Usage {
    pub(super) fn new(free_ram: Range<u32>) -> Self {
        let (floor, min_free_bytes) = (free_ram.start as i32, free_ram.len() as i32);
        Self {
            tasks: Vec::new(),
            highest_heap_end: 0,
            min_free_bytes,
            free_ram,
            floor,
            charged_until: 0,
        }
    }

    /// The index of the task that starts at `entry` with SP at `top`.
    pub(super) fn task(&mut self, entry: WordAddress, top: u16) -> usize {
        let known = self.tasks.iter().position(|task| (task.entry, task.top) == (entry, top));
        if known.is_none() && self.tasks.len() < MAX_TASKS {
            self.tasks.push(Task { entry, top, cycles: 0, stack_bytes: 0 });
        }
        known.unwrap_or(self.tasks.len() - 1)
    }

    pub(super) fn charge(&mut self, task: usize, time: u64) {
        let since = std::mem::replace(&mut self.charged_until, time);
        self.tasks.get_mut(task).into_iter().for_each(|task| task.cycles += time - since);
    }

    pub(super) fn move_heap_end(&mut self, end: u16) {
        self.highest_heap_end = self.highest_heap_end.max(end);
        let Range { start, end: ram_end } = self.free_ram;
        self.floor = Some(u32::from(end))
            .filter(|end| (start..=ram_end).contains(end))
            .unwrap_or(start) as i32;
        self.min_free_bytes = self.min_free_bytes.min(ram_end as i32 - self.floor);
    }

    /// Notes that a task's stack, which started at `top`, is `depth` deep at `sp`. Returns the depth
    /// up to which there is nothing more to note.
    pub(super) fn reach(&mut self, task: usize, top: i32, depth: i32, sp: u16) -> i32 {
        let Some(task) = self.tasks.get_mut(task) else { return i32::MAX };
        task.stack_bytes = task.stack_bytes.max(depth);
        // A stack that lies in static data or in the heap has been counted with those.
        if top < self.floor || self.min_free_bytes == 0 {
            return task.stack_bytes;
        }
        let free = i32::from(sp) + 1 - self.floor;
        self.min_free_bytes = self.min_free_bytes.min(free).max(0);
        task.stack_bytes.min(depth + free - self.min_free_bytes)
    }
}
