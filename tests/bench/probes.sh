#!/bin/bash
# What a hit costs, beside a system call that stops on entry and exit.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

cc -O2 -D_GNU_SOURCE -pthread -o probed "$source_folder/tests/tracees/probed.c"

events=${EVENTS:-40000}

# Prints the nanoseconds that a run takes for each event.
cost() {
    local start
    start=$(date +%s%N)
    "$stctrace" "$@" 2>/dev/null
    echo $((($(date +%s%N) - start) / events))
}

call=$(cost --no-patch -o /dev/null -e trace=write ./probed writes $((events / 4)))

compare() {
    local what=$1
    shift
    awk -v what="$what" -v hit="$(cost "$@")" -v call="$call" \
        'BEGIN { printf "%-40s %6.1f us a hit, %.2f times a stopped write\n", what, hit / 1000, hit / call }'
}

compare "a probe with a register" --probe 'step REG rdi' ./probed plain "$events"
compare "probes on entry and return" --probe step --probe step%return ./probed plain $((events / 2))
compare "a probe with a stack" --probe 'step STACK' ./probed plain "$events"
compare "a probe that 8 threads race through" --probe step ./probed threads $((events / 8))
