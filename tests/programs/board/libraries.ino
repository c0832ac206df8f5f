// Uses each of the Arduino core's libraries, and prints what it gets.

#include <EEPROM.h>
#include <SPI.h>
#include <SoftwareSerial.h>
#include <Wire.h>

SoftwareSerial soft(8, 7);
volatile int presses;

void show(long value) {
    Serial.print(value);
    Serial.print(' ');
}

void setup() {
    Serial.begin(115200);
    soft.begin(9600);
    pinMode(2, INPUT_PULLUP);
    attachInterrupt(digitalPinToInterrupt(2), [] { presses++; }, FALLING);
    analogWrite(3, 64);
    show(analogRead(A1));

    SPI.begin();
    show(SPI.transfer16(0x9f00));

    Wire.begin();
    Wire.beginTransmission(0x48);
    Wire.write(1);
    show(Wire.endTransmission());
    Wire.requestFrom(0x48, 2);
    while (Wire.available()) show(Wire.read());
    Wire.beginTransmission(0x49);
    show(Wire.endTransmission());

    EEPROM.update(1, EEPROM.read(0) + 1);
    show(EEPROM.read(1));

    while (!soft.available()) {}
    show(soft.read());
    show((pulseIn(4, HIGH) + 50) / 100);
    show(presses);
    Serial.println();
}

void loop() {}
