# What only --ebpf sees: the scheduler, the disk, page faults and the kernel's tracepoints.

setup() {
    need_ebpf
}

# Leaves a file `cold` of 1 MiB that is on a disk, and not in the page cache.
need_cold_file() {
    head -c 1M /dev/urandom >cold
    sync cold
    dd if=cold iflag=nocache count=0 status=none
    [[ -e /sys/dev/block/$(stat -c %Hd:%Ld .) && $(fincore -no PAGES cold) -eq 0 ]] ||
        skip "this needs a folder on a disk"
}

# events CATEGORY FILTER: of t.json.
events() {
    jq -r "[.traceEvents[] | select(.cat == \"$1\")] | $2" t.json
}

test_disk_requests_have_their_file_and_the_reports_figures_are_exact() {
    need_cold_file
    cp cold warm
    dd if=cold iflag=nocache count=0 status=none
    trace --ebpf --timeline t.json --record run.stc -- sha1sum warm cold >/dev/null 2>err
    assert "$(events block "map(select(.args.file == \"$PWD/cold\").args.bytes) | add")" = 1048576
    assert "$(events block "map(select(.args.file == \"$PWD/cold\").args.offset) | min")" = 0
    assert "$(events block 'map(select(.ph == "b" and (.args.latency_us <= 0 or .args.device == null))) | length')" = 0
    assert "$(file_figure /cold storage_bytes_read)" -ge 1048576
    assert "$(file_figure /warm storage_bytes_read)" = 0
    assert "$(jq '[.disks[] | select(.operation == "read").bytes] | add' out/summary.json)" -ge 1048576
    assert_has err "Disk "
    stctrace --timeline replayed.json --replay run.stc
    assert_same <(grep '"block"\|"sched"\|"fault"' t.json) <(grep '"block"\|"sched"\|"fault"' replayed.json)
}

test_direct_io_has_its_file() {
    need_cold_file
    stctrace --ebpf --timeline t.json -- dd if=cold of=/dev/null iflag=direct bs=64k status=none
    assert "$(events block "map(select(.args.file == \"$PWD/cold\").args.bytes) | add")" = 1048576
}

test_a_threads_time_is_covered_by_its_states() {
    stctrace --ebpf --timeline t.json -- sleep 0.2
    assert "$(events sched 'map(select(.name == "sleeping").dur) | max | floor')" -ge 190000
    assert "$(events sched 'map(select(.name == "running" and .args.cpu >= 0)) | length')" -ge 2
    # shellcheck disable=SC2016 # They are jq's variables.
    assert "$(events sched '. as $all | [range(1; length) | $all[.].ts - $all[. - 1].ts - $all[. - 1].dur | fabs] | max < 0.01')" = true
}

test_a_fault_has_its_file_and_offset() {
    need python3 babeltrace2
    head -c 64M /dev/zero >mapped
    stctrace --ebpf --timeline t.json --ctf ctf -- python3 -c 'import mmap
file = open("mapped", "r+b")
memory = mmap.mmap(file.fileno(), 0)
memory[50000000] = memory[7] + 1'
    assert_lines <(events fault ".[].args | select(.file == \"$PWD/mapped\") | \"\(.cause) \(.offset)\"" | uniq) \
        "read 7" "write 50000000"
    babeltrace2 ctf >text
    assert_has text "cause = \"write\", file = \"$PWD/mapped\", offset = 50000000" 'state = "running"'
}

test_a_tracepoint_has_its_arguments_and_its_stack() {
    # shellcheck disable=SC2016 # The inner shell's id.
    stctrace --ebpf --probe 'kernel:task_rename PID STACK' -- \
        sh -c 'echo $$ >pid; printf renamed >/proc/self/comm' 2>err
    assert_has err " pid=$(<pid) task=task:$(<pid) comm=\"renamed\"" " > [kernel](vfs_write+0x"
    assert "$(matching err '^kernel:task_rename')" = 1
    assert_lacks err bpf_
}

test_only_the_tree_hits_a_probe() {
    mkfifo go
    stctrace --ebpf --probe 'kernel:sched_process_exec PID' -- sh -c 'read -r _ <go; /bin/true; :' 2>err &
    exec 8>go
    /bin/true
    echo >&8
    wait $!
    assert "$(matching err '^kernel:sched_process_exec')" = 2
}

test_the_console_sets_and_removes_a_tracepoint() {
    mkfifo commands go
    stctrace --ebpf --console --record run.stc -- sh -c 'exec 3<go; while read -r name <&3; do
        printf "$name" >/proc/self/comm; : >"$name"; done' <commands >said 2>err &
    exec 7>commands 8>go
    rename_after() {
        echo "$1" >&7
        await grep -q "$2" said err
        echo "$3" >&8
        await test -e "$3"
    }
    rename_after 'trace kernel:task_renam' 'nearest: task_rename' first
    rename_after 'trace kernel:task_rename' 'probe 2: kernel:task_rename' second
    rename_after 'trace kernel:task_rename PID' 'task_rename PID (1 hit' third
    rename_after 'untrace all' 'removed probe 2' fourth
    exec 7>&- 8>&-
    wait $!
    assert "$(grep -o 'comm=.*' said | xargs)" = "comm=second comm=third"
    assert "$(matching said ' pid=')" = 1
}

test_a_wrong_probe_keeps_the_command_from_running() {
    refuses 1 "no such tracepoint; nearest: sched_switch" stctrace --ebpf --probe kernel:sched_swich touch ran
    refuses 1 "only kernel:TRACEPOINT" stctrace --ebpf --probe malloc touch ran
    refuses 1 "needs --ebpf" stctrace --probe kernel:sched_switch touch ran
    refuses 1 "has no registers" stctrace --ebpf --probe 'kernel:sched_switch REG rax' touch ran
    refuses 1 "has no %return" stctrace --ebpf --probe kernel:sched_switch%return touch ran
    assert ! -e ran
}
