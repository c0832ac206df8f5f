; One small function for each thing that `call` can find, and correct ones that look much the same.
; The label NAME_at marks the instruction that a finding in NAME must name.

#include <avr/io.h>

.macro function name
.global \name
\name:
.endm

.macro frame_pointer
    in r30, _SFR_IO_ADDR(SPL)
    in r31, _SFR_IO_ADDR(SPH)
.endm

; --- abi

function clobbers
clobbers_at:
    clr r16
    ret

function swaps
    push r28
    push r29
swaps_at:
    pop r28
    pop r29
    ret

function leaves_r1
    ldi r24, 0xff
leaves_r1_at:
    mul r24, r24
    ret

function enables
    cli
enables_at:
    sei
    ret

function disables
disables_at:
    cli
    ret

function leaks_stack
    pop r31
    pop r30
    push r1
    push r30
    push r31
leaks_stack_at:
    ret

function forgets_pop
    ldi r24, 0x7f
    push r24
forgets_pop_at:
    ret

; Only when the first two bytes of its input are 0xff.
function clobbers_rarely
    movw r30, r24
    ld r24, Z+
    ld r25, Z
    adiw r24, 1
    brne 1f
clobbers_rarely_at:
    inc r2
1:  ret

; --- memory, on (out:2, input)

function writes_input
    movw r30, r22
writes_input_at:
    std Z+1, r1
    ret

function overruns
    movw r30, r24
overruns_at:
    std Z+2, r1
    ret

function underruns
    movw r30, r24
underruns_at:
    st -Z, r1
    ret

function writes_wildly
writes_wildly_at:
    sts 0x0400, r1
    ret

function writes_callers_frame
    frame_pointer
writes_callers_frame_at:
    std Z+3, r1
    ret

function overreads
    movw r30, r22
overreads_at:
    ldd r0, Z+2
    ret

function keeps_below_sp
    frame_pointer
    sbiw r30, 9
keeps_below_sp_at:
    st Z, r1
    ld r0, Z
    ret

function rereads_popped
    push r22
    pop r0
    frame_pointer
rereads_popped_at:
    ld r0, Z
    ret

function shields_below_sp
    in r18, _SFR_IO_ADDR(SREG)
    cli
    frame_pointer
    st -Z, r1
    ld r0, Z
    out _SFR_IO_ADDR(SREG), r18
    ret

function writes_input_rarely
    movw r30, r22
    ld r24, Z
    ldd r25, Z+1
    sbiw r24, 1
    brne 1f
writes_input_rarely_at:
    st Z, r1
1:  ret

; --- result, on (r, a, b) of one byte each

.macro operands
    movw r30, r22
    ld r18, Z
    movw r30, r20
    ld r19, Z
    movw r30, r24
.endm

function adds
    operands
    add r18, r19
    st Z+, r18
    ldi r18, 0
    rol r18
    st Z, r18
    ret

; Right only if the top byte of the result was 0 beforehand.
function skips_a_byte
    operands
    add r18, r19
    st Z+, r18
    brcc skips_a_byte_at
    ldi r18, 1
    st Z, r18
skips_a_byte_at:
    ret

.macro relies_on name, garbage
function \name
    operands
    \garbage
    add r18, r19
    st Z, r18
    ret
.endm

relies_on relies_on_carry, "adc r18, r1"
relies_on relies_on_register, "add r18, r26"
relies_on relies_on_t, "bld r1, 0 $ add r18, r1 $ clr r1"

function relies_on_stack
    operands
    in r26, _SFR_IO_ADDR(SPL)
    in r27, _SFR_IO_ADDR(SPH)
    sbiw r26, 8
    ld r0, X
    add r18, r0
    add r18, r19
    st Z, r18
    ret

; Copies two bytes, and steps only the low byte of a pointer.
function loses_pointer_carry
    movw r26, r24
    movw r30, r22
    ld r0, Z
    st X+, r0
    inc r30
    ld r0, Z
    st X, r0
    ret

; --- constant time, on (out:2, secret, public)

function branches
    operands
    cpi r18, 0x80
branches_at:
    brlo 1f
    nop
    nop
1:  ret

function balanced
    operands
balanced_at:
    sbrc r18, 3
    inc r19
    ret

function jumps
    operands
    andi r18, 1
    ldi r30, pm_lo8(1f)
    ldi r31, pm_hi8(1f)
    add r30, r18
    adc r31, r1
jumps_at:
    ijmp
1:  ret
    ret

; The secret goes through the stack, T, SREG, a product and a register's own address.
function launders
    operands
    push r18
    pop r20
    bst r20, 5
    in r21, _SFR_IO_ADDR(SREG)
    clt
    ldi r22, 2
    mul r21, r22
    clr r1
    lds r23, 0
launders_at:
    sbrs r23, 7
    nop
    ret

function looks_up
    operands
    andi r18, 1
    add r30, r18
    adc r31, r1
looks_up_at:
    ld r0, Z
    ret

function branches_on_lookup
    operands
    mov r30, r18
    clr r31
    lpm r18, Z
branches_on_lookup_at:
    cpse r18, r1
    nop
    ret

function branches_on_scatter
    operands
    andi r18, 1
    add r30, r18
    adc r31, r1
    st Z, r1
    movw r30, r24
    ld r18, Z+
    ld r19, Z
    eor r18, r19
branches_on_scatter_at:
    breq 1f
1:  ret

function branches_on_public
    operands
    tst r19
    brmi 1f
    nop
    nop
1:  ret

; Its secret branch is reached only on a public byte that the first 16 runs do not bring.
function branches_rarely
    operands
    cpi r19, 0x5a
    brne 1f
    sbrc r18, 0
    rjmp 1f
1:  ret

.macro forgets name, how
function \name
    operands
    \how
    sbrc r18, 0
    nop
    ret
.endm

forgets clears_by_eor, "eor r18, r18"
forgets clears_by_sub, "sub r18, r18"
forgets masks_by_and, "andi r18, 0xfe"
forgets masks_by_or, "ori r18, 0x01"
forgets masks_by_register, "ldi r20, 0xf0 $ and r18, r20"
forgets shifts_out, "andi r18, 0x55 $ lsl r18 $ lsr r18 $ lsr r18"
forgets overwrites_in_memory, "st Z, r18 $ st Z, r19 $ ld r18, Z"
forgets keeps_by_sbc, "lsl r18 $ sbc r18, r18"

; --- correct masked code, on (inout x, inout y, u8 bit), 4 bytes each

function conditional_swap
    movw r26, r24
    movw r30, r22
    andi r20, 1
    neg r20
    ldi r21, 4
1:  ld r18, X
    ld r19, Z
    mov r0, r18
    eor r0, r19
    and r0, r20
    eor r18, r0
    eor r19, r0
    st X+, r18
    st Z+, r19
    dec r21
    brne 1b
    ret

function conditional_negation
    movw r30, r24
    lsr r20
    sbc r20, r20
    ldi r21, 4
    clc
1:  ld r18, Z
    eor r18, r20
    sbc r18, r20
    st Z+, r18
    dec r21
    brne 1b
    ret

function compare
    movw r26, r24
    movw r30, r22
    ldi r21, 4
    clc
1:  ld r18, X+
    ld r19, Z+
    cpc r18, r19
    dec r21
    brne 1b
    sbc r24, r24
    ret
