/* Runs in the boot section. It writes a function into the application's flash, calls it until it
 * is hot, and does the same with another. Then it takes an interrupt through its own vectors. */

#include <avr/boot.h>
#include <avr/interrupt.h>
#include <avr/pgmspace.h>

#include "avrprof.h"

#define PAGE 0x1000
#define LDI_R24(value) (0xe080 | (value))
#define RET 0x9508

static volatile uint8_t ticks;

ISR(TIMER0_OVF_vect) { ticks++; }

static uint8_t sum_of_calls(uint8_t value) {
    boot_page_erase(PAGE);
    boot_spm_busy_wait();
    boot_page_fill(PAGE, LDI_R24(value));
    boot_page_fill(PAGE + 2, RET);
    boot_page_write(PAGE);
    boot_spm_busy_wait();
    boot_rww_enable();
    uint8_t sum = 0;
    for (uint32_t i = 0; i < 256UL * 4000 + 1; i++) sum += ((uint8_t(*)(void))(PAGE / 2))();
    return sum;
}

int main(void) {
    for (uint8_t at = 0; at <= 4; at += 2) avrprof_putchar(boot_signature_byte_get(at));
    avrprof_putchar(boot_lock_fuse_bits_get(GET_HIGH_FUSE_BITS));
    avrprof_putchar(sum_of_calls(5));
    avrprof_putchar(sum_of_calls(9));
    avrprof_putchar(pgm_read_byte(PAGE + 4));

    MCUCR = _BV(IVCE);
    MCUCR = _BV(IVSEL);
    TCCR0B = 1;
    TIMSK0 = 1;
    sei();
    while (!ticks) {}
    avrprof_exit(0);
}
