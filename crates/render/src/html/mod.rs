//! A document as one page, with its styles and its script inside.

mod table;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::doc::{Block, Document, Fact, Line, Section, Span, Tone};
use crate::escape::{self, xml};
use crate::plot::{Canvas, FULL_WIDTH, Flame, Plot};
use crate::{Format, number};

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
    let title = xml(&document.title);
    let hues = Tone::PALETTE.iter().enumerate();
    let hues: String =
        hues.map(|(hue, (colour, _))| format!(".h{hue}{{--hue:{colour}}}")).collect();
    let (mut contents, mut sections) = (String::new(), String::new());
    let mut index = 0;
    for row in document.rows(Format::Html, |_| true) {
        for found in &row {
            let before_comma = || found.title.split(',').next().unwrap_or_default();
            let name = found.listed_as.as_deref().unwrap_or_else(before_comma);
            if !name.is_empty() {
                contents += &format!("<a href=\"#s{index}\">{}</a>", xml(name));
            }
            sections += &section(found, index, row.len() > 1);
            index += 1;
        }
    }
    let (code_style, code) = code.map_or(("", String::new()), |json| (CODE_STYLE, viewer(json)));
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <link rel=\"icon\" href=\"data:,\">\n<title>{title} · avrprof</title>\n\
         <style>\n{STYLE}{code_style}{hues}\n</style>\n</head>\n<body>\n\
         <header><p class=\"brand\">avrprof</p><h1>{title}</h1><p>{}</p></header>\n\
         <nav aria-label=\"Sections\">{contents}</nav>\n<main>\n{sections}</main>\n\
         <script type=\"module\">\n{SCRIPT}</script>\n{code}</body>\n</html>\n",
        line(&document.subtitle)
    )
}

/// The dialog that shows code, with its data and its script.
fn viewer(json: &str) -> String {
    let (kind, data) = if json.len() <= LONGEST_PLAIN_JSON {
        ("application/json", escape::script_json(json))
    } else {
        let packed = miniz_oxide::deflate::compress_to_vec_zlib(json.as_bytes(), 2);
        ("application/zlib", BASE64_STANDARD.encode(packed).into())
    };
    format!(
        "{CODE_DIALOG}<script type=\"{kind}\" id=\"listings\">{data}</script>\n\
         <script type=\"module\">\n{CODE_SCRIPT}</script>\n"
    )
}

fn section(section: &Section, index: usize, half: bool) -> String {
    let mut out = match (section.title.as_str(), half) {
        ("", _) => "<section class=\"lead\">\n".to_owned(),
        (title, half) => {
            let class = if half { " class=\"half\"" } else { "" };
            format!("<section id=\"s{index}\"{class}>\n<h2>{}</h2>\n", xml(title))
        }
    };
    for block in &section.blocks {
        out += &match block {
            Block::Paragraph(text) => format!("<p>{}</p>", line(text)),
            Block::Notice(label, text) => {
                let hue = label.tone.hue();
                format!("<p class=\"notice h{hue}\">{} {}</p>", span(label), line(text))
            }
            Block::Facts(all) => format!("<dl>{}</dl>", all.iter().map(fact).collect::<String>()),
            Block::Table(found) => table::table(found),
            Block::Code(lines) => {
                let lines: Vec<String> = lines.iter().map(line).collect();
                format!("<pre tabindex=\"0\">{}</pre>", lines.join("\n"))
            }
            Block::Plot(found) => {
                let wide = plot(found, "wide", if half { HALF_WIDTH } else { FULL_WIDTH });
                format!("<figure>{wide}{}</figure>", plot(found, "narrow", NARROW_WIDTH))
            }
            Block::Flame(found) => flame(found),
        };
        out.push('\n');
    }
    out + "</section>\n"
}

fn line(line: &Line) -> String {
    line.0.iter().map(span).collect()
}

fn span(span: &Span) -> String {
    let text = xml(&span.text);
    let text = if span.code { format!("<code>{text}</code>") } else { text.into_owned() };
    match span.tone {
        Tone::Plain => text,
        Tone::Strong => format!("<b>{text}</b>"),
        Tone::Dim => format!("<span class=\"dim\">{text}</span>"),
        tone => format!("<b class=\"tinted h{}\">{text}</b>", tone.hue()),
    }
}

fn fact(fact: &Fact) -> String {
    let (label, value, detail) = (xml(&fact.label.text), span(&fact.value), xml(&fact.detail.text));
    format!("<div><dt>{label}</dt><dd>{value}<small>{detail}</small></dd></div>")
}

fn plot(plot: &Plot, class: &str, width: f64) -> String {
    let mut canvas = Canvas::default();
    let height = plot.draw(&mut canvas, width);
    format!(
        "<svg class=\"{class}\" viewBox=\"0 0 {width} {height:.0}\" role=\"img\" \
         aria-label=\"Plot: {}\">\n{}</svg>",
        xml(&plot.title),
        canvas.finish()
    )
}

fn flame(flame: &Flame) -> String {
    let mut out = format!("<div class=\"flame\" style=\"--rows:{}\">\n", flame.depth());
    for frame in &flame.frames {
        let [start, width] = [frame.start, frame.cycles].map(|at| number::share(at, flame.cycles));
        let link = frame.link.as_ref().map(|link| format!(" data-link=\"{link}\""));
        out += &format!(
            "<button class=\"h{}\" style=\"--x:{start:.9};--w:{width:.9};--row:{}\" title=\"{}\"{}>\
             {}</button>\n",
            frame.tone().hue(),
            frame.depth,
            xml(&flame.describe(frame)),
            link.unwrap_or_default(),
            xml(&frame.name)
        );
    }
    out + "</div>\n<p class=\"caption dim\" aria-live=\"polite\">Callers stand above their callees. \
           Click a frame to zoom. Arrow keys move, Enter zooms, Esc zooms out.</p>"
}
