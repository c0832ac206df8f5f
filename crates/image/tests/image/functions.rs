use avrprof_image::{Binding, Content, Function, Image, Symbol, SymbolKind, demangle};
use avrprof_isa::ByteAddress;

const NOP: u16 = 0x0000;
const RET: u16 = 0x9508;
const ICALL: u16 = 0x9509;
const ILLEGAL: u16 = 0xffff;

/// Distances are in words, from the next instruction.
const fn rcall(distance: i16) -> u16 {
    0xd000 | distance as u16 & 0xfff
}

const fn rjmp(distance: i16) -> u16 {
    0xc000 | distance as u16 & 0xfff
}

fn sized(name: &str, start: u32, size: u32) -> Symbol {
    Symbol::function(name, ByteAddress(start), size)
}

fn local(name: &str, address: u32) -> Symbol {
    Symbol::label(name, ByteAddress(address))
}

fn global(name: &str, address: u32) -> Symbol {
    Symbol { binding: Binding::Global, ..local(name, address) }
}

fn image(words: &[u16], symbols: &[Symbol]) -> Image {
    let code: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    Image::from_code("sample", &code, symbols.to_vec()).unwrap()
}

/// Each range as `name start..end`.
fn table(image: &Image) -> Vec<String> {
    let ranges = image.functions().iter();
    ranges.map(|range| format!("{} {}..{}", range.name, range.start.0, range.end.0)).collect()
}

#[test]
fn a_local_label_is_a_function_only_if_it_is_called() {
    let code = [NOP, rcall(2), rjmp(-2), RET, NOP, RET];
    let image = image(&code, &[global("f", 0), local("loop", 2), local("helper", 8)]);
    assert_eq!(table(&image), ["f 0..8", "helper 8..12"]);
    assert_eq!(image.functions()[0].code_bytes, 8);
}

#[test]
fn the_assemblers_own_labels_change_nothing() {
    // A vector table, start-up code, a named and an unnamed subroutine, and a tail call.
    let vectors = [0x940c, 16].repeat(8);
    let code =
        [&vectors[..], &[rcall(2), rcall(3), rjmp(4), NOP, RET, NOP, RET, NOP, RET]].concat();
    let named = [global("__vectors", 0), local("subroutine", 38)];
    let expected = table(&image(&code, &named));
    assert_eq!(
        expected[1..],
        ["__init 32..38", "subroutine 38..42", "sub_0x002a 42..46", "sub_0x002e 46..50"]
    );
    for name in [".Loc.4", ".L1\x021", "L0\x01", ".L1^B1", "L0^A", ".LVL3"] {
        for label in [local, global] {
            let labels = (0..50).step_by(2).map(|address| label(name, address));
            let symbols: Vec<_> = labels.chain(named.clone()).collect();
            assert_eq!(table(&image(&code, &symbols)), expected, "{name:?}");
        }
    }
}

#[test]
fn a_sized_function_keeps_its_labels_and_its_own_subroutines() {
    let code = [rcall(1), RET, NOP, RET];
    let symbols = [sized("f", 0, 8), global("inner", 2), local("subroutine", 4)];
    assert_eq!(table(&image(&code, &symbols)), ["f 0..8"]);
}

#[test]
fn a_second_entry_that_others_call_is_a_function() {
    let code = [rcall(2), RET, NOP, NOP, RET];
    let image = image(&code, &[sized("main", 0, 4), sized("subtract", 4, 6), global("add", 6)]);
    assert_eq!(table(&image), ["main 0..4", "subtract 4..6", "add 6..10"]);
    assert_eq!(image.functions()[1].code_bytes, 6);
}

#[test]
fn a_size_that_ends_in_running_code_does_not_split_it() {
    let code = [rcall(2), RET, NOP, NOP, NOP, RET];
    let image = image(&code, &[sized("main", 0, 4), sized("subtract", 4, 4), global("add", 6)]);
    assert_eq!(table(&image), ["main 0..4", "subtract 4..6", "add 6..12"]);
}

#[test]
fn aliases_resolve_to_the_best_name_and_all_can_be_found() {
    let weak = |name, address| Symbol { binding: Binding::Weak, ..global(name, address) };
    let symbols = [
        [weak("__vector_1", 0), global("__bad_interrupt", 0), local("a", 0)],
        [global("_exit", 2), weak("exit", 2), global("_etext", 2)],
        [global("b", 4), sized("__typed", 4, 2), global("__ctors_end", 4)],
    ];
    let image = image(&[RET; 3], symbols.as_flattened());
    assert_eq!(table(&image), ["__bad_interrupt 0..2", "exit 2..4", "__typed 4..6"]);
    assert_eq!(image.find("_exit"), Ok(ByteAddress(2)));
}

