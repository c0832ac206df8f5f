/* Lines of text over USART0, at 115,200 baud. */

#ifndef SERIAL_H
#define SERIAL_H

#include <stdbool.h>
#include <stdint.h>

void serial_start(void);
void serial_print(const char *text);

/* Whether a whole line has come. If so, it is now in `line`, cut to `size` bytes with its zero. */
bool serial_take_line(char *line, uint8_t size);

#endif
