# strace's options for tasks and for the form of lines, and its habits under its own name.

setup() {
    export LC_ALL=C
    mkdir bin
    ln -s "$(command -v stctrace)" bin/strace
    seq 12 >in
    mkfifo gate
}

test_dumps_what_is_read_and_written() {
    stctrace -o log -s0 -a0 -e trace=read,write -P in -e read=all head -c 20 in >/dev/null
    assert_lines log 'read(3, ""..., 20) = 20' \
        ' | 00000  31 0a 32 0a 33 0a 34 0a  35 0a 36 0a 37 0a 38 0a  1.2.3.4.5.6.7.8. |' \
        ' | 00010  39 0a 31 30                                       9.10             |' \
        '+++ exited with 0 +++'
    stctrace --json -o log -e trace=write -e 'write=!2' sh -c 'printf ab; printf c >&2' >/dev/null 2>&1
    assert "$(jq -r '.data // empty' log | head -n 1)" = 6162
    stctrace -o log -e trace=write -e write=1 dd if=/dev/zero of=/dev/null bs=64 count=3000 status=none
    assert "$(matching log '^ \| 00030 ')" = 3000
}

test_shows_calls_raw_shallow_or_in_full() {
    stctrace -o log -a0 -P in -e raw=lseek -e verbose='!%fstat' tail -n 1 in >/dev/null
    assert_has log 'lseek(0x3, 0, 0x1) = 0'
    assert_lacks log st_mode
    stctrace -o log -P in -e abbrev='!%fstat' tail -n 1 in >/dev/null
    assert_has log st_nlink=1
}

test_shows_constants_as_numbers() {
    stctrace -o log -X raw -P in -e trace=openat cat in >/dev/null
    assert_has log 'openat(-100, "in", 0)'
    stctrace -o log -X verbose -P in -e trace=openat cat in >/dev/null
    assert_has log 'openat(-100 /* AT_FDCWD */, "in", 0 /* O_RDONLY */)'
}

test_decodes_each_kind_of_descriptor_alone() {
    stctrace -o log --decode-fds=dev -e trace=close cat in /dev/null >/dev/null
    assert_has log 'close(3</dev/null<char 1:3>>)'
    assert_lacks log '/in>'
    stctrace -o log --decode-fds=path,socket -e trace=close cat in /dev/null >/dev/null
    assert_has log 'close(3</dev/null>)' '/in>'
}

test_tells_a_deleted_file_from_one_that_is_called_so() {
    touch f 'f (deleted)'
    stctrace -o log -y --no-seccomp -e trace=close sh -c 'exec 3<f 4<"f (deleted)"; rm f; exec 3<&- 4<&-'
    assert_has log "close(3<$PWD/f>(deleted))" "close(4<$PWD/f (deleted)>)"
}

test_selects_by_descriptor() {
    stctrace -o log -qq --trace-fds=7,8 sh -c 'exec 7<in; exec 7<&-'
    assert_has log 'close(7)'
    assert "$(matching log '\b7\b')" = "$(lines log)"
}

