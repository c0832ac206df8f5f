#include "motion.h"

#include <avr/interrupt.h>
#include <avr/io.h>
#include <util/atomic.h>

#define TIMER_HERTZ (F_CPU / 8)
#define STEPS_PER_MILLIMETRE 80
#define RAMP_STEPS 32
#define SLOWEST_STEPS_PER_SECOND 500

/* The timer's period for each step of the ramp, from the slowest. */
static uint16_t ramp[RAMP_STEPS];
static volatile uint16_t done, remaining;
static volatile int32_t position;
static volatile int8_t direction;
static volatile bool hit_limit;

void motion_start(void) {
    DDRB = _BV(PB0) | _BV(PB1);
    PORTD = _BV(PD2);
    EICRA = _BV(ISC01);
    EIMSK = _BV(INT0);
    TIMSK1 = _BV(OCIE1A);
}

static uint16_t square_root(uint32_t square) {
    uint16_t root = 0;
    for (uint16_t bit = 0x8000; bit; bit >>= 1) {
        uint16_t trial = root | bit;
        if ((uint32_t)trial * trial <= square) root = trial;
    }
    return root;
}

/* Under constant acceleration, the square of the speed grows by the same amount with each step. */
static __attribute__((noinline)) void plan_ramp(uint16_t top_speed) {
    uint32_t square = (uint32_t)SLOWEST_STEPS_PER_SECOND * SLOWEST_STEPS_PER_SECOND;
    uint32_t gain = ((uint32_t)top_speed * top_speed - square) / (RAMP_STEPS - 1);
    for (uint8_t i = 0; i < RAMP_STEPS; i++, square += gain) {
        ramp[i] = TIMER_HERTZ / square_root(square) - 1;
    }
}

void motion_move(int16_t steps, uint16_t steps_per_second) {
    if (steps == 0) return;
    plan_ramp(steps_per_second > SLOWEST_STEPS_PER_SECOND ? steps_per_second : SLOWEST_STEPS_PER_SECOND);
    direction = steps < 0 ? -1 : 1;
    PORTB = (PORTB & ~_BV(PB0)) | (steps < 0 ? _BV(PB0) : 0);
    remaining = steps < 0 ? -(uint16_t)steps : (uint16_t)steps;
    done = 0;
    hit_limit = false;
    TCNT1 = 0;
    OCR1A = ramp[0];
    TCCR1B = _BV(WGM12) | _BV(CS11);
}

ISR(TIMER1_COMPA_vect) {
    PORTB |= _BV(PB1);
    position += direction;
    uint16_t behind = ++done, ahead = --remaining;
    uint16_t from_end = behind < ahead ? behind : ahead;
    OCR1A = ramp[from_end < RAMP_STEPS ? from_end : RAMP_STEPS - 1];
    if (ahead == 0) TCCR1B = 0;
    PORTB &= ~_BV(PB1);
}

ISR(INT0_vect) {
    TCCR1B = 0;
    hit_limit = true;
}

bool motion_is_busy(void) { return TCCR1B != 0; }

bool motion_hit_limit(void) { return hit_limit; }

static int32_t to_micrometres(int32_t steps) { return steps * 1000 / STEPS_PER_MILLIMETRE; }

int32_t motion_micrometres(void) {
    int32_t here = 0;
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { here = position; }
    return to_micrometres(here);
}
