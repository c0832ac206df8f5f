#include <setjmp.h>

static jmp_buf handler;
volatile char count;

__attribute__((noinline)) void thrower(void) { longjmp(handler, 1); }

__attribute__((noinline)) void middle(void) {
    if (count < 3) thrower();
    count++;
}

__attribute__((noinline)) void afterwards(void) { count++; }

int main(void) {
    if (setjmp(handler)) afterwards();
    middle();
    return 0;
}
