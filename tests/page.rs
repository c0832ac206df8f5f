//! The HTML page: in a real browser, and at the size of a full flash.

use crate::source_lines::build_squares;
use crate::support::{Outcome, Scratch, finish};

const USER: &str = include_str!("page.js");

/// Opens `page` with no network. Its console goes to stderr, and what became of it to stdout.
fn browse(scratch: &Scratch, page: &str) -> Outcome {
    let mut browser = scratch.command("chromium");
    browser.args(["--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir=profile"]);
    browser.args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    browser.args(["--enable-logging=stderr", "--virtual-time-budget=5000", "--dump-dom"]);
    finish(browser.arg(format!("file://{}", scratch.path(page).display())), b"").expect(0)
}

#[test]
fn a_reader_sorts_the_table_zooms_the_graph_and_opens_a_function() {
    let scratch = Scratch::new();
    let report = scratch.profile(&build_squares(&scratch, &["-gdwarf-2"]), &[]);
    let renamed = report.to_string().replace("descend", "</script><img src=x onerror=fail()>");
    scratch.write("saved.json", renamed);
    let page = scratch.avrprof(&["report", "saved.json", "--format", "html"]).expect(0).stdout;
    scratch.write("page.html", page.replace("</head>", &format!("<script>{USER}</script></head>")));

    let outcome = browse(&scratch, "page.html");
    let console: Vec<_> = outcome.stderr.lines().filter(|line| line.contains(":CONSOLE")).collect();
    assert!(console.len() == 1 && console[0].contains("all steps passed"), "{console:#?}");
}

#[test]
fn the_page_of_a_full_flash_is_under_5_mb_with_all_its_source() {
    let scratch = Scratch::new();
    let (functions, length) = (1000, 62);
    let mut source = ".global main\nmain:\n".to_owned();
    source.extend((0..functions).map(|function| format!("call function_{function}\n")));
    source += "clr r24\nclr r25\nret\n";
    for function in 0..functions {
        source += &format!(".global function_{function}\nfunction_{function}:\n");
        for index in function * length..(function + 1) * length {
            let (register, constant) = (16 + index % 16, index / 16 % 256);
            source += &format!("subi r{register}, {constant} ; z[{index}] -= a[{function}] * b\n");
        }
        source += "ret\n";
    }
    let elf = scratch.build_text("full.s", &source, &["-Wa,--gdwarf-2"]);
    assert!(scratch.profile(&elf, &[])["code_bytes"].as_u64() > Some(127 * 1024));
    let page = scratch.avrprof(&["profile", &elf, "--format", "html"]).expect(0).stdout;
    assert!(page.len() < 5_000_000, "{} bytes", page.len());

    scratch.write("page.html", page);
    browse(&scratch, "page.html#f1").prints("subi r17, 0 ; z[1] -= a[0] * b");
}