test_names_processes_across_namespaces() {
    unshare -Urpf true || skip "this needs pid namespaces"
    stctrace -f -o log -a0 --decode-pids=all -e trace=kill unshare -Urpf sh -c 'kill -0 1'
    assert "$(matching log "^([0-9]+)<sh> kill\(1<sh> /\* \1 in strace's PID NS \*/, 0\) = 0")" = 1
}

test_always_shows_the_id() {
    stctrace --always-show-pid -e trace=none true 2>log
    assert "$(matching log '^\[pid +[0-9]+\] \+\+\+ exited')" = 1
}

test_chooses_the_columns_of_the_table() {
    stctrace -o log -c -w -U calls,max-time -O 100s -e trace=chdir sh -c 'cd /; cd /'
    assert_lines log '    calls  longest syscall' '--------- -------- ----------------' \
        '        2 0.000000 chdir' '--------- -------- ----------------' '        2 0.000000 total'
}

test_adds_up_repeated_timestamp_options() {
    stctrace -o log --timestamps=unix --absolute-timestamps=ms -e trace=none true
    assert "$(matching log '^[0-9]{10}\.[0-9]{3} ')" = 1
}

test_limits_the_frames_of_a_stack() {
    stctrace -o log -k --stack-trace-frame-limit=1 -e trace=chdir sh -c 'cd /'
    assert "$(sed -n 3p log)" = ' > too many stack frames'
}

test_leaves_after_a_number_of_calls() {
    stctrace -o log --syscall-limit=2 -e trace=chdir \
        sh -c 'cd .; cd .; cd .; read -r _ <gate; grep TracerPid /proc/$$/status >status'
    assert "$(matching log '^chdir')" = 2
    echo >gate
    await test -s status
    assert_lines status $'TracerPid:\t0'
}

test_detaches_on_exec() {
    exits 3 stctrace -o log -b execve -e trace=execve \
        sh -c 'exec /bin/sh -c "grep TracerPid /proc/\$\$/status; exit 3"' >status
    assert_lines status $'TracerPid:\t0'
    assert_has log '<detached ...>'
}

test_sets_argv0_and_ids() {
    assert "$(stctrace -o log --argv0=other sh -c 'echo $0')" = other
    ((EUID == 0)) || skip "only root can use -u"
    assert "$(stctrace -o log -u 1234:5678 sh -c 'echo $(id -u) $(id -G)')" = '1234 5678'
    refuses 1 UID:GID stctrace -u 1:x true
}

test_as_a_grandchild_leaves_the_command_in_its_place() {
    need_attach
    local level job tracer
    for level in D DD DDD; do
        rm -f ids
        stctrace "-$level" -o log -e trace=chdir sh -c 'echo $$ >ids; read -r _ <gate; cd /; exit 3' &
        job=$!
        await test -s ids
        assert_lines ids "$job"
        tracer=$(status_of "$job" TracerPid)
        assert "$(status_is "$tracer" NSpgid "$tracer" && echo own)" = "$([[ $level == D ]] || echo own)"
        assert "$(status_is "$tracer" NSsid "$tracer" && echo own)" = "$([[ $level != DDD ]] || echo own)"
        echo >gate
        exits 3 wait "$job"
        await has_ended "$tracer"
        assert_has log 'chdir("/")' 'exited with 3'
    done
    refuses 127 'no such command' stctrace -D -o log no-such-command
}

test_attaches_beside_a_command() {
    need_attach
    sh -c 'read -r _ <gate; cd /usr' &
    exits 4 stctrace -o log -e trace=chdir -p $! sh -c 'echo >gate; cd /; exit 4' 2>err
    assert "$(matching log "^$! +chdir\(\"/usr\"")" = 1
    assert "$(matching log '^[0-9]+ +chdir\("/"')" = 1
    assert_has err "Process $! attached"
}

test_kills_what_is_left_when_it_is_killed() {
    stctrace --kill-on-exit -o log sh -c 'echo $$ >id; read -r _ <gate' &
    await test -s id
    kill -KILL $!
    await has_ended "$(cat id)"
}

test_is_interrupted_as_told() {
    stctrace -I never -o log sh -c 'echo >ready; read -r _ <gate; exit 5' &
    await test -e ready
    kill $!
    echo >gate
    exits 5 wait $!
    stctrace -I waiting -o log sh -c 'trap "" TERM; echo $$ >id; read -r _ <gate' &
    await test -s id
    kill $!
    exits 143 wait $!
    assert "$(status_of "$(cat id)" TracerPid)" = 0
    echo >gate
}

test_does_not_wait_for_children() {
    local tracer
    for tracer in bin/strace stctrace; do
        rm -f copy
        "$tracer" -o log -e trace=openat sh -c 'cat gate >copy &' 2>err
        assert_lines err
        echo late >gate
        await grep -qs late copy
    done
}

test_under_that_name_installs_no_filter_unasked() {
    local look=(-o log -e trace=openat sh -c 'grep -E "^(TracerPid|Seccomp):" /proc/self/status; exit')
    assert_same <(sh -c "${look[-1]}") <(bin/strace "${look[@]}")
    assert_has <(bin/strace --seccomp-bpf "${look[@]}") $'Seccomp:\t2'
}

test_under_that_name_exits_as_strace_does() {
    refuses 1 'strace: cannot run no-such-command' bin/strace no-such-command
    echo true >bare-script
    chmod +x bare-script
    refuses 1 'Exec format error' bin/strace ./bare-script
    refuses 0 'No space left' bin/strace -o /dev/full true
    need_attach
    cat gate &
    bin/strace -o log -p $! 2>err &
    await grep -q attached err
    kill $!
    exits 143 wait $!
}
