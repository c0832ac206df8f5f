; Macros for the what-if multiply-accumulate unit (`--extension mac`). No real AVR has it.

    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    .set .Lnumber_r\n, \n
    .endr

; accumulator += d * r, for r16 to r23
.macro umac d, r
    .if ((.Lnumber_\d >> 3) - 2) | ((.Lnumber_\r >> 3) - 2)
    .error "umac takes r16 to r23"
    .endif
    .short 0x0040 + 8 * (.Lnumber_\d - 16) + (.Lnumber_\r - 16)
.endm

; d = the low byte of the accumulator, which then shifts right by 8
.macro shacr d
    .short 0x0080 + .Lnumber_\d
.endm
