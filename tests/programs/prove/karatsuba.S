; Subtractive Karatsuba in the other ways that it can be written by hand. These macros work on
; memory, so that they serve any length, and `STYLE` picks how signs and carries are dealt with:
;
;   0  L + H - M is summed with a top byte of its own, under a mask, and then added.
;   1  The signs go through T, and the two carries are merged into a byte whose sign ripples.
;   2  It branches: to negate a difference, and to add or subtract M.
;   3  As 1, but the differences are taken last, and carries wait in a register of garbage or in SREG.

#define ZERO r1
#define SIGN r22
#define TOP r23

    .lcomm x, BYTES
    .lcomm y, BYTES
    .lcomm z, 2 * BYTES
    .lcomm work, 12 * BYTES

; to[0..n] = a op b, where `first` starts the chain and `rest` continues it.
.macro chain first, rest, to, a, b, n
    .set .Li, 0
    .rept \n
    lds r18, \a + .Li
    lds r19, \b + .Li
    .if .Li == 0
    \first r18, r19
    .else
    \rest r18, r19
    .endif
    sts \to + .Li, r18
    .set .Li, .Li + 1
    .endr
.endm

; The same in place, with the register `low` for the first byte of b and `high` for the others.
.macro ripple first, rest, to, low, high, n
    .set .Li, 0
    .rept \n
    lds r18, \to + .Li
    .if .Li == 0
    \first r18, \low
    .else
    \rest r18, \high
    .endif
    sts \to + .Li, r18
    .set .Li, .Li + 1
    .endr
.endm

.macro columns to, a, b, n
    clr r24
    clr r25
    clr r26
    clr r27
    .set .Lk, 0
    .rept 2 * \n
    .set .Li, 0
    .rept \n
    .if .Lk >= .Li && .Lk - .Li < \n
    lds r18, \a + .Li
    lds r19, \b + .Lk - .Li
    mul r18, r19
    add r24, r0
    adc r25, r1
    adc r26, r27
    .endif
    .set .Li, .Li + 1
    .endr
    sts \to + .Lk, r24
    mov r24, r25
    mov r25, r26
    clr r26
    .set .Lk, .Lk + 1
    .endr
    clr ZERO
.endm

; to = |low half - high half|, and r20 is all ones if that was negative.
.macro distance to, a, h
    chain sub, sbc, \to, \a, (\a+\h), \h
    sbc r20, r20
    .if STYLE == 2
    brcs 1f
    rjmp 2f
1:  ripple eor, eor, \to, r20, r20, \h
    ripple sub, sbc, \to, r20, r20, \h
2:
    .else
    ripple eor, eor, \to, r20, r20, \h
    mov r21, r20
    neg r21
    ripple add, adc, \to, r21, ZERO, \h
    .endif
.endm

; M goes to `free`, and its sign on the stack: all ones if it is to be added.
.macro middle a, b, h, free
    distance (\free+2*\h), \a, \h
    mov SIGN, r20
    distance (\free+3*\h), \b, \h
    eor SIGN, r20
    push SIGN
    product \free, (\free+2*\h), (\free+3*\h), \h, (\free+4*\h)
.endm

.macro level to, a, b, h, free
    .if STYLE != 3
    middle \a, \b, \h, \free
    .endif
    product \to, \a, \b, \h, (\free+4*\h)
    product (\to+2*\h), (\a+\h), (\b+\h), \h, (\free+4*\h)
    .if STYLE == 3
    middle \a, \b, \h, \free
    .endif
    pop SIGN
    chain add, adc, (\free+2*\h), \to, (\to+2*\h), (2*\h)
    .if STYLE == 0
    clr TOP
    rol TOP
    com SIGN
    ripple eor, eor, \free, SIGN, SIGN, (2*\h)
    cp ZERO, SIGN
    chain adc, adc, \free, \free, (\free+2*\h), (2*\h)
    adc TOP, SIGN
    chain add, adc, (\to+\h), (\to+\h), \free, (2*\h)
    ripple adc, adc, (\to+3*\h), TOP, ZERO, \h
    .elseif STYLE == 2
    clr TOP
    adc TOP, TOP
    chain add, adc, (\to+\h), (\to+\h), (\free+2*\h), (2*\h)
    adc TOP, ZERO
    sbrs SIGN, 3
    rjmp 3f
    chain add, adc, (\to+\h), (\to+\h), \free, (2*\h)
    ripple adc, adc, (\to+3*\h), TOP, ZERO, \h
    rjmp 4f
3:  chain sub, sbc, (\to+\h), (\to+\h), \free, (2*\h)
    sbc TOP, ZERO
    sbc r21, r21
    ripple add, adc, (\to+3*\h), TOP, r21, \h
4:
    .else
    .if STYLE == 3
    ror r30
    .else
    clr TOP
    adc TOP, ZERO
    .endif
    bst SIGN, 0
    clr r21
    bld r21, 0
    dec r21
    ripple eor, eor, \free, r21, r21, (2*\h)
    mov r20, r21
    add r20, r20
    chain adc, adc, \free, \free, (\free+2*\h), (2*\h)
    .if STYLE == 3
    in r31, 0x3f
    clr TOP
    rol r30
    rol TOP
    out 0x3f, r31
    .endif
    adc TOP, r21
    chain add, adc, (\to+\h), (\to+\h), \free, (2*\h)
    adc TOP, ZERO
    mov r21, TOP
    asr r21
    asr r21
    ripple add, adc, (\to+3*\h), TOP, r21, \h
    .endif
.endm

.macro product to, a, b, n, free
    .if \n <= 6
    columns \to, \a, \b, \n
    .else
    level \to, \a, \b, (\n/2), \free
    .endif
.endm

.macro copy from, to, n
    movw r30, \from
    .set .Li, 0
    .rept \n
    ld r18, Z+
    sts \to + .Li, r18
    .set .Li, .Li + 1
    .endr
.endm

    .text
    .global karatsuba
karatsuba:
    push r24
    push r25
    copy r22, x, BYTES
    copy r20, y, BYTES
    product z, x, y, BYTES, work
    pop r31
    pop r30
    .set .Li, 0
    .rept 2 * BYTES
    lds r18, z + .Li
    st Z+, r18
    .set .Li, .Li + 1
    .endr
    ret
