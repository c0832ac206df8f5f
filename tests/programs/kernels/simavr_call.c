/* Runs an ELF file on simavr until one function has returned, and prints the function's cycles and
 * then a buffer in hex. This program runs on the host.
 *
 * Usage: simavr_call ELF MCU FUNCTION_ADDRESS BUFFER_ADDRESS BUFFER_BYTES */

#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned stack_pointer(const avr_t *avr) {
    return avr->data[R_SPH] << 8 | avr->data[R_SPL];
}

static void step(avr_t *avr) {
    if (avr_run(avr) != cpu_Running || avr->cycle > 100000000) {
        fputs("the function did not return\n", stderr);
        exit(1);
    }
}

int main(int argc, char **argv) {
    static elf_firmware_t firmware;
    avr_t *avr = argc == 6 ? avr_make_mcu_by_name(argv[2]) : NULL;
    if (!avr || elf_read_firmware(argv[1], &firmware) != 0) {
        return 2;
    }
    avr_init(avr);
    avr_load_firmware(avr, &firmware);

    while (avr->pc != strtoul(argv[3], NULL, 0)) {
        step(avr);
    }
    avr_cycle_count_t start = avr->cycle;
    unsigned entry_sp = stack_pointer(avr);
    unsigned was_ret = 0;
    while (!was_ret || stack_pointer(avr) <= entry_sp) {
        was_ret = avr->flash[avr->pc] == 0x08 && avr->flash[avr->pc + 1] == 0x95;
        step(avr);
    }

    printf("\n%llu ", (unsigned long long)(avr->cycle - start));
    const uint8_t *buffer = avr->data + strtoul(argv[4], NULL, 0);
    for (unsigned long i = 0; i < strtoul(argv[5], NULL, 0); i++) {
        printf("%02x", buffer[i]);
    }
    putchar('\n');
    return 0;
}
