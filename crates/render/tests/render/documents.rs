use avrprof_render::doc::{Cell, Document, Fact, Table, Tone, WIDTH};
use avrprof_render::{Format, escape};
use proptest::prelude::*;

use crate::plain;

fn with_table(table: Table) -> Document {
    let mut document = Document::new("");
    document.section("").table(table);
    document
}

fn named(name: &str) -> Document {
    let mut table = Table::new(["name", "cycles", ""]);
    table.row([Cell::code(name), 1234_u64.into(), Cell::bar(1, 2)]);
    with_table(table)
}

#[test]
fn numbers_align_to_the_right_and_names_to_the_left() {
    let mut table = Table::new(["name", "cycles"]);
    table.row([Cell::code("multiply"), 7_u64.into()]);
    table.row([Cell::code("f"), 1_234_567_u64.into()]);
    let expected = "  name         cycles\n  multiply          7\n  f         1,234,567\n";
    assert_eq!(plain(&with_table(table).text()), expected);
}

#[test]
fn csv_has_plain_digits_no_bars_and_no_formulas() {
    let csv = |name| named(name).render(Format::Csv).unwrap();
    assert_eq!(csv("f"), "name,cycles\nf,1234\n");
    assert_eq!(csv("=SUM(1,\"2\")"), "name,cycles\n\"'=SUM(1,\"\"2\"\")\",1234\n");

    let mut table = Table::new(["change"]);
    table.row([Cell::signed(-1500)]);
    assert_eq!(table.csv(), "change\n-1500\n");
}

#[test]
fn a_name_cannot_leave_its_markdown_cell() {
    let row = |name| named(name).markdown().lines().nth(2).unwrap().to_owned();
    assert_eq!(row("mul_160"), "| `mul_160` | 1,234 | ██████ |");
    assert_eq!(row("a|`b`<i>_"), r"| a\|\`b\`&lt;i&gt;\_ | 1,234 | ██████ |");
}

#[test]
fn code_cannot_close_its_markdown_fence() {
    let mut document = Document::new("");
    document.section("").code(["```"]);
    assert_eq!(document.markdown(), "````text\n```\n````\n");
}

#[test]
fn latex_spells_out_its_special_characters() {
    assert_eq!(escape::latex(r"a_b%\x{}"), r"a\_b\%\textbackslash{}x\{\}");
    assert_eq!(escape::latex("Großschädl 乗"), "Großschädl (U+4E57)");
}

#[test]
fn a_terminal_is_sent_nothing_to_obey() {
    let text = named("\x1b[2J\u{9b}\r\u{202e}").text();
    assert!(plain(&text).contains(r"\x1b[2J\x9b\x0d\u{202e}"), "{text}");
}

proptest! {
    #[test]
    fn text_fits_its_width_and_loses_no_number(
        words in "[a-z乗 ]{0,160}",
        numbers in prop::collection::vec((any::<u64>(), 0..64), 1..12),
    ) {
        let numbers: Vec<u64> = numbers.into_iter().map(|(number, shift)| number >> shift).collect();
        let titles = ["name", "words", ""].into_iter().chain(numbers.iter().map(|_| "n"));
        let mut table = Table::new(titles);
        let cells = [Cell::code(&words), words.as_str().into(), Cell::bar(1, 1)];
        table.row(cells.into_iter().chain(numbers.iter().map(|&number| number.into())));
        let mut document = Document::new(&words);
        for _ in 0..2 {
            let section = document.section(&words).half();
            section.table(table.clone()).remark(&words).notice(Tone::Bad, "error", words.as_str());
            section.facts(numbers.iter().map(|number| Fact::new("n", number.to_string())));
        }

        let text = plain(&document.render(Format::Terminal).unwrap());
        prop_assert!(text.lines().all(|line| escape::width(line) <= WIDTH), "{text}");
        for number in numbers {
            prop_assert!(text.contains(&avrprof_render::number::grouped(number)), "{text}");
        }
    }
}
