// A program that leans on avr-libc: formatted output, a callback, floats and a jump.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static int numbers[24];
static char text[48];
static jmp_buf escape;
volatile int seed = 7;

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

__attribute__((noinline)) static void check(int value) {
    if (value < 0) longjmp(escape, 1);
}

int main(void) {
    for (int i = 0; i < 24; i++) numbers[i] = (i * seed) % 23;
    qsort(numbers, 24, sizeof *numbers, compare);
    sprintf(text, "%d to %ld: %s", numbers[0], 1000L * numbers[23], "sorted");
    if (!setjmp(escape)) check(-seed);
    return text[0] != '0';
}
