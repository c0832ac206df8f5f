/* Built with -mcall-prologues, `work` saves its registers by a jump into libgcc, and back. */
#include <stdint.h>

volatile uint16_t value = 1;

__attribute__((noinline)) uint16_t next(void) { return value++; }

__attribute__((noinline)) uint16_t work(void) {
    volatile uint8_t frame[10];
    uint16_t a = next(), b = next(), c = next(), d = next();
    frame[0] = next();
    return (a + d) ^ (b - c) ^ frame[0];
}

int main(void) {
    value = work();
    value = work();
    return 0;
}
