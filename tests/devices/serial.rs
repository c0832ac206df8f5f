use std::io::{Read, Write};
use std::process::Stdio;

use super::{Program, number};

const ECHO: &str = "put UCSR0B, _BV(RXEN0) | _BV(TXEN0)
    1: lds r24, UCSR0A $ sbrs r24, RXC0 $ rjmp 1b $ lds r20, UDR0
    2: lds r24, UCSR0A $ sbrs r24, UDRE0 $ rjmp 2b $ sts UDR0, r20 $ rjmp 1b";

#[test]
fn a_frame_lasts_its_bits_at_the_baud_rate() {
    for (setup, frame) in [
        ("", 10 * 16),
        ("put UBRR0L, 2", 10 * 48),
        ("put UBRR0L, 2 $ put UCSR0A, _BV(U2X0)", 10 * 24),
        ("put UCSR0C, _BV(UPM01) | _BV(USBS0) | _BV(UCSZ01)", 11 * 16),
    ] {
        // The first byte goes straight on from the buffer, and the second waits there.
        let lines = format!(
            "{setup} $ put UCSR0B, _BV(TXEN0) $ put UDR0, 1 $ see UCSR0A $ put UDR0, 2
             spend ({frame}-8) $ see UCSR0A $ see UCSR0A $ spend ({frame}-4) $ see UCSR0A $ see UCSR0A"
        );
        let shown = Program::new("atmega328p", &lines).shown();
        let status: Vec<_> = [1, 3, 4, 5, 6].map(|index| shown[index] & 0x60).into();
        assert_eq!(status, [0x20, 0, 0x20, 0x20, 0x60], "{setup}");
    }
}

#[test]
fn every_usart_sends_and_receives_by_interrupt() {
    for (part, usarts) in [("atmega128", 2), ("atmega1284p", 2), ("atmega2560", 4)] {
        for n in 0..usarts {
            let lines = format!("put UBRR{n}L, 9 $ put UCSR{n}B, 0xd8 $ sei $ 1: rjmp 1b");
            let handlers = format!(
                "handler USART{n}_RX_vect $ lds r20, UDR{n} $ put UCSR{n}B, 0xf8 $ reti
                 handler USART{n}_UDRE_vect $ inc r20 $ sts UDR{n}, r20
                 put UCSR{n}A, _BV(TXC{n}) $ put UCSR{n}B, 0xd8 $ reti
                 handler USART{n}_TX_vect $ cpi r20, 'M' $ breq 1f $ reti $ 1: sleep"
            );
            let program = Program::with_handlers(part, &lines, &handlers);
            program.scratch.write("line", "HAL");
            let report = program.profile(&["--input", "line"]);
            assert_eq!(program.feed(&[], b"HAL").expect(0).stdout, "IBM", "{part} {n}");
            // Three frames come in, and the last answer goes out.
            assert!((6400..6550).contains(&number(&report["cycles"])), "{}", report["cycles"]);
        }
    }
}

#[test]
fn no_input_is_lost_and_its_end_ends_the_wait() {
    let program = Program::new("atmega128", &ECHO.replace("1: lds", "spend 999 $ 1: lds"));
    let text = "0123456789".repeat(1000);
    program.scratch.write("line", &text);
    let piped = program.feed(&[], text.as_bytes()).expect(0).says("waits for ever for more input");
    let from_file = program.run(&["--input", "line"]).expect(0);
    assert_eq!((&piped.stdout, &from_file.stdout), (&text, &text));
    program.run(&["--input", "absent"]).refuses("absent does not exist");
    program.run(&["--input", "line", "-o", "line", "--format", "json"]).expect(2);
}

