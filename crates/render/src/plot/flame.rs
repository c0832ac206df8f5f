//! A flame graph: callers above their callees, each as wide as its cycles.

use super::{Canvas, Pen};
use crate::doc::Tone;
use crate::number;

const ROW_HEIGHT: f64 = 22.0;

#[derive(Clone, Debug)]
pub(crate) struct Flame {
    /// Each caller before its callees.
    pub frames: Vec<Frame>,
    /// The cycles of the whole width.
    pub cycles: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub name: String,
    pub depth: usize,
    /// The cycles to its left.
    pub start: u64,
    pub cycles: u64,
    pub calls: u64,
    /// The fragment of a page that opens its code.
    pub link: Option<String>,
}

impl Frame {
    /// The same for a function wherever it appears.
    pub fn tone(&self) -> Tone {
        Tone::Hue(self.name.bytes().fold(0, |hash, byte| (hash * 31 + usize::from(byte)) % 997))
    }
}

impl Flame {
    pub fn depth(&self) -> usize {
        self.frames.iter().map(|frame| frame.depth + 1).max().unwrap_or(0)
    }

    pub fn describe(&self, frame: &Frame) -> String {
        let (cycles, calls) = (frame.cycles, number::counted(frame.calls, "call"));
        let share = number::percent(cycles, self.cycles);
        format!("{} ({share}) in {calls}", number::counted(cycles, "cycle"))
    }

    /// Draws the graph `width` wide, and returns its height.
    pub fn draw(&self, canvas: &mut Canvas, width: f64) -> f64 {
        let pen = Pen { code: true, ..Pen::default() };
        let mut height: f64 = 0.0;
        for frame in &self.frames {
            let length = width * number::share(frame.cycles, self.cycles) - 1.0;
            if length < 0.5 {
                continue;
            }
            let x = width * number::share(frame.start, self.cycles);
            let y = frame.depth as f64 * ROW_HEIGHT;
            let tip = format!("{}: {}", frame.name, self.describe(frame));
            canvas.tile((x, y), (length, ROW_HEIGHT - 1.0), frame.tone(), &tip);
            if length > 40.0 {
                canvas.text(x + 5.0, y + 15.0, &pen.fit(&frame.name, length - 8.0), pen);
            }
            height = height.max(y + ROW_HEIGHT);
        }
        height
    }
}
