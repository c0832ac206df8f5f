/* Something of all that a report shows: loops, calls, recursion, inlining and discarded code. */
#include "squares.h"

static volatile uint8_t values[8] = {3, 1, 4, 1, 5, 9, 2, 6};

/* Long enough to reach past the vectors when the linker discards it and moves it to address 0. */
#define TERM(i) (square(p[i]) * square(p[i + 1]) / square(p[i + 2]))
uint16_t unused(const volatile uint8_t *p)
{
    return TERM(0) + TERM(3) + TERM(6) + TERM(9) + TERM(12) + TERM(15) + TERM(18) + TERM(21);
}

__attribute__((noinline)) uint16_t sum_of_squares(uint8_t count)
{
    uint16_t sum = 0;
    for (uint8_t i = 0; i < count; i++) {
        /* With one use, gcc would move the product to the line that uses it. */
        uint16_t product = square(values[i]);
        sum = (sum ^ product) + product;
    }
    return sum;
}

__attribute__((noinline)) uint16_t descend(uint8_t depth)
{
    if (depth == 0)
        return sum_of_squares(8);
    return descend(depth - 1) ^ values[depth];
}

int main(void)
{
    uint16_t total = descend(3);
    for (uint8_t count = 1; count <= 8; count++)
        total += sum_of_squares(count);
    return total == 0;
}
