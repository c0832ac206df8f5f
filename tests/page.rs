//! The HTML page: in a real browser, and at the size of a full flash.

use crate::source_lines::build_squares;
use crate::support::{Scratch, finish};

const USER: &str = include_str!("page.js");

#[test]
fn a_reader_sorts_the_table_zooms_the_graph_and_opens_a_function() {
    let scratch = Scratch::new();
    let report = scratch.profile(&build_squares(&scratch, &["-gdwarf-2"]), &[]);
    let renamed = report.to_string().replace("descend", "</script><img src=x onerror=fail()>");
    scratch.write("saved.json", renamed);
    let page = scratch.avrprof(&["report", "saved.json", "--format", "html"]).expect(0).stdout;
    scratch.write("page.html", page.replace("</head>", &format!("<script>{USER}</script></head>")));

    let mut browser = scratch.command("chromium");
    browser.args(["--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir=profile"]);
    browser.args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    browser.args(["--enable-logging=stderr", "--virtual-time-budget=5000", "--dump-dom"]);
    let outcome = finish(browser.arg(scratch.path("page.html")), b"").expect(0);
    let console: Vec<_> = outcome.stderr.lines().filter(|line| line.contains(":CONSOLE")).collect();
    assert!(console.len() == 1 && console[0].contains("all steps passed"), "{console:#?}");
}

#[test]
fn the_page_of_a_full_flash_is_under_5_mb() {
    let scratch = Scratch::new();
    let (functions, length) = (1000, 62);
    let mut source = ".global main\nmain:\n".to_owned();
    source.extend((0..functions).map(|function| format!("call function_{function}\n")));
    source += "clr r24\nclr r25\nret\n";
    for function in 0..functions {
        source += &format!(".global function_{function}\nfunction_{function}:\n");
        for index in function * length..(function + 1) * length {
            source += &format!("subi r{}, {}\n", 16 + index % 16, index / 16 % 256);
        }
        source += "ret\n";
    }
    let elf = scratch.build_text("full.s", &source, &["-Wa,--gdwarf-2"]);
    assert!(scratch.profile(&elf, &[])["code_bytes"].as_u64() > Some(127 * 1024));
    let page = scratch.avrprof(&["profile", &elf, "--format", "html"]).expect(0).stdout;
    assert!(page.len() < 5_000_000, "{} bytes", page.len());
}
