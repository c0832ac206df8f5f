/* Linked into a workload, has Timer0 interrupt it every 16,384 cycles, as on an Arduino. */
#include <avr/interrupt.h>

static volatile uint32_t ticks;

ISR(TIMER0_OVF_vect) { ticks++; }

__attribute__((constructor)) static void start(void) {
    TCCR0 = _BV(CS02); /* 64 */
    TIMSK = _BV(TOIE0);
    sei();
}
