/* Leans on libgcc and avr-libc: a jump table, pointers to functions, floats, long division. */
#include <avr/pgmspace.h>
#include <stdio.h>
#include <stdlib.h>

/* Each pair of bytes would read as RCALL. */
const unsigned char table[] PROGMEM = {0x40, 0xd0, 0x51, 0xd0, 0x62, 0xd0, 0x73, 0xd0};
volatile float real = 2;
volatile long whole = -7;
volatile long long wide = 9;

static int compare(const void *a, const void *b) { return *(const char *)a - *(const char *)b; }

int main(void) {
    char text[24];
    for (volatile int step = 0; step < 9; step++) {
        switch (step) {
        case 0: real = real * real / 3 + whole; break;
        case 1: whole = whole / -3 * whole; break;
        case 2: wide /= 2; break;
        case 3: real -= 1; break;
        case 4: snprintf(text, sizeof text, "%ld %d", whole, pgm_read_byte(table + step)); break;
        case 5: qsort(text, 6, 1, compare); break;
        case 6: whole++; break;
        case 7: wide++; break;
        case 8: whole = 0; break;
        }
    }
    return whole;
}
