#!/bin/bash
# What call stacks cost: stctrace --stacks and stctrace -k against strace -k.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"
need strace

# The calls that the report follows, as near as strace's classes come.
calls=%file,%desc,%process,mmap,munmap,mremap

head -c 20M /dev/zero >data
for unit in 1 2; do
    printf '#include <stdio.h>\nint f%d(void) { return puts(""); }\n' "$unit" >"unit$unit.c"
done

compare() {
    local name=$1 theirs report listing
    shift
    "$@" 2>/dev/null # Warms the page cache. strace is too slow to be run more than once.
    theirs=$(seconds strace -f --seccomp-bpf -k -e trace="$calls" -o log "$@")
    report=$(seconds "$stctrace" --stacks --out report -- "$@")
    listing=$(seconds "$stctrace" -f -k -e trace="$calls" -o log -- "$@")
    awk -v name="$name" -v theirs="$theirs" -v report="$report" -v listing="$listing" 'BEGIN {
        printf "%-8s strace -k %6.2f s   --stacks %5.2f s (%.1fx faster)   -k %5.2f s (%.1fx faster)\n",
            name, theirs, report, theirs / report, listing, theirs / listing
    }'
}

compare dd dd if=data of=/dev/null bs=4096
compare tar tar cf headers.tar -C /usr/include linux
compare compile cc -c unit1.c unit2.c

# The microseconds that a read takes in a Python program, this many frames down.
cat >reads.py <<'END'
import os, sys, time
def down(depth):
    if depth > 2:
        return down(depth - 1)
    fd, began = os.open("data", os.O_RDONLY), time.perf_counter()
    for _ in range(20000):
        os.pread(fd, 100, 0)
    print((time.perf_counter() - began) * 1e6 / 20000)
down(int(sys.argv[1]))
END

python_read() {
    for _ in 1 2 3; do
        "$stctrace" "$2" --out report -- /usr/bin/python3 reads.py "$1" 2>/dev/null
    done | median
}

need /usr/bin/python3
printf 'python   a stopped read %.0f us   with 2 frames %.0f us   with 20 frames %.0f us\n' \
    "$(python_read 2 --no-patch)" "$(python_read 2 --stacks)" "$(python_read 20 --stacks)"
