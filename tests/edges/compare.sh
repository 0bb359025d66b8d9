#!/bin/bash
# compare.sh STCTRACE GENERATOR EDGE_CALLS FOLDER
#
# Lists generated calls with stctrace and with strace, and prints the share of equal lines for each
# family of calls. FOLDER/different gets the other lines, strace's first. It fails only if stctrace
# does. No call runs: each has its result injected, as a user without rights in namespaces of its own.
#
# SEED (1), COUNT of calls of each kind (40), BITS (64), CALLS (a pattern) and STYLES choose the work.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
generator=$(readlink -f "$2")
folder=$4
IFS=, read -ra styles <<<"${STYLES:--Xabbrev,-Xraw,-Xverbose,-v}"
results=(error=EBADF retval=0 retval=3 retval=56)

mkdir -p "$folder"
: >"$folder/different"
exec 3<"$1" 4<"$3" # That user may not be able to reach them by name.

fail() {
    echo "$1 with $style and $result; the end of what was said:" >&2
    tail -n 20 "$folder/errors" >&2
    exit 1
}

# list TRACER STYLE RESULT
list() {
    local as_nobody=()
    ((EUID)) || as_nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    # shellcheck disable=SC2086 # A style may be several options.
    (cd / && TZ=UTC timeout -s KILL "${PATIENCE:-120}" "${as_nobody[@]}" unshare --map-current-user --net --ipc --uts --mount-proc --pid --kill-child \
        "$1" -a0 -o '|cat' $2 -e "inject=!exit_group:$3:when=9+" /dev/fd/4) <"$folder/script" 2>"$folder/errors" |
        grep -a INJECTED
}

seed=$((${SEED:-1} * 100))
for style in "${styles[@]}"; do
    for result in "${results[@]}"; do
        "$generator" "${BITS:-64}" $((seed++)) "${COUNT:-40}" "${CALLS:-}" >"$folder/script"
        list /dev/fd/3 "$style" "$result" >"$folder/ours" || fail "stctrace failed"
        if ! list strace "$style" "$result" >"$folder/theirs"; then
            # It dies of a large set of signals under -X verbose.
            listed=$(wc -l <"$folder/theirs")
            echo "strace ended after $listed calls with $style and $result" >&2
            sed -i "$((listed + 1)),\$d" "$folder/ours"
        fi
        (($(wc -l <"$folder/theirs") == $(wc -l <"$folder/ours"))) || fail "the tracers listed different calls"
        paste -d '\n' "$folder/theirs" "$folder/ours"
    done
done | LC_ALL=C awk -v different="$folder/different" -f "$here/tally.awk" "$here/families" -
