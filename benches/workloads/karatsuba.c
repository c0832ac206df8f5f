/* A chain of 256-bit products through the project's own Karatsuba kernel. */
#include "../../firmware/asm/kernels.h"
#include "report.h"

#ifndef ROUNDS
#define ROUNDS 100000
#endif

static uint8_t a[32], b[32], r[64];

int main(void) {
    for (uint8_t i = 0; i < 32; i++) a[i] = next_byte(), b[i] = next_byte();
    for (uint32_t round = 0; round < ROUNDS; round++) {
        karatsuba_256(r, a, b);
        for (uint8_t i = 0; i < 32; i++) a[i] = r[i] ^ r[32 + i];
    }
    finish(fold(r, sizeof r));
}
