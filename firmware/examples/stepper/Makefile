CFLAGS = -mmcu=atmega328p -DF_CPU=16000000UL -Os -g -Wall -Wextra -Werror

stepper.elf: main.c motion.c serial.c motion.h serial.h
	avr-gcc $(CFLAGS) -o $@ $(filter-out %.h,$^)
