#include <stdint.h>

static inline __attribute__((always_inline)) uint16_t square(uint8_t x)
{
    return (uint16_t)x * x;
}
