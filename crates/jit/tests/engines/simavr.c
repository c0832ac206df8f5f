/* Runs the flash image on stdin in libsimavr until it sleeps, and writes the cycles (8 bytes),
   SREG, and then the data space up to the end of RAM. */
#include <simavr/sim_avr.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    avr_t *avr = avr_make_mcu_by_name("atmega128");
    if (!avr || avr_init(avr)) return EXIT_FAILURE;
    avr->codeend = fread(avr->flash, 1, avr->flashend + 1, stdin);
    while (avr->state != cpu_Done && avr->state != cpu_Crashed) avr_run(avr);

    uint64_t cycles = avr->cycle;
    fwrite(&cycles, sizeof cycles, 1, stdout);
    int sreg = 0;
    for (int bit = 0; bit < 8; bit++) sreg |= !!avr->sreg[bit] << bit;
    putchar(sreg);
    fwrite(avr->data, 1, avr->ramend + 1, stdout);
    return avr->state == cpu_Done ? EXIT_SUCCESS : EXIT_FAILURE;
}
