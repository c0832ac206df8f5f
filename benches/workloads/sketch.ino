// An Arduino sketch as people write them, with the interrupts of millis() and Serial running
// throughout: a prime sieve, a CRC, floating point, and now and then a delay. It prints a checksum
// that does not depend on timing, and then sleeps with interrupts off.
#include <avr/sleep.h>

const uint16_t ROUNDS = 400;
const uint16_t SIEVE_LIMIT = 4096;

static uint8_t composite[SIEVE_LIMIT / 8];
static uint32_t checksum = 0xffffffff;

static void fold(uint8_t byte) {
    checksum ^= byte;
    for (uint8_t bit = 0; bit < 8; bit++) checksum = checksum >> 1 ^ (checksum & 1 ? 0xedb88320 : 0);
}

static void sieve(uint8_t salt) {
    memset(composite, 0, sizeof composite);
    for (uint16_t n = 2; n < SIEVE_LIMIT; n++) {
        if (bitRead(composite[n / 8], n % 8)) continue;
        fold(n ^ salt);
        for (uint16_t multiple = 2 * n; multiple < SIEVE_LIMIT; multiple += n)
            bitSet(composite[multiple / 8], multiple % 8);
    }
}

static void oscillate(uint16_t round) {
    float position = round, velocity = 0;
    for (uint8_t step = 0; step < 200; step++) {
        velocity -= position / 64;
        position += velocity;
        fold(map(position, -1000, 1000, 0, 255));
    }
}

void setup() {
    pinMode(LED_BUILTIN, OUTPUT);
    for (uint16_t round = 0; round < ROUNDS; round++) {
        digitalWrite(LED_BUILTIN, round & 1);
        sieve(round);
        oscillate(round);
        if (round % 8 == 0) delay(10);
    }
    Serial.begin(115200);
    for (int8_t shift = 28; shift >= 0; shift -= 4) Serial.write("0123456789abcdef"[checksum >> shift & 15]);
    Serial.write('\n');
    Serial.flush();
    sleep_enable();
    cli();
    sleep_cpu();
}

void loop() {}
