; A small program to gate. Each -D option is one change that a developer might make.
#include "attribution/function.inc"

FUNCTION main
        ldi r24, lo8(buffer)
        ldi r25, hi8(buffer)
        movw r22, r24
        movw r20, r24
#ifndef NEVER_CALLED
        rcall add2
#endif
#ifdef CALLED_TWICE
        rcall add2
#endif
#ifdef ADDED
        rcall extra
#endif
#ifdef FAILS
        ldi r24, 3
#else
        clr r24
#endif
        clr r25
        ret
END main

; void add2(uint8_t r[2], const uint8_t a[2], const uint8_t b[2]): 29 cycles, 30 bytes
FUNCTION add2
        movw r30, r22           ; 1
        rcall load              ; 3, and 8
        movw r26, r20           ; 1
        ld r20, X+              ; 2
        ld r21, X               ; 2
        add r18, r20            ; 1
#ifdef WRONG
        add r19, r21
#else
        adc r19, r21            ; 1
#endif
        movw r30, r24           ; 1
        st Z+, r18              ; 2
        st Z, r19               ; 2
#ifdef FAULTS
        sts 0xffff, r1
#endif
#ifndef FASTER
        nop                     ; 1
#endif
        ret                     ; 4
END add2

FUNCTION load
#ifdef NOP
        nop
#endif
#ifdef DEEPER
        push r0
        pop r0
#endif
        ld r18, Z+              ; 2
        ld r19, Z               ; 2
        ret                     ; 4
END load

FUNCTION idle
#ifdef IDLE_NOP
        nop
#endif
        ret
END idle

#ifdef ADDED
FUNCTION extra
        mul r2, r2              ; 2
        clr r1                  ; 1
        ret                     ; 4
END extra
#endif

        .lcomm buffer, 2
