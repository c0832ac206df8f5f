// Uses all of avrprof.h, and declares each ready kernel again, which fails if its type has changed.
#include "asm/kernels.h"
#include "avrprof.h"

void karatsuba_160(uint8_t *r, const uint8_t *a, const uint8_t *b);
void karatsuba_256(uint8_t *r, const uint8_t *a, const uint8_t *b);
void operand_caching_160(uint8_t *r, const uint8_t *a, const uint8_t *b);
void operand_caching_looped_160(uint8_t *r, const uint8_t *a, const uint8_t *b);
void rps(uint8_t *r, const uint8_t *a, const uint8_t *b, uint8_t words);
void krps(uint8_t *r, const uint8_t *a, const uint8_t *b, uint8_t words);
void square_256(uint8_t *r, const uint8_t *a);
void rps_square(uint8_t *r, const uint8_t *a, uint8_t words);
void krps_square(uint8_t *r, const uint8_t *a, uint8_t words);
void mod_add(uint8_t *r, const uint8_t *a, const uint8_t *b, const uint8_t *n, uint8_t words);
void mod_sub(uint8_t *r, const uint8_t *a, const uint8_t *b, const uint8_t *n, uint8_t words);
void montgomery(uint8_t *r, const uint8_t *a, const uint8_t *b, const uint8_t *n, uint8_t words,
                uint32_t n0);
void montgomery_reduce(uint8_t *r, const uint8_t *t, const uint8_t *n, uint8_t words, uint32_t n0);
void modexp_binary(uint8_t *r, const uint8_t *base, const uint8_t *exponent, const uint8_t *n,
                   uint8_t words);
void modexp_window(uint8_t *r, const uint8_t *base, const uint8_t *exponent, const uint8_t *n,
                   uint8_t words);

int main(void) {
    AVRPROF_BEGIN("all");
    AVRPROF_PRINT("a");
    avrprof_print("b");
    avrprof_putchar('c');
    AVRPROF_END("all");
    avrprof_exit(3);
}
