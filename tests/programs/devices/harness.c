/* A harness of the kind that comes with published cryptographic code: it times a function with
   Timer1 and an overflow handler, prints on USART0, sends byte 4 and loops for ever. */
#include <avr/interrupt.h>
#include <stdlib.h>
#include <util/delay_basic.h>

static volatile uint16_t overflows;

ISR(TIMER1_OVF_vect) { overflows++; }

static void put(char byte) {
    while (!(UCSR0A & _BV(UDRE0))) {}
    UDR0 = byte;
}

__attribute__((noinline)) void nothing(void) { __asm__ volatile(""); }

__attribute__((noinline)) void kernel(void) {
    _delay_loop_2(60000);
    _delay_loop_2(12345);
}

__attribute__((noinline, noclone)) static void measure(void (*function)(void)) {
    char digits[11];
    overflows = TCNT1 = 0;
    TCCR1B = _BV(CS10);
    function();
    TCCR1B = 0;
    for (char *digit = ultoa((uint32_t)overflows << 16 | TCNT1, digits, 10); *digit; digit++) put(*digit);
    put('\n');
}

int main(void) {
#ifdef TIMSK
    TIMSK = _BV(TOIE1);
#else
    TIMSK1 = _BV(TOIE1);
#endif
    sei();
    measure(nothing);
    measure(kernel);
    put(4);
    for (;;) {}
}
