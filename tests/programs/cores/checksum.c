/* Exercises what a compiler does differently from family to family: calls, a frame, constants,
 * initialized data, a switch, and the arithmetic of libgcc. It needs under 32 bytes of RAM besides
 * its stack, and builds for the host too. */
#include <stdint.h>

#ifdef __AVR__
#include "avrprof.h"
#define put avrprof_putchar
#else
#include <stdio.h>
#define put putchar
#endif

static const uint8_t steps[8] = {3, 141, 59, 26, 53, 58, 97, 93};
static uint16_t state = 0xace1;

static __attribute__((noinline)) uint16_t next(uint8_t round) {
    volatile uint8_t frame[5];
    frame[round % 5] = steps[round & 7];
    state = (uint16_t)(state * 25173u + frame[round % 5]);
    return state;
}

int main(void) {
    uint32_t sum = 1;
    for (uint8_t round = 0; round < 200; round++) {
        uint16_t value = next(round);
        switch (value >> 13) {
        case 0: sum += value; break;
        case 1: sum ^= (uint32_t)value << 9; break;
        case 2: sum *= value | 1; break;
        case 3: sum -= sum / (value | 3u); break;
        case 4: sum = sum << 5 | sum >> 27; break;
        case 5: sum = ~sum; break;
        case 6: sum += sum % 251; break;
        default: sum--;
        }
    }
    for (uint8_t digit = 0; digit < 8; digit++, sum >>= 4) {
        put((char)('a' + (sum & 15)));
    }
    return 3;
}
