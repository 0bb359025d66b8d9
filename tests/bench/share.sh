#!/bin/bash
# The report's estimate of the tracer's share, beside the share that untraced runs give.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

prepare_reads

# compare NAME COMMAND [OPTION...]
compare() {
    local untraced
    untraced=$(milliseconds bash -c "$2")
    for _ in 1 2 3; do
        "$stctrace" "${@:3}" --policies lru --out report -- bash -c "$2" >/dev/null 2>&1
        awk -F '[:,]' '/^  "(duration_ns|estimated_tracer_share)"/ { printf "%s", $2 } END { print "" }' \
            report/summary.json
    done | sort -n | awk -v name="$1" -v untraced="$untraced" 'NR == 2 {
        printf "  %-24s true %3.0f%%, estimated %3.0f%%\n", name, 100 - 1e8 * untraced / $1, 100 * $2 }'
}

compare_all() {
    compare "100 short processes" "for i in {1..100}; do cat /etc/passwd; done"
    compare "150,000 reads" "./workload reads 150000"
    compare "5,000 stopped reads" "./workload reads 5000" --no-patch
    compare "a compilation" "cc -O2 -c ${source_folder@Q}/docs/example/store.c"
}

echo "idle machine"
compare_all

spinners=()
for _ in $(seq $(($(nproc) * 3 / 2))); do
    timeout 300 sh -c 'while :; do :; done' &
    spinners+=($!)
done
trap 'kill "${spinners[@]}"; rm -rf "$scratch"' EXIT
echo "beside ${#spinners[@]} busy loops"
compare_all
