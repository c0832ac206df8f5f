//! A plot as SVG.

use super::{Anchor, Canvas, Mark, Pen, Plot, Scale, Series};
use crate::doc::Tone;
use crate::{escape, number};

const LEFT: f64 = 46.0;
const RIGHT: f64 = 14.0;
const LINE_HEIGHT: f64 = 19.0;
/// Smaller cells would vanish. Where there are few, they can be larger without merging.
const LEAST_CELL: f64 = 2.2;
const LEAST_OF_FEW_CELLS: f64 = 4.0;
const FEW_CELLS: usize = 300;

/// The area inside the axes.
struct Area {
    x: Scale,
    y: Scale,
    top: f64,
    width: f64,
    height: f64,
}

impl Area {
    fn at(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (LEFT + self.x.place(x) * self.width, self.bottom() - self.y.place(y) * self.height)
    }

    fn bottom(&self) -> f64 {
        self.top + self.height
    }
}

impl Plot {
    /// Draws the plot `width` wide, and returns its height.
    pub(crate) fn draw(&self, canvas: &mut Canvas, width: f64) -> f64 {
        let strong = Pen { size: 13.0, tone: Tone::Strong, ..Pen::default() };
        canvas.text(0.0, 13.0, &strong.fit(&self.title, width), strong);
        let top = if self.title.is_empty() { 0.0 } else { LINE_HEIGHT };
        canvas.text(0.0, top + 12.0, &self.y.label, Pen::dim());
        let top = top + if self.y.label.is_empty() { 8.0 } else { LINE_HEIGHT + 6.0 };

        let height = if self.low { 88.0 } else { (width * 0.42).clamp(260.0, 340.0) };
        let (x, y) = self.scales((width / 80.0) as usize, if self.low { 4 } else { 7 });
        let area = Area { x, y, top, width: width - LEFT - RIGHT, height };
        axes(canvas, &area);
        self.series.iter().for_each(|series| self.marks(canvas, series, &area));

        let mut bottom = area.bottom() + LINE_HEIGHT;
        if !self.x.label.is_empty() {
            bottom += LINE_HEIGHT - 3.0;
            let centred = Pen { anchor: Anchor::Middle, ..Pen::dim() };
            canvas.text(LEFT + area.width / 2.0, bottom, &self.x.label, centred);
        }
        self.draw_legend(canvas, bottom, width) + 6.0
    }

    fn marks(&self, canvas: &mut Canvas, series: &Series, area: &Area) {
        let tip = |(x, y): (f64, f64)| {
            let (x, y) = (exact(x), exact(y));
            let values = format!("{}: {x}, {}: {y}", self.x.label, self.y.label);
            if series.name.is_empty() { values } else { format!("{}\n{values}", series.name) }
        };
        let corners = |point| series.extent(point).map(|corner| area.at(corner));
        match series.mark {
            // One stroke a cell, in one path: there may be tens of thousands.
            Mark::Cells(..) => {
                let cells: usize = self.series.iter().map(|series| series.points.len()).sum();
                let least = if cells <= FEW_CELLS { LEAST_OF_FEW_CELLS } else { LEAST_CELL };
                let (mut steps, mut thickness) = (String::new(), least);
                for &point in &series.points {
                    let [(left, bottom), (right, top)] = corners(point);
                    let (middle, length) = ((top + bottom) / 2.0, (right - left).max(least));
                    steps += &format!("M{left:.1} {middle:.1}h{length:.1}");
                    thickness = thickness.max(bottom - top);
                }
                canvas.path(&steps, series.tone, thickness);
            }
            Mark::Line | Mark::Dots | Mark::Rings => {
                if series.mark == Mark::Line {
                    let places = series.points.iter().map(|&point| area.at(point));
                    let steps: Vec<_> = places.map(|(x, y)| format!("{x:.1} {y:.1}")).collect();
                    canvas.path(&format!("M{}", steps.join("L")), series.tone, 1.7);
                }
                for &point in &series.points {
                    canvas.dot(
                        area.at(point),
                        series.tone,
                        series.mark == Mark::Rings,
                        &tip(point),
                    );
                }
            }
        }
    }

    /// Draws the legend below `top`, and returns where it ends.
    fn draw_legend(&self, canvas: &mut Canvas, top: f64, width: f64) -> f64 {
        let (mut x, mut y) = (width, top);
        for series in self.legend() {
            let pen = Pen::default();
            let name = pen.fit(&series.name, width - LEFT - 20.0);
            let length = 16.0 + 0.92 * pen.width(escape::width(&name));
            if x + length > width {
                (x, y) = (LEFT, y + LINE_HEIGHT);
            }
            match series.mark {
                Mark::Rings => canvas.dot((x + 5.0, y - 4.0), series.tone, true, ""),
                _ => canvas.bar((x, y - 9.0), (10.0, 10.0), series.tone, ""),
            }
            canvas.text(x + 16.0, y, &name, pen);
            x += length + 14.0;
        }
        y
    }
}

fn axes(canvas: &mut Canvas, area: &Area) {
    let (right, bottom) = (LEFT + area.width, area.bottom());
    let pen = |anchor| Pen { size: 11.0, anchor, ..Pen::dim() };
    for (place, label) in &area.y.ticks {
        let y = bottom - place * area.height;
        canvas.rule((LEFT, y), (right, y), 0.1);
        canvas.text(LEFT - 7.0, y + 4.0, label, pen(Anchor::End));
    }
    for (place, label) in &area.x.ticks {
        let x = LEFT + place * area.width;
        canvas.rule((x, bottom), (x, bottom + 4.0), 0.4);
        canvas.text(x, bottom + 16.0, label, pen(Anchor::Middle));
    }
    canvas.rule((LEFT, bottom), (right, bottom), 0.4);
}

fn exact(value: f64) -> String {
    match value >= 0.0 && value.fract() == 0.0 {
        true => number::grouped(value as u64),
        false => format!("{value:.2}"),
    }
}
