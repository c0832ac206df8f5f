; Two threads take turns. The second one's stack lies inside static data, as an RTOS's do.
#include <avr/io.h>
#include "function.inc"

        .lcomm stack, 64

FUNCTION main
        ldi r24, pm_lo8(worker)
        sts stack + 63, r24
        ldi r24, pm_hi8(worker)
        sts stack + 62, r24
        ldi r24, lo8(stack + 61)
        ldi r25, hi8(stack + 61)
        sts other_sp, r24
        sts other_sp + 1, r25
        rcall waiter
        rcall waiter
        rcall waiter
        clr r24
        clr r25
        ret
END main

FUNCTION waiter
        rcall yield
        ret
END waiter

FUNCTION worker
1:      rcall work
        rcall yield
        rjmp 1b
END worker

FUNCTION work
        ldi r18, 100            ; 1
1:      dec r18                 ; 100
        brne 1b                 ; 199
        ret                     ; 4
END work

        .lcomm other_sp, 2

; 16 cycles
FUNCTION yield
        in r18, _SFR_IO_ADDR(SPL)
        in r19, _SFR_IO_ADDR(SPH)
        lds r20, other_sp
        lds r21, other_sp + 1
        sts other_sp, r18
        sts other_sp + 1, r19
        out _SFR_IO_ADDR(SPH), r21
        out _SFR_IO_ADDR(SPL), r20
        ret
END yield
