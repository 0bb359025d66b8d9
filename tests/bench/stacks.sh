#!/bin/bash
# What call stacks cost: stctrace --stacks and stctrace -k against strace -k.
# usage: stacks.sh PROGRAM
set -euo pipefail

program=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# The calls that the report follows, as near as strace's classes come.
calls=%file,%desc,%process,mmap,munmap,mremap

head -c 20M /dev/zero >data
for unit in 1 2; do
    printf '#include <stdio.h>\nint f%d(void) { return puts(""); }\n' "$unit" >"unit$unit.c"
done

# In milliseconds.
measure() {
    local began
    began=$(date +%s%N)
    "$@" >/dev/null 2>errors || {
        cat errors >&2
        return 1
    }
    echo $((($(date +%s%N) - began) / 1000000))
}

compare() {
    local name=$1 theirs report listing
    shift
    "$@" 2>/dev/null # Warms the page cache. strace is too slow to be run more than once.
    theirs=$(measure strace -f --seccomp-bpf -k -e trace="$calls" -o log "$@")
    report=$(measure "$program" --stacks --out report -- "$@")
    listing=$(measure "$program" -f -k -e trace="$calls" -o log -- "$@")
    awk -v name="$name" -v theirs="$theirs" -v report="$report" -v listing="$listing" 'BEGIN {
        printf "%-8s strace -k %6d ms   --stacks %5d ms (%.1fx faster)   -k %5d ms (%.1fx faster)\n",
            name, theirs, report, theirs / report, listing, theirs / listing
    }'
}

compare dd dd if=data of=/dev/null bs=4096
compare tar tar cf headers.tar -C /usr/include linux
compare compile cc -c unit1.c unit2.c
