make_input() {
    mkdir sub
    head -c 10000 /dev/zero >a.db
}

# trace_copies OPTION...
trace_copies() {
    stctrace "$@" -- sh -c 'cat a.db >sub/b.db; cat a.db >c.txt'
}

# assert_counted [NAME...]
assert_counted() {
    assert_lines <(columns out/files.csv path | sed 's|.*/||' | sort) "$@"
}

test_files_can_be_included_and_excluded() {
    make_input
    trace_copies --out out --include '*.db'
    assert_counted a.db b.db
    assert "$(summary bytes_read)" = 20000
    assert "$(summary bytes_written)" = 10000
    assert "$(summary block_references)" = 9

    trace_copies --out out --include '*.db' --include c.txt --exclude sub
    assert_counted a.db c.txt

    trace_copies --out out --include "$PWD/sub/" --blocksize 512
    assert_counted b.db
    assert "$(summary distinct_blocks)" = 20

    trace_copies --out out --include nothing
    assert_counted
    assert_has out/summary.json 'leave no file'
}

test_processes_have_their_command_and_parent() {
    make_input
    stctrace --out out --include a.db -- sh -c 'cksum a.db; exit 0'
    assert "$(cell out/processes.csv 'command=cksum a.db' bytes_read)" = 10000
    assert "$(cell out/processes.csv 'command=cksum a.db' ppid)" = \
        "$(cell out/processes.csv 'command~exit 0' pid)"
}

test_a_second_run_leaves_nothing_of_the_first() {
    make_input
    trace_copies --out fresh
    trace_copies --out out --tables
    echo mine >out/notes.csv
    trace_copies --out out
    # Whether so short a run is sampled is a matter of chance.
    assert_lines <(comm -3 <(ls -A fresh) <(ls -A out) | grep -v samples) $'\tnotes.csv'
}

test_another_programs_files_are_left_alone() {
    mkdir out
    echo mine | tee out/0parse.csv >out/files.csv
    stctrace --out out -- true
    assert_lines out/0parse.csv mine
}

test_a_folder_that_cannot_be_made_stops_the_launch() {
    touch file
    refuses 1 'file/out: Not a directory' stctrace --out file/out -- touch ran
    assert ! -e ran
    exits 127 stctrace --out new/out -- ./missing
    assert ! -e new
}

test_the_program_may_remove_the_folder() {
    stctrace --tables --out out -- rm -r out
    assert -s out/2fileref.csv
    assert -s out/files.csv
}

test_no_room_is_one_line_and_keeps_the_old_report() {
    echo 'read(3</a>, ""..., 5) = 5' >log
    stctrace --out out --replay log
    cp -r out before
    exits 1 prlimit --fsize=1024 stctrace --out out --replay log 2>&1 | tail -n 1 >err
    assert_has err 'stctrace: cannot write'
    diff -r before out
}

test_no_file_io_is_said() {
    printf '%s\n' 'write(1<pipe:[5]>, ""..., 5) = 5' 'io_uring_setup(8, 0x1000) = 3' >log
    stctrace --out out --replay log 2>err
    assert_has err 'No file I/O' 'Warning: The program set up io_uring'
}

test_names_stay_text() {
    cat >log <<'END'
execve("=cmd", ["=cmd"], NULL) = 0
read(3</a,\"\33[2J\377\n>, ""..., 5) = 5
END
    stctrace --tables --title $'\e]0;' --out out --replay log 2>err
    assert_lacks err $'\e'
    assert_has err '/a,"\x1b[2J\xff\n'
    assert_has out/files.csv $',"/a,""\\x1b[2J\\xff\n",'
    assert_has out/1inode.csv $'"/a,""\e[2J\377\n"\t1\n'
    assert_has out/processes.csv ",'=cmd,"
    assert "$(summary bytes_read)" = 5
}

test_a_terminal_gets_colour_and_lines_that_fit() {
    command="stty cols 72; stctrace --out out -- dd if=/dev/zero bs=1 count=2000 status=none"
    command+=" of=$(printf 'long%.0s' {1..30})"
    env -u NO_COLOR TERM=xterm script -qec "$command" /dev/null >screen
    assert_has screen $'\e[1m'
    NO_COLOR=1 TERM=xterm script -qec "$command" /dev/null | tr -d '\r' >screen
    assert_lacks screen $'\e[1m'
    assert "$(lines screen)" -le 24
    assert_lines <(awk 'length > 72' screen)
}

test_fio_replays_the_export() {
    head -c 1M /dev/zero >a.db
    stctrace --export-fio io.log --include "$PWD/*" -- sh -c '
        dd if=a.db of=b.tmp bs=64k conv=fsync
        mv b.tmp b.db
        dd if=a.db of="c d" bs=4k count=2
        for i in $(seq 300); do echo $i >f$i; done'
    rm b.db f*
    prlimit --nofile=300 fio --name=replay --read_iolog=io.log --output-format=json >fio.json
    assert_lines <(grep -m2 '"io_bytes"' fio.json | tr -dc '0-9\n') 1056768 1057860
    assert "$(stat -c %s b.db)" = 1048576
    assert_has io.log 'b.db sync'
}
