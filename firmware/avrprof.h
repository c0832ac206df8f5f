/* Markers for firmware that runs under avrprof: measure a region, print, exit, and say what is secret.
 *
 *     AVRPROF_BEGIN("sign");
 *     sign(signature, message, key);
 *     AVRPROF_END("sign");
 *     AVRPROF_PRINT("done\n");
 *     avrprof_exit(0);
 *
 * Under avrprof a marker takes no cycles and changes no register or flag. On a chip it is a jump
 * over two words: it takes two cycles and does nothing. The three macros above take a string
 * literal. All the macros work in C, C++ and .S files, and are empty if AVRPROF_DISABLE is defined.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef AVRPROF_H
#define AVRPROF_H

/* A marker is RJMP .+4 (0xc002), an illegal opcode that gives its kind, and an operand. */
#define AVRPROF_BEGIN(name) AVRPROF_TEXT_MARKER_(0xfff8, name)
#define AVRPROF_END(name) AVRPROF_TEXT_MARKER_(0xfff9, name)
#define AVRPROF_PRINT(text) AVRPROF_TEXT_MARKER_(0xfffa, text)

/* These tell `avrprof call` that so many bytes of RAM are secret, or public, from now on. In a .S
 * file both operands are the low registers of pairs: AVRPROF_PUBLIC(r30, r24). */
#define AVRPROF_SECRET(pointer, bytes) AVRPROF_RANGE_MARKER_(0xfffe, pointer, bytes)
#define AVRPROF_PUBLIC(pointer, bytes) AVRPROF_RANGE_MARKER_(0xffff, pointer, bytes)

/* The operand is a MOVW that never runs, and names both pairs. */
#if defined(AVRPROF_DISABLE)
#define AVRPROF_RANGE_MARKER_(kind, pointer, bytes)
#elif defined(__ASSEMBLER__)
#define AVRPROF_RANGE_MARKER_(kind, pointer, bytes) avrprof_range_marker kind, pointer, bytes
.macro avrprof_range_marker kind, pointer, bytes
    .short 0xc002, \kind
    movw \bytes, \pointer
.endm
#else
#ifdef __AVR_HAVE_MOVW__
#define AVRPROF_PAIRS_ "movw %1, %0"
#else
#define AVRPROF_PAIRS_ ".short 0x0100 + %r1 * 8 + %r0 / 2"
#endif
#define AVRPROF_RANGE_MARKER_(kind, pointer, bytes)                              \
    __asm__ volatile(".short 0xc002, " #kind "\n" AVRPROF_PAIRS_                 \
                     : : "r"((const void *)(pointer)), "r"((unsigned int)(bytes)) : "memory")
#endif

/* The linker puts sections called .progmem.gcc* first, where 16 bits reach them. */
#if defined(AVRPROF_DISABLE)
#define AVRPROF_TEXT_MARKER_(kind, text)
#elif defined(__ASSEMBLER__)
#define AVRPROF_TEXT_MARKER_(kind, text) avrprof_text_marker kind, text
.macro avrprof_text_marker kind, text
    .pushsection .progmem.gcc_avrprof, "a", @progbits
.Lavrprof_text\@:
    .asciz "\text"
    .popsection
    .short 0xc002, \kind, .Lavrprof_text\@
.endm
#else
#define AVRPROF_TEXT_MARKER_(kind, text)                                           \
    do {                                                                           \
        __asm__ volatile("" ::: "memory");                                         \
        __asm__ volatile(".pushsection .progmem.gcc_avrprof, \"a\", @progbits\n"   \
                         "80470: .asciz " #text "\n"                               \
                         ".popsection\n"                                           \
                         ".short 0xc002, " #kind ", 80470b");                      \
        __asm__ volatile("" ::: "memory");                                         \
    } while (0)
#endif

#ifndef __ASSEMBLER__

/* The operand is a move that never runs, and names the register that holds the value. */
#ifdef AVRPROF_DISABLE
#define AVRPROF_VALUE_MARKER_(kind, move, value) (void)(value)
#elif defined(__AVR_TINY__)
/* The reduced core has neither r0 nor MOVW, so the move is given as a number. */
#define AVRPROF_OPCODE_mov_ "0x2e00 + %r0 - 16"
#define AVRPROF_OPCODE_movw_ "0x0100 + %r0 / 2"
#define AVRPROF_VALUE_MARKER_(kind, move, value) \
    __asm__ volatile(".short 0xc002, " #kind ", " AVRPROF_OPCODE_##move##_ : : "r"(value) : "memory")
#else
#define AVRPROF_VALUE_MARKER_(kind, move, value) \
    __asm__ volatile(".short 0xc002\n.short " #kind "\n" #move " r0, %0" : : "r"(value) : "memory")
#endif

/* Prints a string from RAM. */
static __inline__ __attribute__((always_inline)) void avrprof_print(const char *text) {
    AVRPROF_VALUE_MARKER_(0xfffb, movw, text);
}

static __inline__ __attribute__((always_inline)) void avrprof_putchar(char byte) {
    AVRPROF_VALUE_MARKER_(0xfffc, mov, byte);
}

/* Ends the run with this status, at once. On a chip it stops the program. */
static __inline__ __attribute__((always_inline, noreturn)) void avrprof_exit(int status) {
    AVRPROF_VALUE_MARKER_(0xfffd, movw, status);
    __asm__ volatile("cli");
    for (;;) {}
}

#endif
#endif
