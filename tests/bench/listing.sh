#!/bin/bash
# The listing against strace, with the same flags for both.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"
need strace

prepare_reads

race() {
    local name=$1 theirs ours
    shift
    theirs=$(milliseconds strace -o log "$@")
    ours=$(milliseconds "$stctrace" -o log "$@")
    printf '%-44s strace %8s ms   stctrace %7s ms   %5sx faster\n' "$name" "$theirs" "$ours" \
        "$(awk -v a="$theirs" -v b="$ours" 'BEGIN { printf "%.1f", a / b }')"
}

race "150,000 preads, -s0 -f -C -tt -v -yy -z -e" \
    --seccomp-bpf "${workflow_flags[@]}" ./workload reads 150000
race "150,000 preads, -c" -c ./workload reads 150000
race "50,000 preads, no flags" ./workload reads 50000
race "tar, no flags" tar cf headers.tar -C /usr/include linux
race "find, -v -yy -tt -T" -v -yy -tt -T find /usr/include -size +1
race "find, -f -e trace=execve" -f --seccomp-bpf -e trace=execve find /usr/include -size +1
race "100 processes, -f" -f sh -c "$(printf '/bin/true;%.0s' {1..100})"
race "true, no flags" true
