; It needs no start-up code, so its figures are the same with every avr-libc.
        .global main, sum, wrong_sum, leak, spin, crash
        .type main, @function
main:   ldi r24, 0x10
        out 0x3e, r24           ; SPH
        clr r1
        ldi r16, 3
1:      ldi r24, lo8(0x100)
        ldi r25, hi8(0x100)
        movw r22, r24
        movw r20, r24
        rcall sum
        dec r16
        brne 1b
        ldi r24, 'k'
        out 0x0c, r24           ; UDR0
done:   rjmp done
        .size main, . - main

        .macro adder name, high
        .type \name, @function
\name:  movw r30, r22
        rcall load
        movw r26, r20
        ld r20, X+
        ld r21, X
        add r18, r20
        \high r19, r21
        movw r30, r24
        st Z+, r18
        st Z, r19
        ret
        .size \name, . - \name
        .endm
        adder sum, adc
        adder wrong_sum, add

        .type load, @function
load:   ld r18, Z+
        ld r19, Z
        ret
        .size load, . - load

leak:   sbrc r24, 0
        rcall sum_of_nothing
        ret
sum_of_nothing:
        ret
spin:   inc r24
        rjmp spin
crash:  sts 0xffff, r1
