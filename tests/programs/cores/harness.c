/* A benchmark harness as people write them for the newer parts: it sets the clock up, times a known
 * delay with a 32-bit count, and prints that on a USART. avr-gcc 5.4 has no headers for AVRxt, so
 * the addresses of its registers are taken from the datasheets. */
#include <stdint.h>

#define BYTE(address) (*(volatile uint8_t *)(address))
#define WORD(address) (*(volatile uint16_t *)(address))

#ifdef __AVR_ATxmega128A1U__
#include <avr/io.h>

static void start(void) {
    OSC.CTRL |= OSC_RC32MEN_bm;
    while (!(OSC.STATUS & OSC_RC32MRDY_bm)) {}
    _PROTECTED_WRITE(CLK.CTRL, CLK_SCLKSEL_RC32M_gc);
    PORTC.DIRSET = PIN3_bm;
    USARTC0.BAUDCTRLA = 17;
    USARTC0.CTRLC = USART_CHSIZE_8BIT_gc;
    USARTC0.CTRLB = USART_TXEN_bm;

    EVSYS.CH0MUX = EVSYS_CHMUX_TCC0_OVF_gc;
    TCC0.CTRLB = TC0_CCAEN_bm;
    TCC1.CTRLB = TC1_CCAEN_bm;
    TCC0.CTRLD = TC_EVACT_CAPT_gc | TC_EVSEL_CH1_gc;
    TCC1.CTRLD = TC_EVACT_CAPT_gc | TC_EVSEL_CH1_gc | TC1_EVDLY_bm;
    TCC1.CTRLA = TC_CLKSEL_EVCH0_gc;
    TCC0.CTRLA = TC_CLKSEL_DIV1_gc;
}

static __attribute__((noinline)) uint32_t now(void) {
    EVSYS.STROBE = 2;
    __builtin_avr_delay_cycles(2);
    return (uint32_t)TCC1.CCA << 16 | TCC0.CCA;
}

static void put(char byte) {
    while (!(USARTC0.STATUS & USART_DREIF_bm)) {}
    USARTC0.DATA = byte;
}
#else
static void set_clock(void) {
    __asm__ volatile("out 0x34, %0\n sts 0x61, __zero_reg__" : : "d"((uint8_t)0xd8));
    while (BYTE(CLOCK_STATUS) & 1) {}
    BYTE(0x401) = 1;
    WORD(0x808) = 555;
    BYTE(0x806) = 0x40;
}

static void put(char byte) {
    while (!(BYTE(0x804) & 0x20)) {}
    BYTE(0x802) = byte;
}

#ifdef __AVR_AVR128DB48__
/* TCB1 counts the overflows of TCB0 on channel 0, and both capture on channel 1. */
static void start(void) {
    set_clock();
    BYTE(0x210) = 0xa1;
    BYTE(0x241) = 1;
    BYTE(0x23e) = BYTE(0x240) = 2;
    BYTE(0xb01) = BYTE(0xb11) = 2;
    BYTE(0xb04) = BYTE(0xb14) = 1;
    BYTE(0xb10) = 0x20 | 7 << 1 | 1;
    BYTE(0xb00) = 1;
}

static __attribute__((noinline)) uint32_t now(void) {
    BYTE(0x200) = 2;
    __builtin_avr_delay_cycles(2);
    return (uint32_t)WORD(0xb1c) << 16 | WORD(0xb0c);
}
#else
/* TCA0 counts cycles, and its handler counts overflows. */
static volatile uint16_t overflows;

__attribute__((signal, used)) void __vector_7(void) {
    overflows++;
    BYTE(0xa0b) = 1;
}

static void start(void) {
    set_clock();
    BYTE(0xa0a) = 1;
    BYTE(0xa00) = 1;
    __builtin_avr_sei();
}

static __attribute__((noinline)) uint32_t now(void) {
    return (uint32_t)overflows << 16 | WORD(0xa20);
}
#endif
#endif

static void put_number(uint32_t number) {
    if (number >= 10) {
        put_number(number / 10);
    }
    put((char)('0' + number % 10));
}

/* The stores keep the compiler from moving other work between the two readings. */
static volatile uint32_t before, after;
#define TIME(cycles) (before = now(), __builtin_avr_delay_cycles(cycles), after = now(), after - before)

int main(void) {
    start();
    uint32_t overhead = TIME(0);
    put_number(TIME(1000) - overhead);
    put(' ');
    put_number(TIME(1000000) - overhead);
    return 0;
}
