# Logs as they reach people: through a terminal, a launcher, a logger or a web page.

# Of the log on standard input.
analyse() {
    cat >log
    trace --replay log 2>err
}

assert_reads() {
    assert "$(file_figure /d/a bytes_read) $(file_figure /d/b bytes_read)" = "$1 $2"
    assert "$(summary unparsed_lines)" = 0
}

calls=('openat(AT_FDCWD, "/d/FILE", O_RDONLY) = 3' 'read(3, "x"..., 4096) = SIZE' 'close(3) = 0')

# two_streams HEADER HEADER: they take turns. In a header, @ stands for the number of the line.
two_streams() {
    local call line number=10
    for call in "${calls[@]}"; do
        line=${call/FILE/a}
        echo "${1//@/$((number++))}${line/SIZE/100}"
        line=${call/FILE/b}
        echo "${2//@/$((number++))}${line/SIZE/7}"
    done
}

test_output_inside_real_calls_changes_no_call() {
    cat >prints.py <<'END'
import os
for text in [b"}", b";\n", b"42", b"4096\n", b"7" * 50, b'f(x) = 5\n', b'"', b"a, b", b"(((\n[",
             b"close(3) = 0\n" * 4, b"x" * 5000 + b"\n", b"1", b'write(1, "a", 1) = 1\n']:
    os.write(2, text)
os.writev(2, [b"12", b"3, 4\n"])
END
    python=$(python3 -c "import sys; print(sys.executable)") # Not a wrapper of it.
    for flags in -s32 -s0 '-s4 -f -tt'; do
        # shellcheck disable=SC2086 # They are several words.
        strace $flags -e trace=write,writev -o clean "$python" prints.py 2>/dev/null
        # shellcheck disable=SC2086
        strace $flags -e trace=write,writev "$python" prints.py 2>mixed
        for name in clean mixed; do
            stctrace -a1 -o "$name.again" --replay "$name"
        done
        assert "$(matching clean.again '^write')" = 14
        assert_same clean.again mixed.again
    done
}

test_output_in_a_copy_of_a_terminal_joins_no_argument() {
    printf '%s\r\n' 'write(1, "42\n", 342' ') = 3' 'write(1, "7\tapples"..., 407       apples' ') = 40' \
        'sendfile(1, 3, NULL, 409612' 'close(fd);' ') = 14' 'read(0, one, two' \
        '"one, two\n", 1024) = 9' 'write(2, "}\t", 2}       ) = 2' 'close(3) = 0' >log
    stctrace -a1 -o again --replay log
    assert_lines again 'write(1, "42\n", 3) = 3' 'write(1, "7\tapples"..., 40) = 40' \
        'sendfile(1, 3, NULL, 4096) = 14' 'read(0, "one, two\n", 1024) = 9' \
        'write(2, "}\t", 2) = 2' 'close(3) = 0'
}

test_streams_that_a_header_names_stay_apart() {
    while IFS=^ read -r first second _; do
        echo "$first"
        two_streams "$first" "$second" | analyse
        assert_reads 100 7
        assert "$(summary processes)" = 2
    done <<'END'
[1,0]<stderr>:^[1,1]<stderr>:^
 9: ^10: ^
[0] ^[1] ^
web-1    | 7     ^my_db-1  | 7     ^
Mar 04 10:11:@ box strace[500]: ^Mar 04 10:11:@ box strace[612]: ^
2025-03-04T10:11:@.5+01:00 node1 ^2025-03-04T10:11:@.5+01:00 node2 ^
#8 10.@0 ^#9 0.@0 ^
[pod/a/app] 10:11:@.000001 ^[pod/b/app] 10:11:@.000002 ^
10.0.0.1: ^10.0.0.2: ^
one.log:@:^two.log:@:^
END
}

test_a_time_or_a_count_in_a_header_names_no_stream() {
    for header in '@:' '#8 10.@0 ' 'Mar  4 10:11:@ ' '2025-03-04 10:11:@ ' '[  12.0000@] ' \
        '2025-03-04T10:11:@.1Z stderr F ' 'id=f@e ' '[10:11:@] '; do
        echo "$header"
        two_streams "$header" "$header" | sed -n '1~2p' | analyse
        assert "$(file_figure /d/a bytes_read)" = 100
        assert "$(columns out/processes.csv pid)" = 1
        assert_has err 'log has no times'
    done
}

test_pids_and_times_after_a_header_are_kept() {
    analyse <<'END'
web | 412   10:00:00.000000 open("/d/a", O_RDONLY) = 3
web | 412   10:00:00.500000 read(3, "", 10) = 0
END
    assert "$(columns out/processes.csv pid)" = 412
    assert "$(summary duration_ns)" = 500000000
}

test_the_files_of_ff_in_one_are_one_trace() {
    strace -ff -tt -o part "$TRACEES/logged_work" "$PWD"
    stctrace --out apart --replay part.*
    grep '' part.* >by_grep
    grep -n '' part.* >numbered
    tail -n +1 part.* >by_tail
    for log in by_grep numbered by_tail; do
        trace --replay $log
        assert_same apart/files.csv out/files.csv
        assert_same apart/processes.csv out/processes.csv
    done
}

