/* avr-libc's floating point: the shortest blocks of all, with calls and tail calls between them. */
#include "report.h"
#include <math.h>

#ifndef ROUNDS
#define ROUNDS 120000
#endif

int main(void) {
    float x = next_byte();
    uint32_t sum = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        x = sinf(3 * x + round % 7) + sqrtf(fabsf(x)) / 3;
        sum += (int32_t)(1000 * x);
    }
    finish(fold(&sum, sizeof sum));
}
