# The exponentiation in this folder is made for 512 bits. WINDOW=../../asm/modexp_window.S takes the
# one for any length, which is smaller and slower.
WINDOW = modexp_window.S
KERNELS = mod_add mod_sub modexp_binary montgomery montgomery_reduce rps
CFLAGS = -mmcu=atmega128 -Os -Wall -Wextra -Werror

rsa.elf: main.c rsa.c $(WINDOW) $(KERNELS:%=../../asm/%.S) rsa.h example_key.h
	avr-gcc $(CFLAGS) -o $@ $(filter-out %.h,$^)
