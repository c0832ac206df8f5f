// Arithmetic modulo 2^255 - 19 on 32 bytes. The last argument picks a mutant: 0 for none, or the byte
// after which the last carry chain loses its carry, counting from 1.
#include <stdint.h>

// Adds `carry` to `r`, and gives what comes out at the top.
static uint8_t ripple(uint8_t *r, uint16_t carry, uint8_t mutant) {
    for (uint8_t i = 0; i < 32; i++) {
        carry += r[i];
        r[i] = carry;
        carry = i + 1 == mutant ? 0 : carry >> 8;
    }
    return carry;
}

// 2^256 is 38, so what has overflowed comes in again at the bottom. The result is partly reduced.
static void fold(uint8_t *r, uint16_t overflow, uint8_t mutant) {
    ripple(r, 38 * ripple(r, 38 * overflow, mutant), 0);
}

void mul(uint8_t *r, const uint8_t *a, const uint8_t *b, uint8_t mutant) {
    uint8_t t[64] = {0};
    uint16_t carry;
    for (uint8_t i = 0; i < 32; i++) {
        carry = 0;
        for (uint8_t j = 0; j < 32; j++) {
            carry += t[i + j] + (uint16_t)a[i] * b[j];
            t[i + j] = carry;
            carry >>= 8;
        }
        t[i + 32] = carry;
    }
    carry = 0;
    for (uint8_t i = 0; i < 32; i++) {
        carry += t[i] + 38u * t[i + 32];
        r[i] = carry;
        carry >>= 8;
    }
    fold(r, carry, mutant);
}

void sqr(uint8_t *r, const uint8_t *a, uint8_t mutant) { mul(r, a, a, mutant); }

static uint8_t sum(uint8_t *r, const uint8_t *a, const uint8_t *b) {
    uint16_t carry = 0;
    for (uint8_t i = 0; i < 32; i++) {
        carry += a[i] + b[i];
        r[i] = carry;
        carry >>= 8;
    }
    return carry;
}

// Fully reduced: the sum is at least the modulus if adding 19 sets bit 255.
void add(uint8_t *r, const uint8_t *a, const uint8_t *b, uint8_t mutant) {
    uint8_t t[32];
    sum(r, a, b);
    sum(t, a, b);
    ripple(t, 19, mutant);
    if (t[31] & 0x80) {
        t[31] &= 0x7f;
        for (uint8_t i = 0; i < 32; i++) r[i] = t[i];
    }
}

// Partly reduced. Only operands above the modulus can overflow at all.
void add_partly(uint8_t *r, const uint8_t *a, const uint8_t *b, uint8_t mutant) {
    fold(r, sum(r, a, b), mutant);
}

int main(void) { return 0; }
