//! The few SVG shapes that pictures are made of. Text and rules take the colour of the page.

use crate::doc::Tone;
use crate::escape;

/// The width of a picture that spans its page.
pub(crate) const FULL_WIDTH: f64 = 960.0;
const MONOSPACE: &str = "ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

/// How text is set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pen {
    pub size: f64,
    pub tone: Tone,
    pub code: bool,
    pub anchor: Anchor,
}

impl Default for Pen {
    fn default() -> Self {
        Self { size: 12.0, tone: Tone::Plain, code: false, anchor: Anchor::Start }
    }
}

impl Pen {
    pub fn dim() -> Self {
        Self { tone: Tone::Dim, ..Self::default() }
    }

    /// About how wide so many characters are: SVG cannot measure text before it is shown.
    pub fn width(self, characters: usize) -> f64 {
        0.61 * self.size * characters as f64
    }

    /// `text`, shortened to `width`.
    pub fn fit(self, text: &str, width: f64) -> String {
        escape::shortened(text, (width / self.width(1)) as usize).into_owned()
    }
}

#[derive(Default)]
pub(crate) struct Canvas(String);

impl Canvas {
    pub fn finish(self) -> String {
        self.0
    }

    /// Runs `draw` with the origin at `x`, `y`.
    pub fn at<T>(&mut self, x: f64, y: f64, draw: impl FnOnce(&mut Self) -> T) -> T {
        self.0 += &format!("<g transform=\"translate({x:.1} {y:.1})\">\n");
        let result = draw(self);
        self.0 += "</g>\n";
        result
    }

    pub fn text(&mut self, x: f64, y: f64, text: &str, pen: Pen) {
        if text.is_empty() {
            return;
        }
        self.0 += &format!("<text x=\"{x:.1}\" y=\"{y:.1}\" font-size=\"{}\"", pen.size);
        self.0 += &match pen.tone {
            Tone::Plain => " fill=\"currentColor\"".to_owned(),
            Tone::Strong => " fill=\"currentColor\" font-weight=\"600\"".to_owned(),
            Tone::Dim => " fill=\"currentColor\" opacity=\".68\"".to_owned(),
            tone => format!(" fill=\"{}\" font-weight=\"600\"", tone.colour()),
        };
        self.0 += match pen.anchor {
            Anchor::Start => "",
            Anchor::Middle => " text-anchor=\"middle\"",
            Anchor::End => " text-anchor=\"end\"",
        };
        if pen.code {
            self.0 += &format!(" font-family=\"{MONOSPACE}\"");
        }
        self.0 += &format!(">{}</text>\n", escape::xml(text));
    }

    pub fn rule(&mut self, from: (f64, f64), to: (f64, f64), opacity: f64) {
        self.0 += &format!(
            "<path d=\"M{:.1} {:.1}L{:.1} {:.1}\" stroke=\"currentColor\" opacity=\"{opacity}\"/>\n",
            from.0, from.1, to.0, to.1
        );
    }

    /// Strokes the path `steps`.
    pub fn path(&mut self, steps: &str, tone: Tone, thickness: f64) {
        self.0 += &format!(
            "<path d=\"{steps}\" fill=\"none\" stroke=\"{}\" stroke-width=\"{thickness:.1}\"/>\n",
            tone.colour()
        );
    }

    pub fn bar(&mut self, corner: (f64, f64), size: (f64, f64), tone: Tone, tip: &str) {
        self.rectangle(corner, size, &format!("fill=\"{}\"", tone.colour()), tip);
    }

    /// A bar that is pale enough to write on.
    pub fn tile(&mut self, corner: (f64, f64), size: (f64, f64), tone: Tone, tip: &str) {
        let paint = format!("fill=\"{}\" fill-opacity=\".4\"", tone.colour());
        self.rectangle(corner, size, &paint, tip);
    }

    fn rectangle(&mut self, (x, y): (f64, f64), size: (f64, f64), paint: &str, tip: &str) {
        let (width, height) = size;
        let place =
            format!("x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\"");
        self.shape("rect", &format!("{place} rx=\"2\" {paint}"), tip);
    }

    pub fn dot(&mut self, (x, y): (f64, f64), tone: Tone, hollow: bool, tip: &str) {
        let colour = tone.colour();
        let paint = match hollow {
            true => format!("r=\"5\" fill-opacity=\"0\" stroke=\"{colour}\" stroke-width=\"1.4\""),
            false => format!("r=\"3.2\" fill=\"{colour}\""),
        };
        self.shape("circle", &format!("cx=\"{x:.1}\" cy=\"{y:.1}\" {paint}"), tip);
    }

    fn shape(&mut self, name: &str, attributes: &str, tip: &str) {
        self.0 += &match tip {
            "" => format!("<{name} {attributes}/>\n"),
            _ => format!("<{name} {attributes}><title>{}</title></{name}>\n", escape::xml(tip)),
        };
    }
}
