#include "function.inc"

FUNCTION main
        ldi r24, 4
        rcall countdown
        ldi r24, 4
        rcall ping
        clr r25
        ret
END main

; The innermost call takes 7 cycles, and each of the others 9 more.
FUNCTION countdown
        dec r24                 ; 1
        breq 1f                 ; 1, or 2 at the bottom
        rcall countdown         ; 3
1:      ret                     ; 4
END countdown

; The same, with a call of pong at each step, which takes 7 cycles more.
FUNCTION ping
        dec r24
        breq 1f
        rcall pong
1:      ret
END ping

FUNCTION pong
        rcall ping              ; 3
        ret                     ; 4
END pong
