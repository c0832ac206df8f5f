/* Multiplies two 160-bit numbers with two of the ready kernels, and prints the product on USART0.
 *
 *     avr-gcc -mmcu=atmega128 -Os -o multiply.elf examples/multiply.c \
 *         asm/operand_caching_160.S asm/rps.S
 *     avrprof profile multiply.elf
 */

#include <avr/io.h>
#include <string.h>

#include "../asm/kernels.h"

#define BYTES 20

/* The coordinates of secp160r1's base point, lowest byte first. */
static const uint8_t x[BYTES] = {0x82, 0xfc, 0xcb, 0x13, 0xb9, 0x8b, 0xc3, 0x68, 0x89, 0x69,
                                 0x64, 0x46, 0x28, 0x73, 0xf5, 0x8e, 0x68, 0xb5, 0x96, 0x4a};
static const uint8_t y[BYTES] = {0x32, 0xfb, 0xc5, 0x7a, 0x37, 0x51, 0x23, 0x04, 0x12, 0xc9,
                                 0xdc, 0x59, 0x7d, 0x94, 0x68, 0x31, 0x55, 0x28, 0xa6, 0x23};

static void put(char letter) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = letter;
}

static void print_hex(const uint8_t *number, uint8_t bytes) {
    static const char digits[] = "0123456789abcdef";
    while (bytes-- > 0) {
        put(digits[number[bytes] >> 4]);
        put(digits[number[bytes] & 15]);
    }
    put('\n');
}

int main(void) {
    uint8_t unrolled[2 * BYTES], parameterized[2 * BYTES];
    operand_caching_160(unrolled, x, y);
    rps(parameterized, x, y, BYTES / 4);

    UCSR0B = _BV(TXEN0);
    print_hex(unrolled, sizeof unrolled);
    return memcmp(unrolled, parameterized, sizeof unrolled) != 0;
}
