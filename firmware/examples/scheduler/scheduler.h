/* A small preemptive scheduler for the ATmega328P. Tasks take turns of one millisecond. */

#ifndef SCHEDULER_H
#define SCHEDULER_H

#include <stdint.h>

struct task {
    uint8_t *sp; /* While it does not run. switch.S expects this field first. */
    struct task *next;
    uint8_t *stack;
    uint16_t stack_bytes;
};

/* Prepares `task` to start in `function`, which must never return. */
void task_create(struct task *task, void (*function)(void), uint8_t *stack, uint16_t stack_bytes);

/* The most of its stack that `task` has used, as far as the paint on that stack shows. */
uint16_t task_high_water_mark(const struct task *task);

/* Starts the tick and the first task. */
void scheduler_start(void) __attribute__((noreturn));

/* Gives the rest of this turn to the next task. */
void yield(void);

/* The turns that the tick has ended. */
uint16_t ticks(void);

#endif
