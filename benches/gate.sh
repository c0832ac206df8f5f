#!/bin/sh
# Usage: benches/gate.sh [AVRPROF]
# Times a gate of 100 kernels, of five methods and 64 to 368 bits, each with every check on 100
# runs, beside the same 100 `call` commands one after another. Needs avr-gcc and hyperfine.
set -eu
avrprof=$(realpath "${1:-target/release/avrprof}")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

for method in operand-scanning product-scanning hybrid operand-caching karatsuba; do
    for bytes in $(seq 8 2 46); do
        name=$method-$((8 * bytes))
        "$avrprof" gen "$method" --bits $((8 * bytes)) --name kernel >kernel.S
        avr-gcc -mmcu=atmega128 -nostartfiles kernel.S -o "$name.elf"
        echo "\"\$AVRPROF\" call $name.elf kernel out:$((2 * bytes)) secret:$bytes secret:$bytes" \
            "--check mul --runs 100" >>calls
        cat >>avrprof.toml <<END
[[case]]
name = "$name"
file = "$name.elf"
function = "kernel"
args = ["out:$((2 * bytes))", "secret:$bytes", "secret:$bytes"]
check = "mul"
END
    done
done

"$avrprof" gate --update >/dev/null
# shellcheck disable=SC2016 # hyperfine's shell expands it
AVRPROF=$avrprof hyperfine --warmup 1 --runs 5 -n gate '"$AVRPROF" gate' -n calls 'sh -e calls'
