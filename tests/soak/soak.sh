#!/bin/bash
# soak.sh STCTRACE WORKLOAD [JOB...]
#
# Runs each job at a tenth of its size and then in full, with the tracer's memory capped. It
# fails if the report's counts are wrong, or if processor time or memory grows faster than the job.
set -euo pipefail

stctrace=$(realpath "$1") workload=$(realpath "$2")
shift 2
(($#)) || set -- calls files processes threads
scale=${SCALE:-1}

declare -A full_size=([calls]=100000000 [files]=1000000 [processes]=20000 [threads]=1000)
# A trace ends when it has taken half of its cap.
declare -A cap_mib=([calls]=1024 [files]=3072 [processes]=1024 [threads]=1024)
reads_per_thread=5000
# Ten times the job may take this many times the processor time: larger tables miss the cache more.
most_time_growth=20

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
truncate -s 256M data

fail() {
    echo "soak: $*" >&2
    exit 1
}

expect() {
    [[ $2 == "$3" ]] || fail "$job: the report has $2 $1, not $3"
}

# total TABLE PATTERN COLUMN: the column's sum over the rows that match.
total() {
    awk -F, -v pattern="$2" -v name="$3" '
        NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) column = i; next }
        $0 ~ pattern { sum += $column }
        END { printf "%.0f\n", sum }' "report/$1.csv"
}

expect_reads() {
    expect reads "$(total files /data, reads)" "$1"
    expect "bytes read" "$(total files /data, bytes_read)" $(($1 * $2))
}

# The program gets its allowance back: under a limit, it would not have the fast path.
trace() {
    rm -rf report tree
    /usr/bin/time -o usage -f '%e %U %S %M' prlimit --data=$((cap_mib[$job] << 20)): -- \
        "$stctrace" --out report -- prlimit --data=unlimited: -- "$workload" "$@" 2>errors ||
        fail "$job: $(tail -n 3 errors)"
}

run_calls() {
    trace reads "$1" 1 64
    expect_reads "$1" 64
    expect "block references" "$(total cache '^lru,' references)" \
        $(($(grep -c ^lru, report/cache.csv) * $(summary block_references)))
    (($(summary block_references) >= $1)) || fail "calls: block references are missing"
}

run_files() {
    trace files "$1"
    expect files "$(grep -c '[0-9]\.data,' report/files.csv)" "$1"
    expect "bytes read" "$(total files '[0-9][.]data,' bytes_read)" "$1"
}

run_processes() {
    trace processes "$1"
    expect processes "$(summary processes)" $(($1 + 1))
    expect_reads "$1" 4096
}

run_threads() {
    trace reads $(($1 * reads_per_thread)) "$1" 64
    expect threads "$(total processes . threads)" "$1"
    expect_reads $(($1 * reads_per_thread)) 64
}

summary() {
    sed -n "s/^  \"$1\": \([0-9]*\),$/\1/p" report/summary.json
}

# Prints the row of the run just made, with its growth if there was one before it.
report_usage() {
    cat usage >>usages
    awk -v job="$job" -v size="$1" -v cap="${cap_mib[$job]}" -v most="$most_time_growth" '
        { earlier_time = time; earlier_memory = memory; wall = $1; time = $2 + $3 + 0.01; memory = $4 }
        END {
            printf "%-10s %10d %8.1f %8.1f %9.0f %8d", job, size, wall, time, memory / 1024, cap
            if (NR == 2)
                printf "   time %.1fx, memory %.1fx", time / earlier_time, memory / earlier_memory
            print ""
            exit NR == 2 && (time > most * earlier_time || memory > 10 * earlier_memory)
        }' usages
}

[[ -x /usr/bin/time ]] || fail "this needs /usr/bin/time; on Debian, install time"
[[ $scale =~ ^[1-9][0-9]*$ && $scale -le 100 ]] || fail "SCALE is a whole number from 1 to 100"
for job; do
    [[ ${full_size[$job]-} ]] || fail "there is no job '$job'; there are: ${!full_size[*]}"
done

printf '%-10s %10s %8s %8s %9s %8s   %s\n' job size 'wall s' 'CPU s' 'peak MiB' 'cap MiB' growth
outgrown=()
for job; do
    : >usages
    for size in $((full_size[$job] / scale / 10)) $((full_size[$job] / scale)); do
        "run_$job" "$size"
        report_usage "$size" || outgrown+=("$job")
    done
done
((${#outgrown[@]} == 0)) || fail "time or memory grew faster than the job: ${outgrown[*]}"
