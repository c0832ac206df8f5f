/* Firmware that describes itself to simavr, prints on its console, and exits by its command. */
#include <avr/io.h>
#include <simavr/avr/avr_mcu_section.h>

AVR_MCU(8000000, "atmega1284p");
AVR_MCU_SIMAVR_CONSOLE(&GPIOR0);
AVR_MCU_SIMAVR_COMMAND(&GPIOR1);

static char text[] = "one\rtwo\nthree\r\n\r\n";

int main(void) {
    for (char *next = text; *next; next++) GPIOR0 = *next;
    GPIOR1 = COMMAND;
    return 9;
}
