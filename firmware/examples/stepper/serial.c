#include "serial.h"

#include <avr/interrupt.h>
#include <avr/io.h>

#define BUFFER_BYTES 32

static volatile char received[BUFFER_BYTES];
static volatile uint8_t length;
static volatile bool is_complete;

void serial_start(void) {
    UCSR0A = _BV(U2X0);
    UBRR0 = F_CPU / 8 / 115200 - 1;
    UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
}

/* What comes while a line waits to be taken is lost, so the host must wait for the prompt. */
ISR(USART_RX_vect) {
    char byte = UDR0;
    if (is_complete) return;
    if (byte == '\n' || byte == '\r') {
        is_complete = length > 0;
    } else if (length < BUFFER_BYTES) {
        received[length++] = byte;
    }
}

bool serial_take_line(char *line, uint8_t size) {
    if (!is_complete) return false;
    uint8_t kept = length < size ? length : size - 1;
    for (uint8_t i = 0; i < kept; i++) line[i] = received[i];
    line[kept] = 0;
    length = 0;
    is_complete = false;
    return true;
}

void serial_print(const char *text) {
    for (; *text; text++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = *text;
    }
}
