#!/bin/bash
# Lists one command with strace and with $STCTRACE, and compares the lines.
# usage: against_strace.sh 'FLAGS' COMMAND...
# Prints four counts: strace's lines, those of them that stctrace lacks or that it adds, and the
# same two for the calls that the report analyses. The lines that differ go to standard error.
set -euo pipefail
read -ra flags <<<"$1"
shift
export LC_ALL=C TZ=Asia/Kolkata

analysed=$(sed -n 's/^CALL(\([a-z0-9_]*\), ANALYSED.*/\1/p' \
    "$SOURCE/include/stctrace/syscalls.def" | paste -sd'|')

# Hides addresses, ids of tasks, times, and what the kernel hands out afresh in each run.
mask() {
    sed -E "
        s/^[0-9:.]+ (\(\+ *[0-9.]+\) )?//
        s/ <[0-9.]+>\$//
        s/^((\[ *[0-9]+\] )?)\[[0-9a-f]+\] /\1[IP] /
        s/0x[0-9a-f]{7,}/ADDRESS/g
        s/\b($1)\b/PID/g
        s/ \/\* [0-9]+(-[0-9T:.+-]+|\.[0-9]+ s) \*\///g
        s/(time|tv_sec|tv_nsec|tv_usec|_nsec|_ino|d_off|_blocks|f_bfree|f_bavail|f_ffree)=[0-9]+/\1=N/g
        s/^(.*getrandom\()\"[^\"]*\"/\1/
        s/(sysinfo|getrusage)\(\{.*\}\)/\1(...)/
        s/htons\([0-9]+\)/htons(PORT)/g
        s/(127\.0\.0\.1|\[::1\]):[0-9]+/HOST:PORT/g
        s/(getppid\(\) +=) [0-9]+/\1 PID/
        s/(pipe|socket|UNIX[A-Z-]*|TCP|UDP|TCPv6|UDPv6|NETLINK):\[[0-9]+(->[0-9]+)?/\1:[N/g
        s/ROUTE:[0-9]+/ROUTE:N/
        s/\/#[0-9]+>/\/#N>/g
        s/ += / = /"
}

# The same folder and the same environment serve both runs, since both show in the lines.
list() {
    local tracer=$1 lines=$2 tasks
    shift 2
    rm -rf run logs
    mkdir run logs
    (cd run && env -i PATH="$PATH" TZ="$TZ" PERL_HASH_SEED=1 PERL_INTERNAL_RAND_SEED=1 \
        setarch -R "$tracer" -ff "${flags[@]}" \
        -o ../logs/task "$@" </dev/null >/dev/null 2>&1) || true
    tasks=$(find logs -type f | sed 's/.*\.//' | paste -sd'|')
    cat logs/task.* | mask "$tasks" | sort >"$lines"
}

# The first run may set access times and fill caches that the others then find.
list strace theirs "$@"
list strace theirs "$@"
list "$STCTRACE" ours "$@"

comm -23 theirs ours >missing
comm -13 theirs ours >added
sed 's/^/strace:   /' missing >&2
sed 's/^/stctrace: /' added >&2

count() {
    grep -cE "$1" "$2" || true
}

larger() {
    echo $(($1 > $2 ? $1 : $2))
}

for pattern in '' "^(\[[^]]*\] )*($analysed)\("; do
    printf '%s %s ' "$(count "$pattern" theirs)" \
        "$(larger "$(count "$pattern" missing)" "$(count "$pattern" added)")"
done
echo
