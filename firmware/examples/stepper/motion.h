/* One axis. PB1 is its step pulse, PB0 its direction, and PD2 a limit switch that closes to ground. */

#ifndef MOTION_H
#define MOTION_H

#include <stdbool.h>
#include <stdint.h>

void motion_start(void);

/* Starts a move of `steps`, which speeds up to `steps_per_second` and slows down again. */
void motion_move(int16_t steps, uint16_t steps_per_second);

bool motion_is_busy(void);
bool motion_hit_limit(void);

/* Where the axis is, in micrometres. */
int32_t motion_micrometres(void);

#endif
