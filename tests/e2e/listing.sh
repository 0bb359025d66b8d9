# The listing as its users meet it.

test_serves_the_textbook_uses() {
    stctrace -o all /bin/true
    assert "$(head -c 37 all)" = 'execve("/bin/true", ["/bin/true"], 0x'
    assert_has all $'\nexit_group(0)                           = ?\n+++ exited with 0 +++\n'

    exits 1 stctrace -e trace=openat,read,write,close -o some cat nothing
    assert_has some $'openat(AT_FDCWD, "nothing", O_RDONLY)   = -1 ENOENT (No such file or directory)\n'
    assert_lines <(cut -d'(' -f1 some | sort -u) '+++ exited with 1 +++' close openat read write
}

test_counts_as_strace_does() {
    for tracer in strace stctrace; do
        "$tracer" -c -S name -o table dd if=/dev/zero of=/dev/null count=500 status=none
        cut -c31- table >"$tracer.counts" # What comes before is times.
    done
    assert_same strace.counts stctrace.counts
    assert_has table $'% time     seconds  usecs/call     calls    errors syscall\n'

    # However busy the machine, a sleep takes no less than it asks for, and next to no system time.
    long='/nanosleep/ { print ($2 >= 0.3) }'
    assert_lines <(stctrace -cw sleep 0.3 2>&1 | awk "$long") 1
    assert_lines <(stctrace -c sleep 0.3 2>&1 | awk "$long") 0
}

test_follows_children_only_when_asked() {
    three=(-e trace=execve sh -c '/bin/true; /bin/true; :')
    stctrace -o one "${three[@]}"
    assert "$(matching one ^execve)" = 1
    stctrace -f -o all "${three[@]}"
    assert "$(matching all '^[0-9]+ +execve')" = 3
    stctrace -ff -o each "${three[@]}"
    assert "$(grep -l ^execve each.* | wc -l)" = 3
    stctrace -f "${three[@]}" 2>err
    assert_has err $' attached\n[pid '
    stctrace -fq "${three[@]}" 2>err
    assert_lacks err attached
    stctrace -fqq "${three[@]}" 2>err
    assert_lacks err +++
}

test_selects_by_path_status_and_signal() {
    echo abc >a
    echo def >b
    stctrace -P a --quiet=all -a1 -e read,openat -s2 head -qc3 a b 2>err
    assert_lines err 'openat(AT_FDCWD, "a", O_RDONLY) = 3' 'read(3, "ab"..., 3) = 3'

    exits 1 stctrace -z -o log -qq -a1 -e mkdir mkdir d a
    assert_lines log 'mkdir("d", 0777) = 0'
    rmdir d
    exits 1 stctrace -Z -o log -qq -a1 -e mkdir mkdir d a
    assert_lines log 'mkdir("a", 0777) = -1 EEXIST (File exists)'

    exits 143 stctrace -e none -e 'signal=!usr1' \
        sh -c 'trap : USR1 USR2; kill -USR1 $$; kill -USR2 $$; kill $$' 2>err
    assert_has err '--- SIGUSR2 {si_signo=SIGUSR2, si_code=SI_USER, ' $'+++ killed by SIGTERM +++\n'
    assert_lacks err SIGUSR1
}

test_writes_where_it_is_told() {
    echo old >log
    stctrace -A -e none -o log true
    assert_lines log old '+++ exited with 0 +++'
    stctrace -e none -o log true
    assert_lines log '+++ exited with 0 +++'
    stctrace -e none -o '|sleep 0.1; tr a-z A-Z' true >said # It waits for a slow command.
    assert_lines said '+++ EXITED WITH 0 +++'
    ls /proc/self/fd >untraced
    stctrace -o '|cat >/dev/null' ls /proc/self/fd >traced
    assert_same untraced traced
    stctrace -a1 -e write sh -c 'echo a; echo b' >both 2>&1
    assert_has both $'= 2\nb\n'

    exits 1 stctrace -o /dev/full touch ran 2>err
    assert_has err 'the listing is incomplete: cannot write to /dev/full: No space'
    assert -e ran
    exits 1 stctrace -o log --replay missing
    assert_lines log '+++ exited with 0 +++'
    exits 1 stctrace -o new --replay missing
    assert ! -e new
}

# refused MESSAGE OPTION...
refused() {
    refuses 1 "$1" stctrace "${@:2}" touch ran
    assert ! -e ran
}