#[test]
fn a_conversation_through_pipes_works() {
    let program = Program::new("atmega128", ECHO);
    let mut command = program.scratch.avrprof_command();
    command.args(["run", &program.elf]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    for word in [b"ping", b"pong"] {
        let mut answer = [0; 4];
        stdin.write_all(word).unwrap();
        stdout.read_exact(&mut answer).unwrap();
        assert_eq!(&answer, word);
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn an_open_and_silent_stdin_holds_nothing_up() {
    let lines = "put UCSR0B, _BV(RXEN0) | _BV(RXCIE0) $ sei $ spend 999 $ see UCSR0B";
    let program = Program::new("atmega128", lines);
    let mut command = program.scratch.avrprof_command();
    command.args(["run", &program.elf]).stdin(Stdio::piped()).stdout(Stdio::null());
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    let _held_open = child.stdin.take();
    assert!(child.wait().unwrap().success());
}

#[test]
fn careless_printing_is_still_printed() {
    let burst = "put UDR0, 'a' $ put UDR0, 'b' $ put UDR0, 'c'";
    let without_transmitter = Program::new("atmega128", burst).run(&[]);
    assert!(without_transmitter.stdout == "abc" && !without_transmitter.stderr.contains("warning"));
    let too_fast = Program::new("atmega128", &format!("put UCSR0B, _BV(TXEN0) $ {burst}"));
    too_fast.run(&[]).prints("abc").says("the chip would have lost it");
}

#[test]
fn ursel_tells_the_format_from_the_baud_rate_at_their_one_address() {
    let lines =
        "put UBRRH, 1 $ put UCSRC, _BV(URSEL) + 6 $ see UBRRH $ put UBRRH, 0 $ put UCSRB, _BV(TXEN)
        put UDR, 7 $ spend 158 $ see UCSRA $ see UCSRA";
    assert_eq!(Program::new("atmega8", lines).shown(), [1, 7, 0x20, 0x60]);
}

/// It is deaf while it starts, and after each line until it has prompted again.
const SHELL: &str = "#include <avr/io.h>
    static void put(char c) { loop_until_bit_is_set(UCSR0A, UDRE0); UDR0 = c; }
    static char get(void) { loop_until_bit_is_set(UCSR0A, RXC0); return UDR0; }
    int main(void) {
        UCSR0B = _BV(RXEN0) | _BV(TXEN0);
        for (;;) {
            for (unsigned i = 0; i < 5000; i++) (void)UDR0;
            put('>');
            for (char c = get(); c >= ' '; c = get()) put(c);
        }
    }";

#[test]
fn input_waits_for_a_prompt_and_for_each_reply() {
    let scratch = crate::support::Scratch::new();
    let elf = scratch.build_text("shell.c", SHELL, &["-mmcu=atmega328p"]);
    let run = |options: &[&str]| {
        scratch.avrprof(&[&["run", &elf, "--input", "in", "--max-cycles", "1M"], options].concat())
    };
    for ending in ["\n", "\r\n", "\r"] {
        scratch.write("in", ["one", "two", "three", ""].join(ending));
        assert_eq!(run(&[]).stdout, ">");
        assert_eq!(run(&["--input-after", ">"]).stdout, ">one>");
        let outcome = run(&["--input-after", ">", "--input-line-after", ">"]);
        assert!(
            outcome.stdout == ">one>two>three>" && !outcome.stderr.contains("never sent"),
            "{outcome}"
        );
    }
    run(&["--input-after", "ready"]).says("some input was never sent").says("`ready`");
}

/// The chip holds two bytes in its buffer and a third in its shift register.
#[test]
fn input_that_the_chip_would_lose_gets_a_warning() {
    let scratch = crate::support::Scratch::new();
    let source = "#include <avr/io.h>
        int main(void) {
            UCSR0B = _BV(RXEN0);
            __builtin_avr_delay_cycles(BUSY);
            for (char left = BYTES; left; left--) { while (!(UCSR0A & _BV(RXC0))) {} (void)UDR0; __builtin_avr_delay_cycles(PAUSE); }
        }";
    // A frame lasts 160 cycles.
    let long = "a long line that takes its time to arrive";
    for (busy, pause, input, is_lost) in [
        (2000, 0, "abc", false),
        (2000, 0, "abcd", true),
        (400, 0, "abcd", false),
        (0, 140, long, false),
        (0, 190, long, true),
    ] {
        let flags = [
            format!("-DBUSY={busy}"),
            format!("-DPAUSE={pause}"),
            format!("-DBYTES={}", input.len()),
        ];
        let elf =
            scratch.build_text("busy.c", source, &[&flags[0], &flags[1], &flags[2], "-std=gnu99"]);
        scratch.write("input.txt", input);
        let report = scratch.profile(&elf, &["--input", "input.txt"]);
        assert_eq!(report["warnings"][0]["kind"] == "overrun", is_lost, "{busy} {input}");
    }
}
