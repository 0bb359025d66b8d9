#!/bin/bash
# What tracing costs: each job untraced, under strace and under stctrace. They take turns, so that a
# change in the machine's speed falls on all three.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"
need strace sqlite3 git python3 fio
runs=${RUNS:-5}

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
    stctrace) tracer=("$stctrace" "${options[@]}" --out made/report --) ;;
    esac
    rm -rf made && mkdir made
    whole=$(seconds "${tracer[@]}" bash -ec "cd made; began=\$EPOCHREALTIME; $2
                                             echo \$began \$EPOCHREALTIME >times")
    echo "$whole" >>"$1.whole"
    awk '{ print $2 - $1 }' made/times >>"$1.program"
}

# compare NAME JOB [OPTION...]. strace is slow and steady, so it runs once, and not beside an option.
compare() {
    local name=$1 job=$2 options=("${@:3}") way
    run_job untraced "$job"
    rm -f ./*.whole ./*.program
    for ((run = 0; run < runs; run++)); do
        run_job untraced "$job"
        run_job stctrace "$job"
    done
    ((${#options[@]})) || run_job strace "$job"
    for way in untraced stctrace strace; do
        [[ ! -e $way.whole ]] || echo "$(median <"$way.program") $(median <"$way.whole")"
    done | awk -v name="$name" '{ program[NR] = $1; whole[NR] = $2 } END {
        printf "%-26s %6.2f s %8.2fx", name, program[1], program[2] / program[1]
        if (NR == 3)
            printf " %8.1fx %6.1fx", program[3] / program[1], whole[3] / whole[2]
        print ""
        print program[2] / program[1], program[3] / program[1] >>"ratios"
    }'
}

section() {
    printf '\n%-26s %8s %9s %9s %7s\n' "$1" untraced stctrace strace lead
    : >ratios
}

summarise() {
    awk '{ for (i = 1; i <= 2; i++) { logs[i] += log($i); worst[i] = $i > worst[i] ? $i : worst[i] } } END {
        printf "%-35s %8.2fx %8.1fx\n", "geometric mean", exp(logs[1] / NR), exp(logs[2] / NR)
        printf "%-35s %8.2fx %8.1fx\n", "worst", worst[1], worst[2]
    }' ratios
}

# shellcheck disable=SC2016 # It is for the job's shell.
browse='mkdir profile; echo "<h1>Hello</h1>" >page.html; HOME=$PWD unshare -rn firefox-esr --headless \
    --no-remote --profile profile --screenshot "$PWD/page.png" "file://$PWD/page.html"'
has_firefox() {
    command -v firefox-esr >/dev/null && unshare -rn true 2>/dev/null
}

echo "Medians of $runs runs. A slowdown is of the program's own time. Lead is strace's whole run,"
echo "which only writes a log, over stctrace's, which includes the analysis and the report."
section 'Everyday work'
# shellcheck disable=SC2016 # It is for the job's shell.
script='for file in /usr/include/*.h; do sed -n 1p "$file" | wc -c; done'
compare 'a shell script' "$script"
compare 'a build' "cc -O1 -D_GNU_SOURCE -I'$source_folder'/include -I'$source_folder' \
    -c '$source_folder'/analysis/cache/*.c"
compare "Python's imports" 'for _ in 1 2 3; do /usr/bin/python3 -c "import argparse, email.parser, json, logging"; done'
compare 'git add and commit' 'git init -q; cp -r /usr/include/linux .; git add .;
    git -c user.name=a -c user.email=a commit -qm a'
compare 'cp -r and rm -r' 'cp -r /usr/include headers; rm -r headers'
compare 'grep -r' 'grep -rl socket /usr/include'
compare 'du' 'du -s /usr/share /usr/lib || true'
! has_firefox || compare 'Firefox' "$browse"
summarise

section 'Loops'
compare 'pread' '(cd ..; ./workload reads 150000)'
compare 'pread in 4 threads' '(cd ..; ./workload reads 150000 4)'
compare 'sqlite3' 'sqlite3 orders.db <../orders.sql'
compare 'tar' 'tar cf headers.tar -C /usr include'
summarise

section 'Other jobs'
compare '1.5M preads in 4 threads' '(cd ..; ./workload reads 1500000 4)' --title=long
compare 'io_uring in batches of 32' 'fio --name=job --filename=../data --ioengine=io_uring --rw=randread \
    --invalidate=0 --io_size=2G --iodepth=32 --iodepth_batch=32 --iodepth_batch_complete_min=32' --title=fio
! has_firefox || compare 'Firefox, --touches' "$browse" --touches
compare 'sqlite3, --stacks' 'sqlite3 orders.db <../orders.sql' --stacks
compare 'tar, --stacks' 'tar cf headers.tar -C /usr include' --stacks

if "$stctrace" --ebpf --record /dev/null true 2>/dev/null; then
    section 'With --ebpf'
    compare 'pread' '(cd ..; ./workload reads 150000)' --ebpf
    compare 'sqlite3' 'sqlite3 orders.db <../orders.sql' --ebpf
    compare 'tar' 'tar cf headers.tar -C /usr include' --ebpf
    compare 'du' 'du -s /usr/share /usr/lib || true' --ebpf
    compare 'a shell script' "$script" --ebpf
    bystander() {
        milliseconds dd if=/dev/zero of=/dev/null bs=1 count=500000
    }
    alone=$(bystander)
    "$stctrace" --ebpf --record /dev/null -- sh -c 'echo >watching; read -r _' < <(
        until [[ -e watching ]]; do sleep 0.1; done
        bystander >meanwhile
    ) || true
    echo "A call of an untraced dd takes $alone ns, and $(<meanwhile) ns during a trace."
fi
