/* Every marker. The regions hold 10 cycles, 30 times 100 and, around them, nothing else. */
#include <avr/interrupt.h>

#include "avrprof.h"

#define SPEND(cycles) __asm__ volatile(".rept " #cycles "\n nop\n .endr")

#ifdef INTERRUPTS
EMPTY_INTERRUPT(TIMER0_OVF_vect)
#endif

__attribute__((noinline)) static void step(void) {
    AVRPROF_BEGIN("100% step");
    SPEND(100);
    AVRPROF_END("100% step");
}

int main(void) {
#ifdef INTERRUPTS
    TCCR0 = TIMSK = 1;
    sei();
#endif
    AVRPROF_BEGIN("outer");
    SPEND(4);
    AVRPROF_BEGIN("empty");
    AVRPROF_PRINT("from flash\n");
    AVRPROF_END("empty");
    SPEND(6);
    AVRPROF_END("outer");
    for (char turn = 0; turn < 30; turn++) step();
    avrprof_print("from RAM");
    avrprof_putchar('\n');
    avrprof_exit(STATUS);
}
