// Constructors, virtual calls with two bases, a table of callbacks, and a stream of stdio.
#include <stdio.h>

volatile char sink;

template <int bytes> __attribute__((noinline)) void use() {
    volatile char frame[bytes];
    frame[0] = sink;
    sink = frame[0];
}

struct Sensor {
    virtual void start() { use<10>(); }
    virtual void read() { start(); use<20>(); }
};

struct Named {
    virtual void name() { use<5>(); }
};

struct Thermometer : Named, Sensor {
    Thermometer() { use<60>(); }
    void start() { use<90>(); }
    void name() { use<15>(); }
};

Sensor plain;
Thermometer thermometer;
Sensor *volatile sensors[] = {&plain, &thermometer};
void (*volatile callbacks[])() = {use<30>, use<40>};

static int put(char letter, FILE *) {
    sink = letter;
    use<70>();
    return 0;
}

int main() {
    static FILE stream;
    fdev_setup_stream(&stream, put, NULL, _FDEV_SETUP_WRITE);
    stdout = &stream;
    for (unsigned char i = 0; i < 2; i++) {
        sensors[i]->read();
        callbacks[i]();
    }
    printf("%d\n", sink);
    return 0;
}
