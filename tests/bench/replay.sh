#!/bin/bash
# replay.sh STCTRACE: the time to replay a log against awk's time to split it, and the size of a
# recording against that of strace's log of the same command.
set -euo pipefail
stctrace=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

calls=read,write,pread64,pwrite64,lseek,mmap,munmap,mremap,creat,open,openat,memfd_create,close
calls+=,stat,fstat,lstat,fork,clone,socket,socketpair,pipe,pipe2,dup,dup2,dup3,fcntl,eventfd,eventfd2

cat >preads.c <<'END'
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    static char block[4096];
    int fd = open(argv[argc - 1], O_RDONLY);
    for (int i = 0; i < 100000; i++)
        if (pread(fd, block, sizeof block, rand() % 4096 * sizeof block) < 0)
            return 1;
}
END
cc -O2 -o preads preads.c
head -c 16M /dev/zero >data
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
    strace -f -tt -v -yy -s0 -e trace=$calls -o "$name.log" "$@" >/dev/null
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
compare_sizes preads ./preads data
compare_sizes sqlite3 sqlite3 rows.db '.read rows.sql'
compare_sizes tar tar cf include.tar -C /usr include
compare_sizes gcc gcc -O2 -o compiled preads.c

echo "A replay with --policies lru against awk '{ n += \$NF }' (at most 2 times):"
compare_times tar 200 3
compare_times preads 200 3
compare_times preads 2000 1
