/* Prints what SPI, TWI and the ADC give. */

#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <stdlib.h>

static void put(char byte) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = byte;
}

static void print(unsigned number) {
    char digits[6];
    for (char *digit = utoa(number, digits, 10); *digit; digit++) put(*digit);
    put(' ');
}

static uint8_t twi(uint8_t bits) {
    TWCR = _BV(TWINT) | _BV(TWEN) | bits;
    loop_until_bit_is_set(TWCR, TWINT);
    /* simavr sets the flag before the step is over. */
    __builtin_avr_delay_cycles(2000);
    return TWDR;
}

static void twi_send(uint8_t byte) {
    TWDR = byte;
    twi(0);
}

int main(void) {
    UCSR0B = _BV(TXEN0);
    SPCR = _BV(SPE) | _BV(MSTR);
    for (uint8_t i = 0; i < 4; i++) {
        SPDR = i;
        loop_until_bit_is_set(SPSR, SPIF);
        print(SPDR);
    }

    twi(_BV(TWSTA));
    twi_send(0x90);
    twi_send(1);
    twi(_BV(TWSTA));
    twi_send(0x91);
    print(twi(_BV(TWEA)));
    print(twi(0));

    for (uint8_t channel = 0; channel <= 5; channel += 5) {
        ADMUX = _BV(REFS0) | channel;
        ADCSRA = _BV(ADEN) | _BV(ADSC) | 7;
        loop_until_bit_is_clear(ADCSRA, ADSC);
        print(ADC);
    }
    cli();
    sleep_mode();
}
