CFLAGS = -mmcu=atmega328p -DF_CPU=16000000UL -Os -g -Wall -Wextra -Werror

scheduler.elf: main.c scheduler.c switch.S scheduler.h
	avr-gcc $(CFLAGS) -o $@ $(filter-out %.h,$^)
