// Arithmetic on 16-byte numbers, in the ways that people write it in C.
#include <stdint.h>
#include <string.h>

#define N 16

static void multiply(uint8_t *r, const uint8_t *a, const uint8_t *b, uint8_t n) {
    memset(r, 0, 2 * n);
    for (uint8_t i = 0; i < n; i++) {
        uint16_t c = 0;
        for (uint8_t j = 0; j < n; j++) {
            c += r[i + j] + (uint16_t)a[i] * b[j];
            r[i + j] = c;
            c >>= 8;
        }
        r[i + n] = c;
    }
}

static uint8_t add(uint8_t *r, const uint8_t *a, const uint8_t *b, uint8_t n) {
    uint16_t c = 0;
    for (uint8_t i = 0; i < n; i++) {
        c += a[i] + b[i];
        r[i] = c;
        c >>= 8;
    }
    return c;
}

static uint8_t subtract(uint8_t *r, const uint8_t *a, const uint8_t *b, uint8_t n) {
    uint8_t borrow = 0;
    for (uint8_t i = 0; i < n; i++) {
        uint16_t d = a[i] - b[i] - borrow;
        r[i] = d;
        borrow = d >> 15;
    }
    return borrow;
}

void mul_rows(uint8_t *r, const uint8_t *a, const uint8_t *b) { multiply(r, a, b, N); }

void mul_columns(uint8_t *r, const uint8_t *a, const uint8_t *b) {
    uint32_t sum = 0;
    for (uint8_t k = 0; k < 2 * N; k++) {
        for (uint8_t i = k < N ? 0 : k - N + 1; i <= k && i < N; i++) sum += (uint16_t)a[i] * b[k - i];
        r[k] = sum;
        sum >>= 8;
    }
}

void mul_16(uint16_t *r, const uint16_t *a, const uint16_t *b) {
    memset(r, 0, 2 * N);
    for (uint8_t i = 0; i < N / 2; i++) {
        uint32_t c = 0;
        for (uint8_t j = 0; j < N / 2; j++) {
            c += r[i + j] + (uint32_t)a[i] * b[j];
            r[i + j] = c;
            c >>= 16;
        }
        r[i + N / 2] = c;
    }
}

void mul_32(uint32_t *r, const uint32_t *a, const uint32_t *b) {
    memset(r, 0, 2 * N);
    for (uint8_t i = 0; i < N / 4; i++) {
        uint64_t c = 0;
        for (uint8_t j = 0; j < N / 4; j++) {
            c += r[i + j] + (uint64_t)a[i] * b[j];
            r[i + j] = c;
            c >>= 32;
        }
        r[i + N / 4] = c;
    }
}

// The carries are found by comparing, as where no wider type is at hand.
void mul_comparing(uint8_t *r, const uint8_t *a, const uint8_t *b) {
    uint16_t low = 0;
    uint8_t high = 0;
    for (uint8_t k = 0; k < 2 * N; k++) {
        for (uint8_t i = k < N ? 0 : k - N + 1; i <= k && i < N; i++) {
            uint16_t product = (uint16_t)a[i] * b[k - i];
            low += product;
            high += low < product;
        }
        r[k] = low;
        low = (uint16_t)high << 8 | low >> 8;
        high = 0;
    }
}

void add_comparing(uint32_t *r, const uint32_t *a, const uint32_t *b) {
    uint8_t carry = 0;
    for (uint8_t i = 0; i < N / 4; i++) {
        uint32_t sum = a[i] + b[i], total = sum + carry;
        carry = (sum < a[i]) | (total < sum);
        r[i] = total;
    }
}

// The prover does not follow a carry that is kept as a signed number.
void sub_signed(uint8_t *r, const uint8_t *a, const uint8_t *b) {
    int16_t c = 0;
    for (uint8_t i = 0; i < N; i++) {
        c += a[i] - b[i];
        r[i] = c;
        c >>= 8;
    }
}

void sqr_doubling(uint8_t *r, const uint8_t *a) {
    uint32_t sum = 0;
    for (uint8_t k = 0; k < 2 * N; k++) {
        uint32_t half = 0;
        for (uint8_t i = k < N ? 0 : k - N + 1; 2 * i < k; i++) half += (uint16_t)a[i] * a[k - i];
        sum += half << 1;
        if (k % 2 == 0) sum += (uint16_t)a[k / 2] * a[k / 2];
        r[k] = sum;
        sum >>= 8;
    }
}

static uint8_t distance(uint8_t *d, const uint8_t *x, const uint8_t *y) {
    uint8_t is_negative = subtract(d, x, y, N / 2);
    if (is_negative) subtract(d, y, x, N / 2);
    return is_negative;
}

