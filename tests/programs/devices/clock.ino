// Prints the time after each of three delays, and then echoes its input in upper case.
void setup() {
    Serial.begin(9600);
    for (uint8_t turn = 0; turn < 3; turn++) {
        delay(250);
        Serial.println(millis());
    }
}

void loop() {
    if (Serial.available()) Serial.write(toupper(Serial.read()));
}
