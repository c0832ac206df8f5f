// Each `_wrong` function differs from the one that it is named after, and no `_right` one does.
#include <stdint.h>

uint16_t reduce(uint16_t a) {
    while (a >= 3329) a -= 3329;
    return a;
}
uint16_t reduce_wrong(uint16_t a) { return a % 3329 & 0x7ff; }

// The division leaves scratch in the return registers.
void tenth(uint16_t *out, const uint16_t *a) { *out = *a / 10; }
void tenth_right(uint16_t *out, const uint16_t *a) { *out = (uint32_t)*a * 52429 >> 19; }

uint8_t state[8];
void absorb(const uint8_t *bytes) {
    for (uint8_t i = 0; i < 8; i++) state[i] ^= bytes[i];
}
void absorb_wrong(const uint8_t *bytes) {
    for (uint8_t i = 0; i < 8; i++) state[i] &= bytes[i];
}
void absorb_right(const uint8_t *bytes) {
    static volatile uint8_t last;
    for (uint8_t i = 8; i--;) state[i] ^= last = bytes[i];
}

void idle(const uint8_t *bytes) { (void)bytes; }
void idle_too(const volatile uint8_t *bytes) { (void)*bytes; }

void mul_mod(uint8_t *r, const uint8_t *a, const uint8_t *b, const uint8_t *n) {
    *r = (uint16_t)*a * *b % *n;
}

struct context {
    uint8_t buffer[64], length;
} *volatile current;
void stores_through_null(uint8_t *out, const uint8_t *a) { current->length = *out = *a; }

int main(void) { return 0; }