void mul_karatsuba(uint8_t *r, const uint8_t *a, const uint8_t *b) {
    uint8_t d[N / 2], e[N / 2], m[N], middle[N];
    uint8_t differ = distance(d, a, a + N / 2) ^ distance(e, b, b + N / 2);
    multiply(m, d, e, N / 2);
    multiply(r, a, b, N / 2);
    multiply(r + N, a + N / 2, b + N / 2, N / 2);
    uint16_t c = add(middle, r, r + N, N);
    if (differ) c += add(middle, middle, m, N);
    else c -= subtract(middle, middle, m, N);
    c += add(r + N / 2, r + N / 2, middle, N);
    for (uint8_t i = N + N / 2; i < 2 * N; i++) {
        c += r[i];
        r[i] = c;
        c >>= 8;
    }
}

static void choose(uint8_t *r, const uint8_t *other, uint8_t takes_other) {
    uint8_t mask = -takes_other;
    for (uint8_t i = 0; i < N; i++) r[i] ^= (r[i] ^ other[i]) & mask;
}

void mod_add_choosing(uint8_t *r, const uint8_t *a, const uint8_t *b, const uint8_t *n) {
    uint8_t less[N], carry = add(r, a, b, N), borrow = subtract(less, r, n, N);
    choose(r, less, carry | (borrow ^ 1));
}

void mod_add_branching(uint8_t *r, const uint8_t *a, const uint8_t *b, const uint8_t *n) {
    uint8_t less[N], carry = add(r, a, b, N);
    if (!subtract(less, r, n, N) || carry) memcpy(r, less, N);
}

void mod_sub_branching(uint8_t *r, const uint8_t *a, const uint8_t *b, const uint8_t *n) {
    if (subtract(r, a, b, N)) add(r, r, n, N);
}

// Coarsely integrated operand scanning.
void mont(uint8_t *r, const uint8_t *a, const uint8_t *b, const uint8_t *n, uint8_t n0) {
    uint8_t t[N + 2] = {0}, less[N];
    for (uint8_t i = 0; i < N; i++) {
        uint16_t c = 0;
        for (uint8_t j = 0; j < N; j++) {
            c += t[j] + (uint16_t)a[j] * b[i];
            t[j] = c;
            c >>= 8;
        }
        c += t[N];
        t[N] = c;
        t[N + 1] = c >> 8;
        uint8_t q = t[0] * n0;
        c = (t[0] + (uint16_t)q * n[0]) >> 8;
        for (uint8_t j = 1; j < N; j++) {
            c += t[j] + (uint16_t)q * n[j];
            t[j - 1] = c;
            c >>= 8;
        }
        c += t[N];
        t[N - 1] = c;
        t[N] = t[N + 1] + (c >> 8);
    }
    memcpy(r, t, N);
    choose(r, less, (subtract(less, t, n, N) ^ 1) | t[N]);
}

static uint16_t add_small(uint8_t *r, uint16_t c, uint8_t n) {
    for (uint8_t i = 0; i < n; i++) {
        c += r[i];
        r[i] = c;
        c >>= 8;
    }
    return c;
}

static uint16_t fold(uint8_t *r, const uint8_t *a, const uint8_t *b) {
    uint8_t t[64];
    uint16_t c = 0;
    multiply(t, a, b, 32);
    for (uint8_t i = 0; i < 32; i++) {
        c += t[i] + 38u * t[i + 32];
        r[i] = c;
        c >>= 8;
    }
    return add_small(r, 38 * c, 32);
}

// Modulo 2^255 - 19, partly reduced. After a carry the number is small, so two bytes take the rest.
void field_mul(uint8_t *r, const uint8_t *a, const uint8_t *b) { add_small(r, 38 * fold(r, a, b), 2); }

// The same, fully reduced.
void field_mul_reduced(uint8_t *r, const uint8_t *a, const uint8_t *b) {
    uint8_t t[32];
    field_mul(r, a, b);
    uint8_t top = r[31] >> 7;
    r[31] &= 0x7f;
    add_small(r, 19 * top, 32);
    memcpy(t, r, 32);
    add_small(t, 19, 32);
    uint8_t mask = -(t[31] >> 7);
    t[31] &= 0x7f;
    for (uint8_t i = 0; i < 32; i++) r[i] = (t[i] & mask) | (r[i] & ~mask);
}

// This one is wrong: it drops the last carry.
void field_mul_dropping(uint8_t *r, const uint8_t *a, const uint8_t *b) { fold(r, a, b); }
