// Functions on (out, public, secret) whose time a secret steers, and ones that only look so.
#include <stdint.h>
#include <string.h>

#define FUNCTION(name) \
    void name(uint8_t *out, __attribute__((unused)) const uint8_t *public, const uint8_t *secret)
#define APART __attribute__((noinline, noclone))

FUNCTION(counts_down) {
    for (uint8_t left = *secret; left; left--) __asm__ volatile("nop");
    *out = 0;
}

static APART void dawdle(uint8_t bit) {
    if (bit) __builtin_avr_delay_cycles(1000); // dawdles
}

// The skip takes the same time either way, and leaves the secret bit in `copy`.
FUNCTION(copies_by_skip) {
    uint8_t copy = 0;
    __asm__ volatile("sbrc %1, 0\n ldi %0, 1" : "+d"(copy) : "r"(*secret));
    dawdle(copy); // passes the copy on
    *out = 0;
}

// The copy goes through memory, and is made by a function that one side calls.
static volatile uint8_t flag;
static APART void raise_flag(void) { flag = 1; }
FUNCTION(copies_by_call) {
    if (*secret == 0x5a) raise_flag();
    dawdle(flag);
    *out = 0;
}

FUNCTION(skips_rarely) {
    uint8_t sum = 0;
    if (*public == 0x5a) __asm__ volatile("sbrc %1, 0\n inc %0" : "+r"(sum) : "r"(*secret));
    *out = sum;
}

FUNCTION(divides) {
    *out = (uint16_t)(secret[0] << 8 | *public) / (uint16_t)(*public | 0x100); // divides
}

// Uniform secrets all but never match even the first byte, so every run takes the same time.
FUNCTION(compares) { *out = memcmp(secret, "password", 8) == 0; }

// Each skip takes two or three cycles, and the pair always five.
FUNCTION(makes_up) {
    __asm__ volatile("sbrc %0, 0\n rjmp .+0\n sbrs %0, 0\n rjmp .+0" : : "r"(*secret));
    *out = 0;
}

// The pointer is secret, and its distance from the end pointer is not.
static APART void increment(uint8_t *row) {
    for (uint8_t i = 0; i < 32; i++) row[i]++;
}
void picks_a_row(uint8_t *rows, const uint8_t *secret) { increment(rows + ((*secret & 1) << 5)); }

// Here the distance is secret too.
void picks_a_length(uint8_t *rows, const uint8_t *secret) {
    for (uint8_t *at = rows + (*secret & 31); at != rows + 64; at++) ++*at;
}

int refuses(uint8_t *out, const uint8_t *secret) {
    (void)out, (void)secret;
    return -1;
}

int main(void) { return 0; }
