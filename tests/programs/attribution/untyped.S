; Assembly as it is published: upper case, no .type or .size, and local labels.
        .GLOBAL main, outer
main:   RCALL outer             ; 3
        LDI R24, 0              ; 1
        LDI R25, 0              ; 1
        RET                     ; 4

outer:  LDI R18, 3              ; 1
LOOP:   RCALL helper            ; 3, three times
        DEC R18                 ; 1
        BRNE LOOP               ; 2, 2 and 1
DONE:   RET                     ; 4

helper: PUSH R16                ; 2
        MUL R18, R18            ; 2
        CLR R1                  ; 1
        POP R16                 ; 2
        RET                     ; 4
