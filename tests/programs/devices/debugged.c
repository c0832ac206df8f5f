#include <avr/eeprom.h>

volatile unsigned char total, bonus;
unsigned char EEMEM stored = 77;

__attribute__((noinline)) void add(unsigned char amount) { total += amount; }

int main(void) {
    add(3);
    add(4);
    if (bonus == 255) *(volatile char *)0x8000 = 0;
    return total + bonus;
}
