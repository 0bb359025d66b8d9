# Set OTHER_STRACE to the path of another version of strace to test its logs too.

# assert_bytes FILE READ WRITTEN
assert_bytes() {
    assert "$(cell out/files.csv "path~$1" bytes_read bytes_written)" = "$2,$3"
}

assert_logged_work() {
    assert_bytes /first 5100 5000
    assert_bytes '/b,) = <b>' 0 5000
    assert_bytes /sub/c 0 200
    assert "$(summary unparsed_lines)" = 0
}

# check_flags STRACE FLAG...: without -o, the log is what it writes to standard error.
check_flags() {
    echo "$*"
    rm -f log*
    "$@" "$TRACEES/logged_work" "$PWD" 2>err
    [[ $* == *' -o log'* ]] || mv err log
    trace --replay log*
    assert_logged_work
}

check_common_flags() {
    check_flags "$1" -f -o log
    check_flags "$1" -f
    check_flags "$1" -f -q -y
    check_flags "$1" -f -qqq -r
    check_flags "$1" -f -t -y -o log
    check_flags "$1" -f -tt -v -yy -s0 -o log
    check_flags "$1" -f -ttt -T -s 1000 -o log
    check_flags "$1" -f -r -tt -i -n -o log
    check_flags "$1" -f --timestamps=unix,ns --syscall-times=ns -o log
    check_flags "$1" -f --timestamps=unix,s
    check_flags "$1" -f -x -y -o log
    check_flags "$1" -f -xx -yy -o log
    check_flags "$1" -f -X raw -y -o log
    check_flags "$1" -f -X verbose -yy -o log
    check_flags "$1" -f -Y --decode-pids=pidns -y
    check_flags "$1" -f -z -a1 -C -o log
    check_flags "$1" -f -e read=all -e write=all -o log
    check_flags "$1" -f -e raw=read,write,pread64,writev,dup,close,clone -o log
    check_flags "$1" -f -y -e trace=%desc -o log
    check_flags "$1" -f -e trace=%desc,%file -o log
    check_flags "$1" -ff -o log
    check_flags "$1" -ff -tt -yy -o log
    check_flags "$1" -ff -r -o log
}

test_every_set_of_flags_gives_the_same_bytes() {
    check_common_flags strace
    check_flags strace -f -k -o log
}

test_another_version_of_strace_gives_the_same_bytes() {
    [[ -v OTHER_STRACE ]] || skip "OTHER_STRACE is not set"
    check_common_flags "$OTHER_STRACE"
    if "$OTHER_STRACE" -N --color=always true; then
        check_flags "$OTHER_STRACE" -f -N -yy --color=always
    fi
}

test_successful_calls_only_leaves_no_line_unread() {
    strace -f -z -tt -yy -o log bash -c 'for i in {1..20}; do x=$(echo | cat); done'
    trace --replay log
    assert "$(summary unparsed_lines)" = 0
}

test_an_old_terminal_through_a_pipe() {
    gzip <"$SOURCE/tests/data/logs/terminal.log" | trace --replay -
    assert_bytes /home/user/input 808 0
    assert_bytes /home/user/out/sum 0 3
    assert "$(summary unparsed_lines)" = 0
}

test_a_refused_file_leaves_no_output() {
    refuses 1 'Makefile is no strace log' stctrace --record r --out out --replay "$SOURCE/Makefile"
    assert ! -e r
    assert ! -e out/files.csv
}

test_a_recording_gives_the_live_report() {
    stctrace --tables --out live --record r -- "$TRACEES/logged_work" "$PWD"
    stctrace --tables --out out --replay r
    assert_logged_work
    diff -r live out
}

test_a_killed_tracer_leaves_a_recording() {
    # The shell kills its tracer once the frame with its write is in the file.
    cat >script <<'END'
printf abc >written
until stctrace --out seen --replay r; grep -q /written seen/files.csv; do
    sleep 0.2
done
kill -9 $PPID
END
    ASAN_OPTIONS=detect_leaks=0 exits 137 stctrace --record r -- bash script
    trace --replay r 2>err
    assert_has err 'r is cut short'
    assert_bytes /written 0 3
}

test_the_ranks_of_an_mpi_job_are_one_report() {
    need mpirun
    unshare -rn ip link set lo up || skip "this needs a network namespace"
    head -c 10000 /dev/zero >shared
    TMPDIR=$PWD unshare -rn sh -ec 'ip link set lo up
        mpirun --allow-run-as-root --oversubscribe -n 4 \
            "$STCTRACE" --record run.%h.%p.stc -- dd if=shared of=/dev/null'
    recordings=(run.*.stc)
    assert ${#recordings[@]} = 4
    trace --replay "${recordings[@]}"
    assert_bytes /shared 40000 0
    assert "$(columns out/processes.csv pid | wc -l)" = 4
}