#[test]
fn stripped_code_gets_made_up_names() {
    // The third function is only jumped to, and `RCALL .+0` calls nothing.
    let code = [rcall(0), rcall(1), rjmp(2), NOP, RET, NOP, RET];
    assert_eq!(
        table(&image(&code, &[])),
        ["sub_0x0000 0..6", "sub_0x0006 6..10", "sub_0x000a 10..14"]
    );
}

#[test]
fn tables_are_not_taken_for_code() {
    let code = [NOP, NOP, RET, rcall(-3), ILLEGAL];
    let object = Symbol { kind: SymbolKind::Object, ..sized("table", 6, 4) };
    let typed = image(&code, &[global("f", 0), object]);
    assert_eq!(table(&typed), ["f 0..6", "table 6..10"]);
    assert_eq!(typed.functions()[1].content, Content::Data);
    assert_eq!(table(&image(&code, &[global("f", 0), global("table", 6)])), table(&typed));
    assert_eq!(table(&image(&code, &[global("f", 0), local("table", 6)])), ["f 0..10"]);
}

#[test]
fn known_entries_refine_the_table() {
    let before = image(&[ICALL, RET, RET, RET], &[global("f", 0), local("handler", 4)]);
    let after = before.with_entries([4, 6, 100].map(ByteAddress));
    assert_eq!(table(&before), ["f 0..8"]);
    assert_eq!(table(&after), ["f 0..4", "handler 4..6", "sub_0x0006 6..8"]);
}

#[test]
fn a_run_adds_no_function_that_it_did_not_call() {
    // The second function, which only a pointer reaches, jumps back to a third.
    let code = [ICALL, RET, RET, rjmp(-2)];
    let (stripped, entry) = (image(&code, &[]), ByteAddress(6));
    let starts =
        |functions: &[Function]| Vec::from_iter(functions.iter().map(|range| range.start.0));
    assert_eq!(starts(stripped.with_entries([entry]).functions()), [0, 4, 6]);
    assert_eq!(starts(&stripped.functions_after_run(vec![entry], 0)), [0, 6]);
}

#[test]
fn repeated_names_are_told_apart() {
    let within = |file: Option<&str>, start| Symbol {
        binding: Binding::Local,
        file: file.map(Into::into),
        ..sized("step", start, 2)
    };
    let statics = [within(Some("a.c"), 0), within(Some("b.c"), 2), within(None, 4)];
    let ambiguous = image(&[RET; 3], &statics).find("step").unwrap_err();
    assert_eq!(ambiguous.help().unwrap(), "name one: `step@a.c` or `step@b.c` or `step@0x0004`");

    let image = image(&[RET; 4], &[&statics[..], &[sized("step", 6, 2)]].concat());
    assert_eq!(table(&image), ["step@a.c 0..2", "step@b.c 2..4", "step@0x0004 4..6", "step 6..8"]);
    assert_eq!(image.find("step"), Ok(ByteAddress(6)));
    assert_eq!(image.find("step@b.c"), Ok(ByteAddress(2)));
}

#[test]
fn names_are_demangled() {
    // As c++filt and rustfilt spell them.
    assert_eq!(demangle("_ZN5Field3mulERKS_"), "Field::mul(Field const&)");
    assert_eq!(demangle("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
    assert_eq!(demangle("_RNvNtCs1234_7mycrate3foo3bar"), "mycrate::foo::bar");
    assert_eq!(demangle("_Zebra"), "_Zebra");
}

#[test]
fn a_function_answers_to_every_name_that_users_know() {
    let symbols = [sized("_ZN5Field3mulERKS_", 0, 4), sized("mul160.constprop.3", 4, 2)];
    let image = image(&[NOP, RET, RET], &symbols);
    for name in ["Field::mul(Field const&)", "Field::mul", "mul", "_ZN5Field3mulERKS_", "0x0"] {
        assert_eq!(image.find(name), Ok(ByteAddress(0)), "{name}");
    }
    assert_eq!(image.find("mul160"), Ok(ByteAddress(4)));
    assert!(image.find("Field").is_err() && image.find("").is_err() && image.find("0x6").is_err());
}

#[test]
fn an_unknown_name_suggests_the_nearest() {
    let image =
        image(&[RET; 3], &[sized("mul160", 0, 2), sized("mul192", 2, 2), sized("main", 4, 2)]);
    let error = image.find("mul_160").unwrap_err();
    assert_eq!(error.to_string(), "no function `mul_160` in sample");
    assert_eq!(error.help().unwrap(), "did you mean `mul160`?");
    assert_eq!(
        image.find("MUL").unwrap_err().help().unwrap(),
        "did you mean `mul160` or `mul192`?"
    );
}
