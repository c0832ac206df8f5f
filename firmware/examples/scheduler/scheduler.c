#include "scheduler.h"

#include <avr/io.h>
#include <string.h>
#include <util/atomic.h>

#define PAINT 0xa5
#define REGISTERS 32

/* switch.S uses these. */
struct task *current;
volatile uint16_t tick_count;
void resume_current(void) __attribute__((noreturn));

void task_create(struct task *task, void (*function)(void), uint8_t *stack, uint16_t stack_bytes) {
    memset(stack, PAINT, stack_bytes);

    /* The stack is made to look as if the task had yielded just before its first instruction. */
    uint8_t *sp = stack + stack_bytes - 1;
    *sp-- = (uint16_t)function & 0xff;
    *sp-- = (uint16_t)function >> 8;
    sp -= REGISTERS + 1; /* and SREG */
    memset(sp + 1, 0, REGISTERS + 1);

    *task = (struct task){sp, current ? current->next : task, stack, stack_bytes};
    if (current) current->next = task;
    current = task;
}

uint16_t task_high_water_mark(const struct task *task) {
    uint16_t untouched = 0;
    while (untouched < task->stack_bytes && task->stack[untouched] == PAINT) untouched++;
    return task->stack_bytes - untouched;
}

void scheduler_start(void) {
    TCCR0A = _BV(WGM01);
    OCR0A = F_CPU / 64 / 1000 - 1;
    TCCR0B = _BV(CS01) | _BV(CS00);
    TIMSK0 = _BV(OCIE0A);
    current = current->next;
    resume_current();
}

uint16_t ticks(void) {
    uint16_t count = 0;
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { count = tick_count; }
    return count;
}
