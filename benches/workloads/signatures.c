/* A chain of RSA-1024 signatures through the project's example, each of the one before. */
#include "../../firmware/examples/rsa/example_key.h"
#include "report.h"

#ifndef ROUNDS
#define ROUNDS 8
#endif

static uint8_t digest[RSA_DIGEST_BYTES], signature[RSA_BYTES];

int main(void) {
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint8_t i = 0; i < sizeof digest; i++) digest[i] = signature[i] ^ next_byte();
        rsa_sign(signature, digest, &private_key);
    }
    finish(fold(signature, sizeof signature) + !rsa_verify(signature, digest, &public_key));
}
