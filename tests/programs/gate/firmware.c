// Firmware that steps 200 times and prints "OK". Each -D option is one way for it to go wrong.
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>
#include <avr/wdt.h>

#include "avrprof.h"

#define SEPARATE __attribute__((noinline, used))
#ifndef STEPS
#define STEPS 200
#endif
#ifndef TABLE
#define TABLE 16
#endif
#ifndef FRAME
#define FRAME 100
#endif

volatile uint8_t sink;
uint8_t boots __attribute__((section(".noinit")));
const uint8_t table[TABLE] PROGMEM = {1};
const uint8_t *volatile chosen = table;

SEPARATE void panic(void) {
    AVRPROF_PRINT("PANIC\n");
    cli();
    for (;;) {}
}

SEPARATE void step(uint8_t index) {
    AVRPROF_BEGIN("step");
#ifdef LOSES_END
    if (index == 150) return;
#endif
    sink += index;
    AVRPROF_END("step");
    if (index != 20) return;
#if defined(PANICS)
    panic();
#elif defined(SLEEPS)
    sleep_enable();
    sleep_cpu();
#elif defined(EXITS)
    avrprof_exit(0);
#elif defined(WAITS)
    while (!(UCSR0A & 1 << RXC0)) {}
#elif defined(POLLS)
    while (!(PINB & 1)) {}
#elif defined(BLINKS)
    for (;;) PINB = 1;
#elif defined(BARKS)
    if (!(MCUSR & 1 << WDRF)) wdt_enable(WDTO_15MS);
    while (!(MCUSR & 1 << WDRF)) sink++;
#elif defined(CALLS_NULL)
    if (boots++ == 0) ((void (*volatile)(void))0)();
#elif defined(WARNS)
    sei();
    sleep_cpu();
#endif
}

SEPARATE void finished(void) { AVRPROF_PRINT("OK\n"); }

SEPARATE static uint8_t quick(void) {
    volatile uint8_t frame[FRAME];
    frame[0] = 1;
    return frame[0];
}

// Its deepest run is not its slowest.
uint8_t deep(uint8_t choice) {
    if (choice & 1) return quick();
    for (volatile uint8_t i = 0; i < 20; i++) {}
    return 0;
}

uint8_t lookup(uint8_t index) { return pgm_read_byte(table + (index & 15)); }
uint8_t lookup_by_pointer(uint8_t index) { return pgm_read_byte(chosen + (index & 15)); }

ISR(TIMER0_OVF_vect) { sink++; }

int main(void) {
#ifdef TICKS
    TCCR0B = TIMSK0 = 1;
    sei();
#endif
    for (uint8_t index = 0; index != STEPS; index++) step(index);
#ifndef HALTS_EARLY
    finished();
#endif
#ifdef HALTS
    cli();
    for (;;) {}
#endif
    for (;;) sink++;
}
