/* Eight functions that call each other at random, hundreds deep: few paths ever repeat. */
#include "report.h"

#ifndef ROUNDS
#define ROUNDS 10000
#endif

typedef uint8_t step(uint16_t depth);
static step *const steps[8];

#define STEP(n)                                                               \
    static uint8_t step##n(uint16_t depth) {                                  \
        return depth ? steps[next_byte() & 7](depth - 1) * (2 * n + 3) + 1 : n; \
    }
STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7)

static step *const steps[8] = {step0, step1, step2, step3, step4, step5, step6, step7};

int main(void) {
    uint32_t sum = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) sum = sum * 31 + step0(300 + next_byte());
    finish(fold(&sum, sizeof sum));
}
