/* Prints a line on USART0. It then returns STATUS, or with -DFOREVER prints the line for ever. */
#include <avr/io.h>

#ifndef STATUS
#define STATUS 0
#endif

__attribute__((noinline)) void print(const char *text) {
    while (*text) {
        while (!(UCSR0A & _BV(UDRE0))) {}
        UDR0 = *text++;
    }
}

int main(void) {
    UCSR0B = _BV(TXEN0);
    print("hello\n");
#ifdef FOREVER
    for (;;) print("hello\n");
#endif
    return STATUS;
}
