/* A stepper controller for the ATmega328P. After each prompt it takes one command, `move STEPS` or
 * `off`. A potentiometer on ADC0 sets the speed, and a display on SPI shows the position. */

#include <avr/interrupt.h>
#include <avr/io.h>
#include <stdlib.h>
#include <string.h>

#include "motion.h"
#include "serial.h"

/* Up to 20,460 steps a second. */
static uint16_t read_speed(void) {
    ADMUX = _BV(REFS0);
    ADCSRA = _BV(ADEN) | _BV(ADSC) | _BV(ADPS2) | _BV(ADPS1) | _BV(ADPS0);
    loop_until_bit_is_clear(ADCSRA, ADSC);
    return ADC * 20;
}

static void display(int32_t micrometres) {
    for (int8_t shift = 24; shift >= 0; shift -= 8) {
        SPDR = micrometres >> shift;
        loop_until_bit_is_set(SPSR, SPIF);
    }
}

static void move(int16_t steps) {
    char digits[12];
    motion_move(steps, read_speed());
    while (motion_is_busy()) display(motion_micrometres());
    serial_print(motion_hit_limit() ? "limit at " : "at ");
    serial_print(ltoa(motion_micrometres(), digits, 10));
    serial_print(" um\n");
}

int main(void) {
    char line[16];
    serial_start();
    motion_start();
    DDRB |= _BV(PB2) | _BV(PB3) | _BV(PB5);
    SPCR = _BV(SPE) | _BV(MSTR);
    sei();
    for (;;) {
        serial_print("> ");
        while (!serial_take_line(line, sizeof line)) {}
        if (strncmp(line, "move ", 5) == 0) {
            move(atoi(line + 5));
        } else if (strcmp(line, "off") == 0) {
            serial_print("bye\n");
        } else {
            serial_print("what?\n");
        }
    }
}
