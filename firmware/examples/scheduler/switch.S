; Switches from one task to the next. A task that does not run has its return address, r0, SREG and
; r1 to r31 on its stack. It is resumed with RETI, so tasks always run with interrupts on.

#include <avr/io.h>

.macro save_context
    push r0
    in r0, _SFR_IO_ADDR(SREG)
    push r0
    .irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    push r\n
    .endr
.endm

; Notes SP in the current task, and makes the next one current.
.macro choose_next
    lds r30, current
    lds r31, current + 1
    in r24, _SFR_IO_ADDR(SPL)
    in r25, _SFR_IO_ADDR(SPH)
    st Z+, r24
    st Z+, r25
    ld r24, Z+
    ld r25, Z
    sts current, r24
    sts current + 1, r25
.endm

.macro restore_context
    lds r30, current
    lds r31, current + 1
    ld r24, Z+
    ld r25, Z
    out _SFR_IO_ADDR(SPL), r24
    out _SFR_IO_ADDR(SPH), r25
    .irp n, 31,30,29,28,27,26,25,24,23,22,21,20,19,18,17,16,15,14,13,12,11,10,9,8,7,6,5,4,3,2,1
    pop r\n
    .endr
    pop r0
    out _SFR_IO_ADDR(SREG), r0
    pop r0
    reti
.endm

.macro function name
    .global \name
    .type \name, @function
\name:
.endm

function yield
    cli
    save_context
    choose_next
    restore_context
    .size yield, . - yield

function TIMER0_COMPA_vect
    save_context
    lds r24, tick_count
    lds r25, tick_count + 1
    adiw r24, 1
    sts tick_count, r24
    sts tick_count + 1, r25
    choose_next
    restore_context
    .size TIMER0_COMPA_vect, . - TIMER0_COMPA_vect

function resume_current
    restore_context
    .size resume_current, . - resume_current
