//! A document as one page, with its styles and its script inside.

mod table;
mod text;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::doc::{Block, Document, Section, Tone};
use crate::plot::{Canvas, FULL_WIDTH, Flame, Plot};
use crate::{Format, escape, number};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
const CODE_STYLE: &str = include_str!("code.css");
const CODE_SCRIPT: &str = include_str!("code.js");
const CODE_DIALOG: &str = include_str!("code.html");
/// The browser itself refuses the network, whatever a report holds.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// Listings longer than this are compressed. Those of a full flash can take several megabytes.
const LONGEST_PLAIN_JSON: usize = 1 << 20;
/// Plots are drawn twice, since text that is scaled down to a phone cannot be read.
const NARROW_WIDTH: f64 = 380.0;
const HALF_WIDTH: f64 = 480.0;

/// The page. `code` is the JSON of the annotated disassembly, for a report that has one.
pub(crate) fn page(document: &Document, code: Option<&str>) -> String {
    let hues = Tone::PALETTE.iter().enumerate();
    let hues: String =
        hues.map(|(hue, (colour, _))| format!(".h{hue}{{--hue:{colour}}}")).collect();
    let style = [STYLE, code.map_or("", |_| CODE_STYLE), &hues].concat();
    let rows = document.rows(Format::Html, |_| true);
    // Each section, with its number and whether it shares its row.
    let sections =
        || rows.iter().flat_map(|row| row.iter().map(|&it| (it, row.len() > 1))).zip(0..);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (document.title) " · avrprof" }
                style { (PreEscaped(style)) }
            }
            body {
                header { p.brand { "avrprof" } h1 { (document.title) } p { (document.subtitle) } }
                nav aria-label="Sections" {
                    @for ((found, _), index) in sections() {
                        @let before_comma = found.title.split(',').next().unwrap_or_default();
                        @let name = found.listed_as.as_deref().unwrap_or(before_comma);
                        @if !name.is_empty() { a href={ "#s" (index) } { (name) } }
                    }
                }
                main { @for ((found, is_half), index) in sections() { (section(found, index, is_half)) } }
                script type="module" { (PreEscaped(SCRIPT)) }
                @if let Some(json) = code { (viewer(json)) }
            }
        }
        "\n"
    };
    page.into_string()
}

/// The dialog that shows code, with its data and its script.
fn viewer(json: &str) -> Markup {
    let (kind, data) = if json.len() <= LONGEST_PLAIN_JSON {
        ("application/json", escape::script_json(json))
    } else {
        let packed = miniz_oxide::deflate::compress_to_vec_zlib(json.as_bytes(), 2);
        ("application/zlib", BASE64_STANDARD.encode(packed).into())
    };
    html! {
        (PreEscaped(CODE_DIALOG))
        script type=(kind) id="listings" { (PreEscaped(data)) }
        script type="module" { (PreEscaped(CODE_SCRIPT)) }
    }
}

fn section(section: &Section, index: usize, is_half: bool) -> Markup {
    let blocks = html! { @for found in &section.blocks { (block(found, is_half)) "\n" } };
    html! {
        @if section.title.is_empty() {
            section.lead { (blocks) }
        } @else {
            section id={ "s" (index) } class=[is_half.then_some("half")] {
                h2 { (section.title) }
                (blocks)
            }
        }
    }
}

fn block(block: &Block, is_half: bool) -> Markup {
    html! {
        @match block {
            Block::Paragraph(text) => p { (text) },
            Block::Notice(label, text) => {
                p class={ "notice h" (label.tone.hue()) } { (label) " " (text) }
            }
            Block::Facts(facts) => dl {
                @for fact in facts {
                    div { dt { (fact.label.text) } dd { (fact.value) small { (fact.detail.text) } } }
                }
            },
            Block::Table(found) => (table::table(found)),
            Block::Code(lines) => pre tabindex="0" { @for line in lines { (line) "\n" } },
            Block::Plot(found) => figure {
                (plot(found, "wide", if is_half { HALF_WIDTH } else { FULL_WIDTH }))
                (plot(found, "narrow", NARROW_WIDTH))
            },
            Block::Flame(found) => (flame(found)),
        }
    }
}

fn plot(plot: &Plot, class: &str, width: f64) -> Markup {
    let mut canvas = Canvas::default();
    let view = format!("0 0 {width} {:.0}", plot.draw(&mut canvas, width));
    html! {
        svg class=(class) viewBox=(view) role="img" aria-label={ "Plot: " (plot.title) } {
            (PreEscaped(canvas.finish()))
        }
    }
}

fn flame(flame: &Flame) -> Markup {
    html! {
        div.flame style={ "--rows:" (flame.depth()) } {
            @for frame in &flame.frames {
                @let x = number::share(frame.start, flame.cycles);
                @let width = number::share(frame.cycles, flame.cycles);
                @let style = format!("--x:{x:.9};--w:{width:.9};--row:{}", frame.depth);
                button class={ "h" (frame.tone().hue()) } style=(style) title=(flame.describe(frame))
                    data-link=[&frame.link] { (frame.name) }
                "\n"
            }
        }
        p.caption.dim aria-live="polite" {
            "Callers stand above their callees. Click a frame to zoom. "
            "Arrow keys move, Enter zooms, Esc zooms out."
        }
    }
}
