//! Operand caching with one copy of the code for all rows, and loops for their long middles.
//!
//! A loop cannot rename registers, so a sliding operand has to move through them. The loops take a
//! few columns at a time, and a byte then moves only once a turn, not once a column.

use avrprof_codegen::builder::{Asm, Label, Pool, R0, Reg, X, Y, Z};

use super::accumulator::Accumulator;
use super::operand_caching::{Cache, first_square};
use super::{begin, column_span};
use crate::catalogue::{Config, Knob};

pub fn looped_caching(config: &Config) -> Asm {
    let n = config.bytes();
    let e = config.get(Knob::Rows).min(n);
    let (mut asm, mut buffers) = begin(n);
    let mut pool = Pool::default();
    let (side, end) = (pool.take_one(&mut asm, "side"), pool.take_one(&mut asm, "end"));
    let cache = Cache::new(&mut asm, &mut pool, e);
    let first = first_square(n, e);
    cache.row(&mut asm, &mut buffers, n - first, first);
    if first == n {
        return asm;
    }

    asm.comment("`side` is the length of the square that the next row extends.");
    for (buffer, index) in
        [(&mut buffers.a, n - first - e), (&mut buffers.b, 0), (&mut buffers.r, n - first - e)]
    {
        buffer.always_step();
        buffer.seek(&mut asm, index);
    }
    asm.ldi(side, first as u8);
    let (next_row, done) = (asm.here("row"), Label::new("done"));
    Row::new(&cache, side, end, first).emit(&mut asm);

    asm.comment(format!("The next row starts {e} bytes lower in a and in r."));
    asm.cpi(side, (n - e) as u8);
    asm.breq(done);
    // The row took `side + e` bytes from each operand, and gave twice as many.
    for (pointer, sides, rows) in [(Y, 1, 2), (X, 1, 1), (Z, 2, 3)] {
        for _ in 0..sides {
            asm.sub(pointer, side);
            asm.sbc(pointer.high(), cache.zero);
        }
        asm.add_to_pair(pointer, -rows * e as i32);
    }
    asm.subi(side, (e as u8).wrapping_neg());
    asm.rjmp(next_row);
    asm.bind(done);
    asm
}

/// The cached bytes of one operand.
#[derive(Clone)]
struct Window {
    pointer: Reg,
    /// From the lowest byte up.
    registers: Vec<Reg>,
}

impl Window {
    /// Drops the lowest byte and loads the next. Only every `period`th byte moves, and after
    /// `period` slides the window is in the same registers as before.
    fn slide(&mut self, asm: &mut Asm, period: usize) {
        let lane: Vec<_> = self.registers.iter().copied().step_by(period).collect();
        lane.windows(2).for_each(|pair| asm.mov(pair[0], pair[1]));
        asm.ld_inc(lane[lane.len() - 1], self.pointer);
        self.registers.chunks_mut(period).for_each(|group| group.rotate_left(1));
    }
}

// The places of the operands in `Row::windows`.
const A: usize = 0;
const B: usize = 1;

/// Where a row's values are, at one point of its code.
#[derive(Clone)]
struct Row {
    windows: [Window; 2],
    sum: Accumulator,
    side: Reg,
    end: Reg,
    /// The columns in a turn of a loop. It divides `e`, so every row leaves the same remainder.
    period: usize,
    /// The columns of a loop's first turn, which takes that remainder.
    first_turn: usize,
}

impl Row {
    fn new(cache: &Cache, side: Reg, end: Reg, first_side: usize) -> Self {
        let e = cache.a.len();
        let period = (3..e).find(|&period| e.is_multiple_of(period)).unwrap_or(e);
        let window = |pointer, registers: &[Reg]| Window { pointer, registers: registers.to_vec() };
        Self {
            windows: [window(Y, &cache.a), window(X, &cache.b)],
            sum: cache.empty_sum(),
            side,
            end,
            period,
            first_turn: first_square(first_side, period),
        }
    }

    fn height(&self) -> usize {
        self.windows[A].registers.len()
    }

    fn emit(mut self, asm: &mut Asm) {
        let e = self.height();
        for column in 0..e {
            asm.comment(format!("Part 1, column {column}: fill the registers."));
            self.windows
                .iter()
                .for_each(|window| asm.ld_inc(window.registers[column], window.pointer));
            self.column(asm, column);
        }
        // No column leaves more than this for the next.
        self.sum.widen(asm, 0xff * e as u128);
        self.slide_loop(asm, B, "Part 2: a stays, and b slides.");
        self.slide_loop(asm, A, "Part 3: b stays, and a slides.");
        for column in e..2 * e {
            asm.comment(format!("Part 4, column {}: finish with what is cached.", column - e));
            self.column(asm, column);
        }
    }

    /// Adds one column of the product of the two windows, and stores a byte.
    fn column(&mut self, asm: &mut Asm, column: usize) {
        let [a, b] = &self.windows;
        for i in column_span(column, self.height()) {
            self.sum.add_product(asm, a.registers[i], b.registers[column - i]);
        }
        asm.st_inc(Z, self.sum.shift_out());
    }

    /// A loop over `side` full columns, which is entered part of the way down for the first turn.
    fn slide_loop(&mut self, asm: &mut Asm, sliding: usize, title: &str) {
        let before = self.sum.clone();
        let lower_half = self.slide_columns(sliding, self.first_turn);
        let mut rest = self.clone();
        let mut upper_half = rest.slide_columns(sliding, self.period - self.first_turn);
        rest.sum.return_to(&mut upper_half, &before);

        let pointer = self.windows[sliding].pointer;
        let entry = Label::new("first_turn");
        asm.comment(title);
        asm.mov(self.end, pointer);
        asm.add(self.end, self.side);
        asm.note("the pointer's low byte when the loop is over");
        if !upper_half.is_empty() {
            asm.rjmp(entry);
        }
        let turn = asm.here("turn");
        asm.append(upper_half);
        asm.bind(entry);
        asm.append(lower_half);
        asm.cpse(pointer, self.end);
        asm.rjmp(turn);
    }

    fn slide_columns(&mut self, sliding: usize, count: usize) -> Asm {
        let mut asm = Asm::new();
        for _ in 0..count {
            asm.comment("Slide by a byte, and add a full column to what r has.");
            self.windows[sliding].slide(&mut asm, self.period);
            asm.ld(R0, Z);
            self.sum.add(&mut asm, 0, &[R0], 0xff);
            self.column(&mut asm, self.height() - 1);
        }
        asm
    }
}
