// Functions that each leave one thing open.
#include <avr/interrupt.h>
#include <stdint.h>

#define KEPT __attribute__((noinline))

volatile uint8_t port = 3;
volatile uint16_t count = 9;

KEPT void waits(void) {
    for (uint8_t round = 0; round < 20; round++) {
        uint16_t n = count;
        while (n--) port++; // The loop that needs an answer.
    }
}

KEPT void descends(uint8_t depth) {
    if (depth) descends(depth - 1);
    port++;
}

KEPT void leaf(void) {
    volatile uint8_t bytes[30];
    bytes[0] = port;
    port = bytes[0];
}

KEPT void computes(void) { ((void (*)(void))(count * port))(); port++; }

KEPT void stretches(void) {
    volatile uint8_t bytes[count];
    bytes[0] = 1;
    leaf();
    port = bytes[0];
}

#ifdef NESTS
ISR(TIMER0_OVF_vect, ISR_NOBLOCK) { leaf(); }
#else
ISR(TIMER0_OVF_vect) { leaf(); }
#endif
ISR(TIMER1_OVF_vect) { port++; }

int main(void) {
    sei();
    leaf();
    cli();
    return 0;
}
