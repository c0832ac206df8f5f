; FUNCTIONS small functions, each called in turn, ROUNDS times over. Each takes 26 bytes.

    .macro function
    .pushsection .text.functions, "ax", @progbits
    .type f\@, @function
f\@:
    subi r24, \@ & 0xff
    sbci r25, \@ >> 8
    mul  r24, r25
    add  r22, r0
    adc  r23, r1
    clr  r1
    sbrc r28, 0
    eor  r24, r22
    sts  0x400, r23
    ret
    .size f\@, . - f\@
    .popsection
    call f\@
    .endm

    .global main
    .type main, @function
main:
    ldi  r28, lo8(ROUNDS)
    ldi  r29, hi8(ROUNDS)
1:
    .rept FUNCTIONS
    function
    .endr
    sbiw r28, 1
    breq 2f
    jmp  1b
2:  cli
    sleep
    .size main, . - main
