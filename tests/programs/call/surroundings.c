// Functions that reach beyond their arguments: the heap, the EEPROM, ports and output.
#include <avr/eeprom.h>
#include <avr/io.h>
#include <stdlib.h>

#define SEPARATE __attribute__((noinline, noclone))

volatile uint8_t sink;

SEPARATE static uint8_t descend(uint8_t depth) {
    volatile uint8_t frame[40];
    frame[0] = depth;
    return depth ? descend(depth - 1) + frame[0] : 0;
}

void allocate_and_descend(uint16_t bytes, uint8_t release) {
    void *volatile block = malloc(bytes);
    if (release) free(block);
    descend(20);
}

uint8_t *allocate(uint8_t x) {
    uint8_t *block = malloc(4);
    block[0] = x;
    return block;
}
uint8_t *allocate_wrong(uint8_t x) { return allocate(~x); }

uint8_t save(uint8_t x) { eeprom_write_byte(0, x); return 0; }
uint8_t save_wrong(uint8_t x) { eeprom_write_byte((uint8_t *)1, x); return 0; }
uint8_t drive(uint8_t x) { PORTB = x; return 0; }
uint8_t drive_wrong(uint8_t x) { PORTB = ~x; return 0; }
uint8_t print(uint8_t x) { UDR0 = x; return 0; }
uint8_t print_wrong(uint8_t x) { UDR0 = ~x; return 0; }
uint8_t narrow(uint8_t x) { return x; }
uint16_t wide(uint8_t x) { return x + 256; }

void branch_on_pins(uint8_t secret) {
    PORTB = secret;
    if (PINB == 0x5b) sink = 1;
}

void branch_on_eeprom_at(uint8_t secret) {
    if (eeprom_read_byte((uint8_t *)(uint16_t)secret) == 0x5b) sink = 1;
}

// The secret is written to byte 0 of the EEPROM.
void branch_on_eeprom_byte(uint8_t secret, uint16_t address) {
    eeprom_write_byte(0, secret);
    if (eeprom_read_byte((uint8_t *)address) == 0x5b) sink = 1;
}

uint32_t read_dword(void) { return eeprom_read_dword(0); }
uint8_t read_null(void) {
    uint8_t *volatile pointer = 0;
    return pointer[3];
}

void await_pin(void) {
    while (!(PINB & 1)) {}
}

void await_stopped_timer(void) {
    while (!(TIFR0 & 1)) {}
}

// Montgomery multiplication of two bytes, which fails to subtract n from a result of exactly n.
void montgomery_above(uint16_t *r, const uint16_t *a, const uint16_t *b, const uint16_t *n, uint16_t n0) {
    uint32_t product = (uint32_t)*a * *b;
    uint32_t sum = (product + (uint64_t)((uint32_t)(uint16_t)((uint16_t)product * n0) * *n)) >> 16;
    *r = sum > *n ? sum - *n : sum;
}

int main(void) {}
