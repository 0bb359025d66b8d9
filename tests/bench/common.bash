# Each benchmark sources this first. It sets $stctrace from the script's argument, and moves to a
# scratch folder.
# shellcheck disable=SC2034 # The variables are for those scripts.
set -euo pipefail
export LC_ALL=C

stctrace=$(realpath "${1:?usage: ${0##*/} STCTRACE}")
source_folder=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# What strace-analysis asks its users to give strace.
workflow_calls=read,write,pread64,pwrite64,lseek,mmap,munmap,mremap,creat,open,openat,memfd_create
workflow_calls+=,close,stat,fstat,lstat,fork,clone,socket,socketpair,pipe,pipe2,dup,dup2,dup3,fcntl
workflow_calls+=,eventfd,eventfd2
workflow_flags=(-a1 -s0 -f -C -tt -v -yy -z -e "trace=$workflow_calls")

need() {
    local program
    for program; do
        command -v "$program" >/dev/null && continue
        echo "${0##*/} needs $program: run .packaging/packages.sh install bench" >&2
        exit 1
    done
}

# For `./workload reads COUNT [THREADS]`: random preads of a block from a cached file.
prepare_reads() {
    cc -O2 -pthread -o workload "$source_folder/tests/tracees/workload.c"
    head -c 16M /dev/urandom >data
}

# Prints the seconds that a command takes. Its own output is shown only if it fails.
seconds() {
    local began=$EPOCHREALTIME
    if ! "$@" >/dev/null 2>errors; then
        cat errors >&2
        return 1
    fi
    awk -v began="$began" -v ended="$EPOCHREALTIME" 'BEGIN { print ended - began }'
}

# Of the numbers on standard input, one a line.
median() {
    sort -g | awk '{ n[NR] = $1 } END { print (n[int((NR + 1) / 2)] + n[int(NR / 2) + 1]) / 2 }'
}

# The median of three runs of a command.
milliseconds() {
    for _ in 1 2 3; do
        seconds "$@" || exit
    done | median | awk '{ printf "%.1f\n", $1 * 1000 }'
}
