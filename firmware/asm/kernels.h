/* The ready kernels of avrprof. Link the .S file of each one that you call.
 *
 * Numbers are little-endian, and `words` counts 32-bit words, from 1 to 64. Each file's header
 * gives its cycles, size and stack. All but modexp_binary run in constant time. */

#ifndef AVRPROF_KERNELS_H
#define AVRPROF_KERNELS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* r = a * b. r is twice as long as an operand, and must not overlap one. */
void karatsuba_160(uint8_t *r, const uint8_t *a, const uint8_t *b);
void karatsuba_256(uint8_t *r, const uint8_t *a, const uint8_t *b);
void operand_caching_160(uint8_t *r, const uint8_t *a, const uint8_t *b);
void operand_caching_looped_160(uint8_t *r, const uint8_t *a, const uint8_t *b);
void rps(uint8_t *r, const uint8_t *a, const uint8_t *b, uint8_t words);
void krps(uint8_t *r, const uint8_t *a, const uint8_t *b, uint8_t words);

/* r = a * a, likewise. */
void square_256(uint8_t *r, const uint8_t *a);
void rps_square(uint8_t *r, const uint8_t *a, uint8_t words);
void krps_square(uint8_t *r, const uint8_t *a, uint8_t words);

/* r = a + b or a - b mod n, for a and b below n. r may be a or b. */
void mod_add(uint8_t *r, const uint8_t *a, const uint8_t *b, const uint8_t *n, uint8_t words);
void mod_sub(uint8_t *r, const uint8_t *a, const uint8_t *b, const uint8_t *n, uint8_t words);

/* r = a * b / R mod n, with R = 2^(32 words), n odd, and n0 = -1/n mod 2^32.
 * a and b are below n. r may be a or b. */
void montgomery(uint8_t *r, const uint8_t *a, const uint8_t *b, const uint8_t *n, uint8_t words,
                uint32_t n0);

/* r = t / R mod n, for t of twice the length and below n * R. */
void montgomery_reduce(uint8_t *r, const uint8_t *t, const uint8_t *n, uint8_t words, uint32_t n0);

/* r = base^exponent mod n, for odd n. r may be base, but neither exponent nor n.
 * The time of modexp_binary shows its exponent, so keep it for public ones. */
void modexp_binary(uint8_t *r, const uint8_t *base, const uint8_t *exponent, const uint8_t *n,
                   uint8_t words);
void modexp_window(uint8_t *r, const uint8_t *base, const uint8_t *exponent, const uint8_t *n,
                   uint8_t words);

#ifdef __cplusplus
}
#endif

#endif
