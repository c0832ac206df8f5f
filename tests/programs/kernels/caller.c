/* Calls one kernel, and exits with 0 if its product is right. The test defines the macros. */

#include <avr/interrupt.h>
#include <stdint.h>
#include <string.h>

PROTOTYPE;

const uint8_t a[] = A, b[] = B, product[] = PRODUCT;
uint8_t r[sizeof product];

#ifdef INTERRUPTS
/* Its flag is never cleared, so it runs after every instruction, and overwrites what is below SP. */
ISR(USART0_UDRE_vect) {
    volatile uint8_t scratch[8];
    for (uint8_t i = 0; i < sizeof scratch; i++) {
        scratch[i] = 0xa5;
    }
}
#endif

int main(void) {
#ifdef INTERRUPTS
    UCSR0B = _BV(TXEN0) | _BV(UDRIE0);
    sei();
#endif
    CALL;
    cli();
    return memcmp(r, product, sizeof r) != 0;
}