test_refuses_by_name() {
    refused "invalid system call 'nonsense'" -e trace=nonsense
    refused 'invalid regular expression' -e 'trace=/('
    refused 'at least one name' -e trace=
    refused "invalid signal 'NONSENSE'" -e signal=NONSENSE
    refused 'choose from successful, failed' -e status=good
    refused '-e kvm= is not supported' -e kvm=vcpu
    refused '--tips is not supported' --tips
    refused '-d (--debug) is not supported' -d
    refused 'choose from abbrev, raw, verbose' -X terse
    refused "invalid descriptor '-1'" -e read=-1
    refused 'each at most once' -c -U calls,count
    refused '-U goes with -c or -C' -U calls
    refused '-O takes a time' -c -O 1h
    refused '--syscall-limit takes a number from 1' --syscall-limit=0
    refused '-b takes only execve' -b fork
    refused 'at most three times' -DDDD
    refused 'choose from 1, anywhere' -I5
    refused '-s takes a number' -s -1
    refused 'give one' -c -C
    refused '-w goes with -c or -C' -w
    refused 'use -f' -c -ff -o log
    refused 'cannot write the listing to missing/log' -o missing/log
    refused missing/log.PID -ff -o missing/log
}

test_is_coloured_only_on_a_terminal_that_wants_it() {
    NO_COLOR='' TERM=xterm script -qec 'stctrace -e exit_group true' /dev/null >screen
    assert_has screen $'\e[1;33mexit_group\e[0m(0)'
    NO_COLOR=1 TERM=xterm script -qec 'stctrace -e exit_group true' /dev/null >screen
    assert_lacks screen $'\e'
}

test_explains_with_the_real_file_and_numbers() {
    head -c 4000 /dev/zero >data.bin
    stctrace --explain dd if=data.bin of=/dev/null bs=1600 skip=1 status=none 2>err
    assert_has err $'/data.bin to byte 1600; no data moves\n' \
        $'/data.bin at byte 3200; it asked for 1600 bytes, but the file ends there\n'

    cat >pasted <<'END'
write(4</d/log>, "x", 1) = -1 ENOSPC (No space left on device)
kill(77, SIGTERM) = 0
END
    stctrace --explain --replay pasted 2>err
    assert_has err $'    # tried to write 1 byte to /d/log, but no space is left on the device\n' \
        $'    # sends SIGTERM to task 77\n'
}

test_prints_a_log_and_a_recording_as_it_printed_the_run() {
    flags=(-f -tt -T -yy -v)
    for program in varied_files varied_sockets; do
        mkdir "$program"
        env -C "$program" stctrace "${flags[@]}" -o ../live --record ../recording "$TRACEES/$program"
        stctrace "${flags[@]}" -o again --replay recording
        assert_same live again
        stctrace "${flags[@]}" -o again --replay live
        assert_same live again
    done
}

test_prints_what_a_plain_recording_has() {
    seq 100 >a
    stctrace --record plain sh -c 'cat a | wc -c'
    stctrace -f -y --replay plain 2>err
    assert_has err '{st_mode=S_IFREG|0' 'st_size=292, ...}' '([3<pipe:[' '/a>, '
}

# own_files REPORT
own_files() {
    columns "$1/files.csv" path opens reads writes bytes_read bytes_written | grep -F "$PWD/" | sort
}

test_replays_to_the_live_analysis() {
    seq 30000 >a
    stctrace --out live -f -s0 -v -yy -tt -o log \
        sh -c 'cp a b; sort -o c b; tail -c 9 c >>a; mv c d; cat d >/dev/null'
    stctrace --out again --replay log
    assert "$(own_files live | wc -l)" -ge 3
    assert_same <(own_files live) <(own_files again)
    assert "$(summary unparsed_lines again)" = 0
    assert "$(summary block_references again)" = "$(summary block_references live)"
}

test_shows_a_blocked_call_before_it_ends() {
    mkfifo gate
    stctrace -e trace=openat -o log cat gate &
    await grep -qs 'gate", O_RDONLY$' log
    : >gate
    wait $!
    assert_has log $'openat(AT_FDCWD, "gate", O_RDONLY)      = 3\n'
}

test_lets_no_raw_byte_of_a_log_reach_the_terminal() {
    printf 'write(1, "\a\233x", 3) = 3\n' >log
    stctrace -a1 --replay log 2>err
    assert_has err 'write(1, "\007\233x", 3) = 3'$'\n'
}
