//! A plot for LaTeX. Its series differ in mark and dash, so that it can be printed in black.

use super::scale::Scale;
use super::{Axis, Mark, Plot};
use crate::escape;

const MARKS: [&str; 7] = ["*", "square*", "triangle*", "diamond*", "o", "square", "x"];
const DASHES: [&str; 4] = ["solid", "dashed", "dotted", "dashdotted"];

impl Plot {
    pub(crate) fn pgfplots(&self) -> String {
        let mut out = "  \\begin{tikzpicture}\n    \\begin{axis}[width=0.9\\linewidth, height=0.55\\linewidth, grid=major,\n".to_owned();
        let (x, y) = self.scales(7, 6);
        out += &format!(
            "      {},\n      {},\n",
            options('x', &self.x, &x),
            options('y', &self.y, &y)
        );
        out += "      scaled ticks=false, legend cell align=left, legend columns=2,\n";
        out +=
            "      legend style={at={(0.5,1.03)}, anchor=south, draw=none, font=\\footnotesize}]\n";
        for (index, series) in self.series.iter().filter(|it| !it.points.is_empty()).enumerate() {
            let line =
                if series.mark == Mark::Line { DASHES[index % DASHES.len()] } else { "only marks" };
            let unnamed = if series.name.is_empty() { ", forget plot" } else { "" };
            let points: Vec<_> = series.points.iter().map(|(x, y)| format!("({x},{y})")).collect();
            let (mark, points) = (MARKS[index % MARKS.len()], points.join(" "));
            out += &format!(
                "      \\addplot[{line}, mark={mark}, mark options=solid{unnamed}] coordinates {{{points}}};\n"
            );
            if !series.name.is_empty() {
                out += &format!("      \\addlegendentry{{{}}}\n", escape::latex(&series.name));
            }
        }
        out + "    \\end{axis}\n  \\end{tikzpicture}\n"
    }
}

/// The labels are those of the other formats, since pgfplots would print 10^5.2 on a short axis.
fn options(name: char, axis: &Axis, scale: &Scale) -> String {
    let value = |place| format!("{:.3}", scale.value(place));
    let ticks = scale
        .ticks
        .iter()
        .map(|(place, label)| (value(*place), format!("{{{}}}", escape::latex(label))));
    let (ticks, labels): (Vec<_>, Vec<_>) = ticks.unzip();
    let options = [
        format!("label={{{}}}", escape::latex(&axis.label)),
        format!("mode={}", if axis.logarithmic { "log" } else { "normal" }),
        format!("min={}", value(0.0)),
        format!("max={}", value(1.0)),
        format!("tick={{{}}}", ticks.join(",")),
        format!("ticklabels={{{}}}", labels.join(",")),
    ];
    options.map(|option| format!("{name}{option}")).join(", ")
}
