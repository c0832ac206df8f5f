//! A document's tables as LaTeX, in the style of booktabs, and its printed plots for pgfplots.

use super::document::CUT_SHORT;
use super::{Block, Cell, Document, Fact, Line, Span, Table, Tone};
use crate::{Format, escape};

/// `\@nodocument` becomes `\relax` at `\begin{document}`, which tells the two uses apart.
const OPENING: &str = r"% Compile this file alone, or \input it into a paper that has \usepackage{booktabs}.
\expandafter\ifx\csname @nodocument\endcsname\relax \def\avrprofend{}\else
  \documentclass{article}\usepackage{booktabs}\usepackage[margin=2cm]{geometry}
  \def\avrprofend{\clearpage\end{document}}\begin{document}
\fi
";
/// A float cannot break across pages, so a longer table continues in another.
const ROWS_IN_A_FLOAT: usize = 45;
/// A longer name or line of source would push its table off the page.
const LONGEST_NAME: usize = 48;

pub(super) fn document(document: &Document) -> String {
    let mut blocks = document.sections.iter().flat_map(|section| &section.blocks);
    let mut out = match blocks.any(|block| matches!(block, Block::Plot(plot) if plot.is_printed)) {
        true => OPENING
            .replace("{booktabs}", "{booktabs,pgfplots}")
            .replace("\\usepackage[", "\\pgfplotsset{compat=1.16}\\usepackage["),
        false => OPENING.to_owned(),
    };
    let mut floats = 0;
    for section in document.rows(Format::Latex, |_| true).concat() {
        let title = if section.title.is_empty() { &document.title } else { &section.title };
        let mut caption = escape::latex(title);
        if section.title.is_empty() && document.subtitle.width() > 0 {
            caption += &format!(" ({})", line(&document.subtitle));
        }
        // Each float travels alone, without the document's title.
        if document.is_cut_short {
            caption += CUT_SHORT;
        }
        let mut tables = Vec::new();
        let (mut notes, mut figures) = (String::new(), String::new());
        for block in &section.blocks {
            match block {
                Block::Table(table) => tables.push(table.clone()),
                Block::Facts(facts) => tables.push(facts_table(facts)),
                Block::Notice(label, text) => notes += &format!("{} {} ", span(label), line(text)),
                Block::Paragraph(text) => notes += &format!("{} ", line(text)),
                Block::Plot(plot) if plot.is_printed => {
                    let picture = plot.pgfplots();
                    figures += &format!(
                        "\n\\begin{{figure}}[htbp]\n  \\centering\n{picture}  \\caption{{{caption}}}\n\\end{{figure}}\n"
                    );
                }
                Block::Code(_) | Block::Plot(_) | Block::Flame(_) => {}
            }
        }
        for table in &tables {
            for rows in table.rows.chunks(ROWS_IN_A_FLOAT) {
                out += &float(&caption, table, rows, notes.trim_end());
                floats += 1;
                // LaTeX holds only so many floats that wait for a page.
                if floats % 16 == 0 {
                    out += "\\clearpage\n";
                }
            }
        }
        out += &figures;
    }
    out + "\n\\avrprofend\n"
}

fn facts_table(facts: &[Fact]) -> Table {
    let mut table = Table::new(facts.iter().map(|fact| &fact.label.text));
    table.row(facts.iter().map(|fact| fact.value.clone().into()));
    if facts.iter().any(|fact| fact.detail.width() > 0) {
        table.row(facts.iter().map(|fact| fact.detail.clone().into()));
    }
    table
}

fn float(caption: &str, table: &Table, rows: &[Vec<Cell>], notes: &str) -> String {
    let columns = table.written_columns();
    let row = |cells: Vec<String>| format!("    {} \\\\\n", cells.join(" & "));
    let alignment: String = columns.iter().map(|c| if c.numeric { 'r' } else { 'l' }).collect();
    let mut out = format!(
        "\n\\begin{{table}}[htbp]\n  \\centering\\small\\tabcolsep=4pt\n  \\caption{{{caption}}}\n"
    );
    out += &format!("  \\begin{{tabular}}{{{alignment}}}\n    \\toprule\n");
    out += &row(columns.iter().map(|column| span(&table.titles[column.index])).collect());
    out += "    \\midrule\n";
    for cells in rows {
        out += &row(columns.iter().map(|column| cell(&cells[column.index])).collect());
    }
    out += "    \\bottomrule\n  \\end{tabular}\n";
    if !notes.is_empty() {
        out += &format!("  \\par\\smallskip{{\\footnotesize {notes}\\par}}\n");
    }
    out + "\\end{table}\n"
}

fn cell(cell: &Cell) -> String {
    let room = if cell.span.code { LONGEST_NAME } else { 200 };
    let text = span(&cell.span.with_text(escape::shortened(&cell.span.text, room)));
    // `\midrule` would take a `(` that follows it for its own.
    let guard = if cell.span.text.starts_with('(') { "{}" } else { "" };
    format!("{guard}{}{text}", "~".repeat(escape::width(&cell.branch)))
}

fn line(line: &Line) -> String {
    line.0.iter().map(span).collect()
}

fn span(span: &Span) -> String {
    let text = escape::latex(&span.text);
    match span.tone {
        _ if span.code => format!("\\texttt{{{text}}}"),
        Tone::Strong if !text.is_empty() => format!("\\textbf{{{text}}}"),
        _ => text,
    }
}
