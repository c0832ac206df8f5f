//! Keeps users' text (symbols, paths, source lines) text, in every format.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// `text` with each character for which `replace` gives something replaced by that.
fn replacing<R: AsRef<str>>(text: &str, replace: impl Fn(char) -> Option<R>) -> Cow<'_, str> {
    if !text.chars().any(|c| replace(c).is_some()) {
        return Cow::Borrowed(text);
    }
    let mut replaced = String::with_capacity(text.len() + 16);
    for c in text.chars() {
        match replace(c) {
            Some(replacement) => replaced.push_str(replacement.as_ref()),
            None => replaced.push(c),
        }
    }
    Cow::Owned(replaced)
}

/// Spells out what a terminal would obey, or what would break or reorder a line. The functions for
/// the other formats expect text that has been through this.
pub fn visible(text: &str) -> Cow<'_, str> {
    replacing(text, |c| match c {
        '\0'..='\x1f' | '\x7f'..='\u{9f}' => Some(format!("\\x{:02x}", u32::from(c))),
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => {
            Some(c.escape_unicode().to_string())
        }
        _ => None,
    })
}

/// For the content or a quoted attribute of HTML or SVG.
pub fn xml(text: &str) -> Cow<'_, str> {
    replacing(text, |c| match c {
        '&' => Some("&amp;"),
        '<' => Some("&lt;"),
        '>' => Some("&gt;"),
        '"' => Some("&quot;"),
        '\'' => Some("&#39;"),
        _ => None,
    })
}

/// For JSON inside a `<script>` element, which `</script` would end.
pub(crate) fn script_json(json: &str) -> Cow<'_, str> {
    replacing(json, |c| (c == '<').then_some("\\u003c"))
}

/// For a paragraph or a table's cell in GitHub's Markdown.
pub fn markdown(text: &str) -> Cow<'_, str> {
    replacing(text, |c| match c {
        '&' | '<' | '>' => Some(xml(c.encode_utf8(&mut [0; 4])).into_owned()),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '@' => Some(format!("\\{c}")),
        _ => None,
    })
}

/// For a field of CSV, which a spreadsheet would run as a formula if it began like one.
pub fn spreadsheet(text: &str) -> Cow<'_, str> {
    match text.trim_start().starts_with(['=', '+', '-', '@']) {
        true => Cow::Owned(format!("'{text}")),
        false => Cow::Borrowed(text),
    }
}

/// For LaTeX with its default fonts. A character that they lack is given by its number.
pub fn latex(text: &str) -> String {
    let escaped = replacing(text, |c| {
        Some(match c {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
            // After the `\\` that ends a row, these would be its options.
            '[' | ']' | '*' => format!("{{{c}}}"),
            '\\' => r"\textbackslash{}".into(),
            '^' => r"\textasciicircum{}".into(),
            '~' => r"\textasciitilde{}".into(),
            '<' => r"\textless{}".into(),
            '>' => r"\textgreater{}".into(),
            '|' => r"\textbar{}".into(),
            '`' => r"\textasciigrave{}".into(),
            '"' => r"\texttt{\char34}".into(),
            'µ' => r"$\mu$".into(),
            '·' => r"$\cdot$".into(),
            '×' => r"$\times$".into(),
            '→' => r"$\to$".into(),
            '²' => r"$^2$".into(),
            '†' => r"\dag{}".into(),
            '▼' => r"$\downarrow$".into(),
            '▲' => r"$\Uparrow$".into(),
            '△' => r"$\uparrow$".into(),
            '…' => r"\dots{}".into(),
            '─'..='╿' => "~".into(),
            ' '..='~' | '–' | '—' => return None,
            'À'..='ÿ' if !"ÐðÞþ".contains(c) => return None,
            _ => format!("(U+{:04X})", u32::from(c)),
        })
    });
    escaped.replace("--", "-{}-")
}

/// For a frame of a folded stack, where `;` separates frames.
pub(crate) fn folded(text: &str) -> String {
    visible(text).replace(';', ":")
}

/// The columns that `text` takes on a terminal.
pub fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}

/// The longest start of `text` that fits in `columns`, and the rest.
pub(crate) fn split_at_width(text: &str, columns: usize) -> (&str, &str) {
    let mut used = 0;
    let past = text.char_indices().find(|(_, c)| {
        used += c.width().unwrap_or(0).max(1);
        used > columns
    });
    text.split_at(past.map_or(text.len(), |(index, _)| index))
}

/// `text` in at most `columns`. The middle goes, since long names differ at either end.
pub fn shortened(text: &str, columns: usize) -> Cow<'_, str> {
    // Characters of no width must not make a name endless.
    if text.len() / 8 <= columns && width(text) <= columns {
        return Cow::Borrowed(text);
    }
    let kept = columns.saturating_sub(1);
    let (head, rest) = split_at_width(text, kept - kept / 3);
    let backwards: String = rest.chars().rev().take(columns).collect();
    let tail: String = split_at_width(&backwards, kept / 3).0.chars().rev().collect();
    Cow::Owned(format!("{head}…{tail}"))
}
