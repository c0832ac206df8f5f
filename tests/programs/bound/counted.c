// Functions whose cycles the code alone bounds.
#define F_CPU 16000000UL
#include <stdint.h>
#include <string.h>
#include <util/delay.h>

#define KEPT __attribute__((noinline))

volatile uint8_t port;
volatile uint32_t wide = 123456789, narrow = 1234;
volatile float x = 1.5e-3f, y = -7.25f;
uint8_t buffer[40], copy[40];

KEPT void delays(void) {
    _delay_us(3);
    _delay_us(700);
    _delay_ms(300);
}

KEPT void nested(void) {
    for (uint8_t i = 0; i < 12; i++)
        for (int j = 0; j < 300; j++) port = i;
}

KEPT uint8_t sum(const uint8_t *bytes) {
    uint8_t total = 0;
    for (const uint8_t *end = bytes + 40; bytes != end; bytes++) total += *bytes;
    return total;
}

KEPT void copies(void) { memcpy(copy, buffer, sizeof copy - 1); }

KEPT void masked(void) {
    for (uint8_t n = port & 7; n; n--) port = n;
}

KEPT void divides(void) {
    wide = wide / narrow + (int32_t)wide % (int32_t)narrow + (uint16_t)wide / (uint16_t)narrow;
    wide = wide * narrow << (port & 15);
}

KEPT void long_long(void) { wide = ((uint64_t)wide * wide / narrow) >> (port & 31); }

KEPT void floats(void) {
    x = (x + y) * y / (x - y);
    wide = (int32_t)x + (uint32_t)y + (x < y);
    y = (float)wide + (float)(int32_t)narrow;
}

KEPT uint8_t chooses(uint8_t key) {
    switch (key) {
    case 3: port = 1; break;
    case 4: wide++; break;
    case 5: masked(); break;
    case 6: port ^= 9; break;
    case 7: narrow += 2; break;
    case 8: return port;
    case 9: port = port + key; break;
    case 10: copies(); break;
    case 11: wide--; break;
    }
    return 0;
}

int main(void) {
    delays();
    nested();
    port = sum(buffer);
    copies();
    divides();
    long_long();
    floats();
    for (uint8_t key = 0; key < 16; key++) chooses(key + port % 1), port = 255;
    return 0;
}
