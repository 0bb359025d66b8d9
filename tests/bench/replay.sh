#!/bin/bash
# The time to replay a log against awk's time to split it, and the size of a recording against that
# of strace's log of the same command.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"
need strace /usr/bin/time

prepare_reads
{
    echo 'pragma synchronous = off; drop table if exists t; create table t(k primary key, v);'
    seq 3000 | sed 's/.*/insert into t values (& * 7919 % 3001, zeroblob(500));/'
} >rows.sql

compare_sizes() {
    local name=$1
    shift
    if ! command -v "$1" >/dev/null; then
        echo "$name: skipped, $1 is not installed"
        return
    fi
    strace -f -tt -v -yy -s0 -e trace="$workflow_calls" -o "$name.log" "$@" >/dev/null
    "$stctrace" --record "$name.stc" -- "$@" >/dev/null
    awk -v name="$name" -v text="$(wc -c <"$name.log")" -v binary="$(wc -c <"$name.stc")" 'BEGIN {
        printf "%-8s log %9d bytes, recording %8d: 1/%.1f\n", name, text, binary, text / binary }'
}

# Prints the least wall time of several runs, and that run's peak memory in KiB.
measure() {
    local runs=$1
    shift
    for ((run = 0; run < runs; run++)); do
        /usr/bin/time -o time -f '%e %M' "$@" >/dev/null 2>&1
        cat time
    done | sort -n | sed -n 1p
}

compare_times() {
    local name=$1 megabytes=$2 runs=$3 copies
    copies=$((megabytes * 1000000 / $(wc -c <"$name.log") + 1))
    for ((copy = 0; copy < copies; copy++)); do cat "$name.log"; done >big.log
    {
        # shellcheck disable=SC2016 # The dollar is awk's.
        measure "$runs" awk '{ n += $NF }' big.log
        measure "$runs" "$stctrace" --policies lru --out report --replay big.log
    } | paste -s | awk -v name="$name" -v size="$(wc -c <big.log)" '{
        printf "%-8s %4d MB: awk %5.2f s, stctrace %5.2f s in %3d MiB: %.2f times awk\n",
            name, size / 1e6, $1, $3, $4 / 1024, $3 / $1 }'
}

echo "A recording against strace -f -tt -v -yy -s0 (at most 1/10):"
compare_sizes preads ./workload reads 100000
compare_sizes sqlite3 sqlite3 rows.db '.read rows.sql'
compare_sizes tar tar cf include.tar -C /usr include
compare_sizes gcc gcc -O2 -pthread -o compiled "$source_folder/tests/tracees/workload.c"

echo "A replay with --policies lru against awk '{ n += \$NF }' (at most 2 times):"
compare_times tar 200 3
compare_times preads 200 3
compare_times preads 2000 1
