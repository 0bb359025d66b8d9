#!/bin/bash
# What tracing costs: each job untraced, under strace, and under stctrace with and without its fast
# path. The four take turns, so that a change in the machine's speed falls on all of them.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"
need strace sqlite3
runs=${RUNS:-3}

prepare_reads
cat >orders.sql <<'END'
pragma cache_size = 40;
pragma synchronous = off;
create table orders(customer integer, note text);
create index by_customer on orders(customer);
insert into orders select value * 48271 % 999983, hex(zeroblob(48)) from generate_series(1, 60000);
select count(note) from orders where customer < 200000;
END

# The job notes its own start and end, which leaves out the tracer's.
run_job() {
    local tracer=() whole
    case $1 in
    strace) tracer=(strace --seccomp-bpf "${workflow_flags[@]}" -o made/log) ;;
    stctrace) tracer=("$stctrace" --out made/report --) ;;
    no-patch) tracer=("$stctrace" --no-patch --out made/report --) ;;
    esac
    rm -rf made && mkdir made
    whole=$(seconds "${tracer[@]}" bash -ec "began=\$EPOCHREALTIME; $2
                                             echo \$began \$EPOCHREALTIME >made/times")
    echo "$whole" >>"$1.whole"
    awk '{ print $2 - $1 }' made/times >>"$1.program"
}

compare() {
    local name=$1 job=$2 ways=(untraced strace stctrace no-patch) way
    run_job untraced "$job"
    rm -f ./*.whole ./*.program
    for ((run = 0; run < runs; run++)); do
        for way in "${ways[@]}"; do
            run_job "$way" "$job"
        done
    done
    for way in "${ways[@]}"; do
        echo "$(median <"$way.program") $(median <"$way.whole")"
    done | awk -v name="$name" '{ program[NR] = $1; whole[NR] = $2 } END {
        printf "%-14s %7.2f s %8.1fx %8.2fx %9.2fx %10.1fx %9.1fx\n", name, program[1],
            program[2] / program[1], program[3] / program[1], program[4] / program[1],
            whole[2] / whole[3], whole[2] / whole[4]
    }'
}

echo "Medians of $runs runs. Slowdown is of the program's own time. Lead is strace's whole run,"
echo "which only writes a log, over stctrace's, which includes the analysis and the report."
printf '%-24s %30s %22s\n' '' '--------- slowdown ---------' '------- lead -------'
printf '%-14s %9s %9s %9s %10s %11s %10s\n' job untraced strace stctrace --no-patch stctrace \
    --no-patch
compare pread './workload reads 150000'
compare 'pread, 4 thr.' './workload reads 150000 4'
compare sqlite3 'sqlite3 made/orders.db <orders.sql'
compare tar 'tar cf made/headers.tar -C /usr include'
compare compile "cd made; cc -O2 -D_GNU_SOURCE -I'$source_folder'/include -I'$source_folder' \
    -c '$source_folder'/analysis/cache/*.c; cd .."
