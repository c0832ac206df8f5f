//! The builder's layout and frame, and that a wrong kernel cannot pass for a right one.

use avrprof_codegen::builder::{Asm, Label, R0, X, Y, argument, r};
use avrprof_isa::{ByteAddress, Op};
use avrprof_kernels::catalogue::{self, Kernel, Options};
use avrprof_papers::measure::{self, Effort};

fn listing(asm: &Asm, origin: u32) -> Vec<String> {
    let program = asm.finish("f");
    let instructions = program.instructions(ByteAddress(origin));
    instructions.filter(|instruction| instruction.op != Op::Nop).map(|i| i.to_string()).collect()
}

#[test]
fn a_jump_grows_only_where_it_does_not_reach() {
    let jump_over = |words| {
        let (mut asm, end) = (Asm::new(), Label::new("end"));
        asm.rjmp(end);
        (0..words).for_each(|_| asm.nop());
        asm.bind(end);
        listing(&asm, 0x100)
    };
    assert_eq!(jump_over(2047), ["rjmp .+4094", "ret"]);
    assert_eq!(jump_over(2048), ["jmp 0x1104", "ret"]);
}

#[test]
fn a_frame_saves_what_the_body_and_its_callees_write() {
    let mut asm = Asm::new();
    asm.frame(&[(X, argument(0))]);
    asm.subroutine("helper", || {
        let mut helper = Asm::new();
        helper.ld_inc(r(5), Y);
        helper
    });
    asm.cp(r(9), R0);
    asm.call("helper");
    let opening = ["push r5", "push r28", "push r29", "movw r26, r24", "cp r9, r0", "rcall .+8"];
    let closing = ["pop r29", "pop r28", "pop r5", "ret", "ld r5, Y+", "ret"];
    assert_eq!(listing(&asm, 0), [opening, closing].concat());
}

#[test]
fn a_kernel_that_drops_one_carry_fails_its_measurement() {
    let right = catalogue::generate("operand-caching", &Options::bits(160)).unwrap();
    let mut instructions: Vec<_> = right.program.instructions(ByteAddress(0)).collect();
    let middle = instructions.len() / 2;
    let carry = instructions[middle..].iter_mut().find(|instruction| instruction.op == Op::Adc);
    carry.unwrap().op = Op::Add;
    let mut asm = Asm::new();
    instructions.into_iter().for_each(|instruction| asm.emit(instruction));
    let wrong = Kernel { program: asm.finish(&right.config.name), ..right };

    let failure = measure::measure(&wrong, 160, Effort::QUICK).unwrap_err().to_string();
    assert!(failure.starts_with("`operand_caching_160` is wrong at 160 bits"), "{failure}");
}
