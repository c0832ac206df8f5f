/* Runs values.c on simavr, with the devices that its test gives avrprof. Usage: board ELF OUTPUT */

#include <simavr/avr_adc.h>
#include <simavr/avr_spi.h>
#include <simavr/avr_twi.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <stdio.h>

static avr_t *avr;

static void on_uart(avr_irq_t *irq, uint32_t byte, void *file) {
    (void)irq;
    fputc(byte, file);
}

static void on_spi(avr_irq_t *irq, uint32_t byte, void *input) {
    static const uint8_t answers[] = {0xef, 0x40, 0x18, 0xff};
    (void)irq;
    avr_raise_irq(input, answers[byte % 4]);
}

static void on_twi(avr_irq_t *irq, uint32_t value, void *input) {
    static const uint8_t registers[256] = {0x12, 0x34, 0x56};
    static uint8_t selected;
    avr_twi_msg_irq_t message = {.u.v = value};
    uint8_t kind = message.u.twi.msg, address = message.u.twi.addr;
    (void)irq;
    if (kind & TWI_COND_WRITE) selected = message.u.twi.data;
    if (kind & (TWI_COND_START | TWI_COND_WRITE)) avr_raise_irq(input, avr_twi_irq_msg(TWI_COND_ACK, address, 1));
    if (kind & TWI_COND_READ) avr_raise_irq(input, avr_twi_irq_msg(TWI_COND_READ, address, registers[selected++]));
}

int main(int count, char **arguments) {
    static elf_firmware_t firmware;
    FILE *output = count == 3 ? fopen(arguments[2], "w") : NULL;
    if (!output || elf_read_firmware(arguments[1], &firmware)) return 2;
    avr = avr_make_mcu_by_name("atmega328p");
    avr_init(avr);
    firmware.frequency = 16000000;
    firmware.vcc = firmware.avcc = 5000;
    avr_load_firmware(avr, &firmware);

    uint32_t spi = AVR_IOCTL_SPI_GETIRQ(0), twi = AVR_IOCTL_TWI_GETIRQ(0);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), on_uart, output);
    avr_irq_register_notify(avr_io_getirq(avr, spi, SPI_IRQ_OUTPUT), on_spi, avr_io_getirq(avr, spi, SPI_IRQ_INPUT));
    avr_irq_register_notify(avr_io_getirq(avr, twi, TWI_IRQ_OUTPUT), on_twi, avr_io_getirq(avr, twi, TWI_IRQ_INPUT));
    avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0), 100);
    avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC5), 1234);

    while (avr->cycle < 1000000 && avr_run(avr) != cpu_Done) {}
    return fclose(output) != 0;
}
