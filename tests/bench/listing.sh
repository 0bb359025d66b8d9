#!/bin/bash
# The listing against strace, with the same flags for both.
# usage: listing.sh PROGRAM
set -euo pipefail

program=$(realpath "${1:?usage: listing.sh PROGRAM}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

head -c 16M /dev/urandom >data
cc -O2 -x c -o preads - <<'END'
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    static char block[4096];
    int fd = open("data", O_RDONLY);
    for (long left = atol(argv[argc - 1]); left; left--)
        if (pread(fd, block, sizeof block, rand() % 4096 * sizeof block) < 0)
            return 1;
}
END

calls=read,write,pread64,pwrite64,lseek,mmap,munmap,mremap,creat,open,openat,memfd_create,close
calls+=,stat,fstat,lstat,fork,clone,socket,socketpair,pipe,pipe2,dup,dup2,dup3,fcntl,eventfd,eventfd2

# The median of three runs, in milliseconds.
median() {
    local TIMEFORMAT=%3R
    for _ in 1 2 3; do
        { time "$@" >/dev/null; } 2>&1
    done | sort -n | awk 'NR == 2 { print $1 * 1000 }'
}

race() {
    local name=$1 theirs ours
    shift
    theirs=$(median strace -o log "$@")
    ours=$(median "$program" -o log "$@")
    printf '%-44s strace %6d ms   stctrace %5d ms   %5sx faster\n' "$name" "$theirs" "$ours" \
        "$(awk -v a="$theirs" -v b="$ours" 'BEGIN { printf "%.1f", a / b }')"
}

race "150,000 preads, -s0 -f -C -tt -v -yy -z -e" \
    --seccomp-bpf -a1 -s0 -f -C -tt -v -yy -z -e trace="$calls" ./preads 150000
race "150,000 preads, -c" -c ./preads 150000
race "50,000 preads, no flags" ./preads 50000
race "tar, no flags" tar cf headers.tar -C /usr/include linux
race "find, -v -yy -tt -T" -v -yy -tt -T find /usr/include -size +1
race "find, -f -e trace=execve" -f --seccomp-bpf -e trace=execve find /usr/include -size +1
race "100 processes, -f" -f sh -c "$(printf '/bin/true;%.0s' {1..100})"
race "true, no flags" true
