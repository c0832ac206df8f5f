//! Lines of text on a page.

use maud::{Markup, Render, html};

use crate::doc::{Line, Span, Tone};

impl Render for Line {
    fn render(&self) -> Markup {
        html! { @for span in &self.0 { (span) } }
    }
}

impl Render for Span {
    fn render(&self) -> Markup {
        let text = html! { @if self.code { code { (self.text) } } @else { (self.text) } };
        html! {
            @match self.tone {
                Tone::Plain => (text),
                Tone::Strong => b { (text) },
                Tone::Dim => span.dim { (text) },
                tone => b class={ "tinted h" (tone.hue()) } { (text) },
            }
        }
    }
}
