#include <stdint.h>

/* r = a * b, for operands of n bytes. */
void multiply(uint8_t *r, const uint8_t *a, const uint8_t *b, uint8_t n)
{
    for (uint8_t i = 0; i < n; i++)
        r[i] = 0;
    for (uint8_t i = 0; i < n; i++) {
        uint8_t carry = 0;
        for (uint8_t j = 0; j < n; j++) {
            uint16_t sum = (uint16_t)a[j] * b[i] + r[i + j] + carry;
            r[i + j] = sum;
            carry = sum >> 8;
        }
        r[i + n] = carry;
    }
}
