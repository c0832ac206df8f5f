/* Ascon-AEAD128 of NIST SP 800-232, with the interface of SUPERCOP.
 *
 * The state's five words are kept as bytes, the least significant first. That is the standard's
 * order too, so data needs no conversion, and no arithmetic is wider than the processor.
 */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "../../avrprof.h"

enum { WORD = 8, RATE = 16, KEY = 16, NONCE = 16, TAG = 16, STATE = 5 * WORD };
enum { OUTER_ROUNDS = 12, INNER_ROUNDS = 8 };
enum mode { ABSORB, ENCRYPT, DECRYPT };

/* Gives eight bits of a word, from any bit on. Two copies of the word stand in `twice`. */
static inline __attribute__((always_inline)) uint8_t bits_from(const uint8_t *twice, uint8_t bit) {
    const uint8_t *low = twice + bit / 8;
    return (uint16_t)((uint16_t)low[1] << 8 | low[0]) >> bit % 8;
}

/* Adds two rotations of a word to it. */
static inline __attribute__((always_inline)) void diffuse(uint8_t *word, uint8_t first, uint8_t second) {
    uint8_t twice[2 * WORD];
    memcpy(twice, word, WORD);
    memcpy(twice + WORD, word, WORD);
    for (uint8_t i = 0; i < WORD; i++) {
        word[i] ^= bits_from(twice + i, first) ^ bits_from(twice + i, second);
    }
}

/* Applies the S-box to eight columns of the state at once. */
static void substitute(uint8_t *column) {
    uint8_t a = column[0], b = column[WORD], c = column[2 * WORD];
    uint8_t d = column[3 * WORD], e = column[4 * WORD];
    a ^= e, e ^= d, c ^= b;
    uint8_t v = a ^ (~b & c), w = b ^ (~c & d), x = c ^ (~d & e);
    uint8_t y = d ^ (~e & a), z = e ^ (~a & b);
    column[0] = v ^ z, column[WORD] = w ^ v, column[2 * WORD] = ~x;
    column[3 * WORD] = y ^ x, column[4 * WORD] = z;
}

static void permute(uint8_t *state, uint8_t rounds) {
    for (uint8_t round = OUTER_ROUNDS - rounds; round < OUTER_ROUNDS; round++) {
        state[2 * WORD] ^= 0xf0 - 0x0f * round;
        for (uint8_t i = 0; i < WORD; i++) {
            substitute(state + i);
        }
        diffuse(state, 19, 28);
        diffuse(state + WORD, 61, 39);
        diffuse(state + 2 * WORD, 1, 6);
        diffuse(state + 3 * WORD, 10, 17);
        diffuse(state + 4 * WORD, 7, 41);
    }
}

static void add_key(uint8_t *words, const uint8_t *key) {
    for (uint8_t i = 0; i < KEY; i++) {
        words[i] ^= key[i];
    }
}

/* Passes `in` through the state, and pads its last block. */
static void duplex(uint8_t *state, uint8_t *out, const uint8_t *in, size_t bytes, enum mode mode) {
    uint8_t at = 0;
    while (bytes--) {
        uint8_t byte = *in++, sum = state[at] ^ byte;
        state[at] = mode == DECRYPT ? byte : sum;
        if (mode != ABSORB) {
            *out++ = sum;
        }
        if (++at == RATE) {
            permute(state, INNER_ROUNDS);
            at = 0;
        }
    }
    state[at] ^= 0x01;
}

static void start(uint8_t *state, const uint8_t *key, const uint8_t *nonce, const uint8_t *ad, size_t bytes) {
    static const uint8_t initial[WORD] = {0x01, 0x00, 0x8c, 0x80, 0x00, 0x10, 0x00, 0x00};
    memcpy(state, initial, WORD);
    memcpy(state + WORD, key, KEY);
    memcpy(state + WORD + KEY, nonce, NONCE);
    permute(state, OUTER_ROUNDS);
    add_key(state + STATE - KEY, key);
    if (bytes > 0) {
        duplex(state, NULL, ad, bytes, ABSORB);
        permute(state, INNER_ROUNDS);
    }
    state[STATE - 1] ^= 0x80;
}

/* Gives the tag, which is the end of the state. */
static const uint8_t *finish(uint8_t *state, const uint8_t *key) {
    add_key(state + RATE, key);
    permute(state, OUTER_ROUNDS);
    add_key(state + STATE - TAG, key);
    return state + STATE - TAG;
}

int crypto_aead_encrypt(unsigned char *c, unsigned long long *clen, const unsigned char *m,
                        unsigned long long mlen, const unsigned char *ad, unsigned long long adlen,
                        const unsigned char *nsec, const unsigned char *npub, const unsigned char *k) {
    uint8_t state[STATE];
    (void)nsec;
    start(state, k, npub, ad, adlen);
    duplex(state, c, m, mlen, ENCRYPT);
    memcpy(c + (size_t)mlen, finish(state, k), TAG);
    *clen = mlen + TAG;
    return 0;
}

int crypto_aead_decrypt(unsigned char *m, unsigned long long *mlen, unsigned char *nsec,
                        const unsigned char *c, unsigned long long clen, const unsigned char *ad,
                        unsigned long long adlen, const unsigned char *npub, const unsigned char *k) {
    uint8_t state[STATE], difference = 0;
    (void)nsec;
    if (clen < TAG) {
        return -1;
    }
    size_t bytes = clen - TAG;
    start(state, k, npub, ad, adlen);
    duplex(state, m, c, bytes, DECRYPT);
    const uint8_t *tag = finish(state, k);
    for (uint8_t i = 0; i < TAG; i++) {
        difference |= tag[i] ^ c[bytes + i];
    }
    /* Whether the tag is right is no secret, but where it is wrong is one. */
    uint8_t is_authentic = (uint16_t)(difference - 1) >> 8;
    AVRPROF_PUBLIC(&is_authentic, 1);
    if (!is_authentic) {
        memset(m, 0, bytes);
        return -1;
    }
    *mlen = bytes;
    return 0;
}
