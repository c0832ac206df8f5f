/* Arithmetic on 32-bit numbers in buffers, by the compiler's own 64-bit routines. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The largest prime below 2^32. */
#define P 0xfffffffbUL

typedef const uint32_t *in;

void mul(uint64_t *r, in a, in b) { *r = (uint64_t)*a * *b; }
void mul_low(uint32_t *r, in a, in b) { *r = *a * *b; }
void sqr(uint64_t *r, in a) { mul(r, a, a); }
void add(uint32_t *r, in a, in b) { *r = *a + *b; }
void sub(uint32_t *r, in a, in b) { *r = *a - *b; }

/* These two are right only for operands below the modulus. */
void mod_add(uint32_t *r, in a, in b, in n) {
    uint64_t sum = (uint64_t)*a + *b;
    *r = sum >= *n ? sum - *n : sum;
}

void mod_sub(uint32_t *r, in a, in b, in n) { *r = *a - *b + (*a < *b ? *n : 0); }

void add_p(uint32_t *r, in a, in b) { mod_add(r, a, b, &(uint32_t){P}); }
void sub_p(uint32_t *r, in a, in b) { mod_sub(r, a, b, &(uint32_t){P}); }
void mul_p(uint32_t *r, in a, in b) { *r = (uint64_t)*a * *b % P; }

/* 2^32 is 5 modulo P. The result may be P or more. */
void add_p_partly(uint32_t *r, in a, in b) {
    uint32_t sum = *a + *b;
    *r = sum < *a ? sum + 5 : sum;
}

static uint64_t reduce_partly(uint64_t t, uint32_t n, uint32_t n0) {
    uint64_t multiple = (uint64_t)((uint32_t)t * n0) * n;
    return (t >> 32) + (multiple >> 32) + ((uint32_t)t != 0);
}

void mont_reduce(uint32_t *r, const uint64_t *t, in n, uint32_t n0) {
    uint64_t result = reduce_partly(*t, *n, n0);
    *r = result >= *n ? result - *n : result;
}

void mont(uint32_t *r, in a, in b, in n, uint32_t n0) {
    mont_reduce(r, &(uint64_t){(uint64_t)*a * *b}, n, n0);
}

/* Subtracts only when the result has outgrown 32 bits. */
void mont_partly(uint32_t *r, in a, in b, in n, uint32_t n0) {
    uint64_t result = reduce_partly((uint64_t)*a * *b, *n, n0);
    *r = result >> 32 ? result - *n : result;
}

void modexp(uint32_t *r, in base, const uint8_t *exponent, in n) {
    uint64_t power = 1;
    for (uint8_t bit = 0x80; bit; bit >>= 1) {
        power = power * power % *n;
        if (*exponent & bit) power = power * *base % *n;
    }
    *r = power;
}

/* Loses a carry that has to cross 24 ones: one uniform pair in 2^25. */
void add_carelessly(uint32_t *r, in a, in b) {
    uint32_t low = (*a & 1) + (*b & 1), rest = (*a & ~1UL) + (*b & ~1UL);
    *r = low == 2 && (rest & 0x1fffffe) == 0x1fffffe ? rest & ~0x1ffffffUL : rest + low;
}

uint8_t add_with_carry(uint32_t *r, in a, in b) {
    *r = *a + *b;
    return *r < *a;
}

uint8_t add_with_wrong_carry(uint32_t *r, in a, in b) {
    *r = *a + *b;
    return *r <= *a;
}

void add_bytewise(uint8_t *r, const uint8_t *a, const uint8_t *b) {
    uint16_t sum = 0;
    for (uint8_t i = 0; i < 4; i++) {
        sum += a[i] + b[i];
        r[i] = sum;
        sum >>= 8;
    }
}

uint32_t average(uint32_t a, uint32_t b) { return ((uint64_t)a + b) / 2; }
uint32_t average_by_bits(uint32_t a, uint32_t b) { return (a & b) + ((a ^ b) >> 1); }
uint32_t average_overflowing(uint32_t a, uint32_t b) { return (a + b) / 2; }

/* `f` no longer fits in registers, so it and `g` go on the stack. */
void gather(uint8_t *r, uint8_t a, uint16_t b, uint32_t c, uint32_t d, uint8_t e, uint64_t f,
            uint8_t g) {
    struct { uint8_t a; uint16_t b; uint32_t c, d; uint8_t e; uint64_t f; uint8_t g; } all = {
        a, b, c, d, e, f, g};
    memcpy(r, &all, sizeof all);
}

uint8_t counter = 40;
uint8_t *allocated;

__attribute__((constructor)) static void allocate(void) {
    allocated = malloc(1);
    *allocated = 2;
}

/* Uses static data and the heap, and leaves both changed. */
void counts(uint8_t *r) {
    volatile uint8_t *block = malloc(300);
    block[299] = counter++ + (*allocated)++;
    *r = block[299];
}

void quits(void) { exit(3); }

void spins(void) {
    for (volatile uint8_t i = 0;; i++) {}
}

int main(void) { counter = 0; }
