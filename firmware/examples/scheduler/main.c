/* Three tasks share the processor for 200 ms. Then one of them prints how much stack each has used,
 * and how often they have yielded. */

#include <avr/interrupt.h>
#include <avr/io.h>
#include <stdlib.h>
#include <util/atomic.h>

#include "scheduler.h"

#define TASKS 3
#define LAST_TICK 200

static struct task tasks[TASKS];
static uint8_t stacks[TASKS][192];
static volatile uint16_t yields, result;

static void counted_yield(void) {
    ATOMIC_BLOCK(ATOMIC_FORCEON) { yields++; }
    yield();
}

static uint16_t fibonacci(uint8_t n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

/* It never yields, so only the tick ends its turns. */
static void compute(void) {
    for (;;) result = fibonacci(12);
}

static void blink(void) {
    DDRB = _BV(PB5);
    for (;;) {
        PORTB = ticks() & 16 ? _BV(PB5) : 0;
        counted_yield();
    }
}

static void print(const char *text) {
    for (; *text; text++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = *text;
    }
}

static void print_figure(const char *label, uint16_t figure) {
    char digits[6];
    print(label);
    print(utoa(figure, digits, 10));
    print("\n");
}

static void monitor(void) {
    static const char *const labels[TASKS] = {"compute ", "blink ", "monitor "};
    while (ticks() < LAST_TICK) counted_yield();
    cli();
    UCSR0B = _BV(TXEN0);
    for (uint8_t i = 0; i < TASKS; i++) print_figure(labels[i], task_high_water_mark(&tasks[i]));
    print_figure("yields ", yields);
    exit(0);
}

int main(void) {
    static void (*const functions[TASKS])(void) = {compute, blink, monitor};
    for (uint8_t i = 0; i < TASKS; i++) task_create(&tasks[i], functions[i], stacks[i], sizeof stacks[i]);
    scheduler_start();
}
