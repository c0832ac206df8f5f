; The ways into a function that are no plain call.
#include "function.inc"

FUNCTION main
        rcall tail_caller
        rcall falls_through
        rcall returns_forward
        rcall reserves
        rcall has_subroutine
        ldi r30, pm_lo8(by_pointer)
        ldi r31, pm_hi8(by_pointer)
        icall
        clr r24
        clr r25
        ret
END main

FUNCTION tail_caller
        nop                     ; 1
        jmp leaf                ; 3
END tail_caller

FUNCTION returns_forward
        ldi r24, pm_lo8(leaf)   ; 1
        ldi r25, pm_hi8(leaf)   ; 1
        push r24                ; 2
        push r25                ; 2
        ret                     ; 4
END returns_forward

FUNCTION falls_through
        nop                     ; 1
END falls_through

FUNCTION leaf
        nop                     ; 1
        ret                     ; 4
END leaf

FUNCTION reserves
        rcall .+0               ; 3
        pop r0                  ; 2
        pop r0                  ; 2
        ret                     ; 4
END reserves

FUNCTION has_subroutine
        rcall subroutine        ; 3
        rcall subroutine        ; 3
        ret                     ; 4
subroutine:
        ret                     ; 4, twice
END has_subroutine

        .global never_called
never_called:
        ret
by_pointer:
        nop                     ; 1
        ret                     ; 4