test_long_streams_go_through_a_scratch_file() {
    awk 'BEGIN { for (i = 0; i < 60000; i++)
        printf "%d: read(3</d/%s>, \"\"..., 9) = %d\n", i % 2, i % 2 ? "b" : "a", 1 + i % 2 }' | analyse
    assert_reads 30000 60000
    TMPDIR=$PWD/absent refuses 1 'scratch file' stctrace --replay log
}

test_tasks_that_hold_one_number_at_once_are_no_threads() {
    two_streams '500   ' '501   ' | analyse
    assert_reads 100 7
    assert "$(summary processes)" = 2

    analyse <<'END'
500   read(3</d/a>, ""..., 50) = 50
501   read(3</d/b>, ""..., 7) = 7
500   read(3</d/a>, ""..., 50) = 50
501   read(3</d/b>, ""..., 7) = 7
500   close(3</d/a>) = 0
END
    assert "$(summary processes)" = 2
}

test_tasks_that_take_turns_with_a_number_may_be_threads() {
    analyse <<'END'
500   open("/d/a", O_RDONLY) = 3
501   read(3, ""..., 100) = 100
501   close(3 <unfinished ...>
500   open("/d/b", O_RDONLY) = 3
501   <... close resumed>) = 0
501   read(3, ""..., 7) = 7
END
    assert_reads 100 7
    assert "$(summary processes)" = 1
}

test_attaches_one_after_another_share_nothing() {
    for between in 'strace: Process 500 detached' '^C'; do
        for pid in 600 500; do
            analyse <<END
strace: Process 500 attached
open("/d/a", O_RDONLY) = 3
read(3, ""..., 100) = 100
$between
strace: Process $pid attached
read(3, ""..., 7) = 7
END
            assert "$(file_figure /d/a bytes_read)" = 100
            assert "$(summary processes)" = 2
        done
    done
}

test_an_old_y_gives_a_linked_file_one_row() {
    analyse <<'END'
open("/d/link", O_RDONLY) = 3
read(3</d/a>, ""..., 60) = 60
close(3</d/a>) = 0
open("/d/other", O_RDONLY) = 3
read(3</d/a>, ""..., 40) = 40
close(3</d/a>) = 0
open("/d/link", O_RDONLY) = 3
read(3</d/b>, ""..., 7) = 7
END
    assert_lines <(columns out/files.csv path opens bytes_read) /d/a,2,100 /d/b,1,7
    assert "$(summary assumed_offsets)" = 0
}

test_a_call_is_known_by_its_whole_name() {
    analyse <<'END'
open("/d/a", O_RDONLY) = 3
svr4_exit(0) = 4003
newclose(3) = 0
read(3, ""..., 100) = 100
END
    assert "$(file_figure /d/a bytes_read)" = 100
    assert "$(summary processes)" = 1
    assert_has err 'may be known ones after other text: 1, the first at line 3'
}

test_changed_text_is_refused_or_counted_with_its_cause() {
    while IFS=^ read -r cause line; do
        echo "$line" >log
        refuses 1 "$cause" stctrace --replay log
        { yes 'close(9) = 0' || true; } | head -n 300 | cat - <(echo "$line") | analyse
        assert "$(summary unparsed_lines)" = 1
        assert_has err "$cause"
    done <<'END'
line ends were lost^open("/d/a", O_RDONLY) = 6</d/a> close(6</d/a>) = 0
line ends were lost^open("/d/a", O_RDONLY) = -1 ENOENT (No such file) close(6) = 0
jq -j .log^{"log":"close(3) = 0\n","stream":"stderr"}
changed its quotes^open(“/d/a”, O_RDONLY) = 3
changed its quotes^open("/d/a", O_RDONLY) = –1 ENOENT (No such file)
changed its quotes^close(3) = 0
has HTML^open(&quot;/d/a&quot;, O_RDONLY) = 3
put in quotes^level=info msg="close(3) = 0"
END
}

test_another_tracers_text_is_refused_by_name() {
    echo '     0.051 ( 0.002 ms): app/500 read(fd: 3, buf: 0x7ffd0, count: 4096) = 100' >log
    refuses 1 'perf trace' stctrace --replay log
}

test_requests_and_dumps_of_a_listing_are_passed_over() {
    analyse <<'END'
7     open("/d/a", O_RDONLY) = 3
7     *** submitted {opcode=IORING_OP_READ, fd=3, user_data=0x1} ***
7     read(3, "close(3) = 0\n", 13) = 13
 | 00000  63 6c 6f 73 65 28 33 29  20 3d 20 30 0a           close(3) = 0.    |
7     read(3, "a", 1) = 1
END
    assert "$(file_figure /d/a bytes_read)" = 14
    assert_lacks err 'passed over' 'cannot read'
}

test_a_log_made_with_a_list_says_what_it_may_lack() {
    seq 1000 >numbers
    for list in openat,read,write,close %file %desc; do
        strace -e trace=$list -o log cp numbers copy
        trace --replay log 2>err
        assert_has err 'made with a list of calls'
    done
    strace -z -o log cp numbers copy
    trace --replay log 2>err
    assert_lacks err 'made with a list'
}

test_an_empty_block_list_is_said_to_be_empty() {
    : >blocks
    refuses 1 'blocks is empty' stctrace --format blocks --replay blocks
}
