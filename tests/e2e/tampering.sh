# -e inject= and -e fault=.

setup() {
    export LC_ALL=C
    seq 5 >in
}

# The results of a shell's attempts to change directory, as a string of 0 for success and 1.
outcomes() {
    stctrace -o log -e trace=chdir "$@" \
        sh -c 'for i in 1 2 3 4 5 6 7 8; do cd / 2>/dev/null && printf 0 || printf 1; done'
}

test_picks_calls_by_their_count() {
    assert "$(outcomes -e fault=chdir)" = 11111111
    assert "$(outcomes -e fault=chdir:when=3)" = 00100000
    assert "$(outcomes -e fault=chdir:when=3+)" = 00111111
    assert "$(outcomes -e fault=chdir:when=2+3)" = 01001001
    assert "$(outcomes -e fault=chdir:when=2..4)" = 01110000
    assert "$(outcomes -e fault=chdir:when=2..7+2)" = 01010100
    assert "$(outcomes -e fault=chdir:when=1 --inject=chdir:error=eio:when=8)" = 00000001
    assert_has log '= -1 EIO (Input/output error) (INJECTED)'
    assert "$(outcomes -e fault=chdir -e trace=write)" = 00000000
}

test_fails_the_third_write_to_one_file_beside_the_report() {
    touch data
    exits 1 trace -o log -P data -e inject=write:error=ENOSPC:when=3 \
        dd if=/dev/zero of=data bs=100 count=5 2>err
    assert "$(stat -c %s data)" = 200
    assert "$(file_figure /data bytes_written)" = 200
    assert "$(matching log INJECTED)" = 1
    assert_has err 'No space left on device' 'tampered with'
}

test_reaches_calls_that_would_not_stop() {
    exits 1 trace -e inject=write:error=EIO:when=5000 dd if=/dev/zero of=data bs=1 count=9000 2>err
    assert "$(stat -c %s data)" = 4999
    assert_lacks err 'write('
}

test_counts_no_bytes_for_an_injected_success() {
    trace --record run.stc -o log -e trace=write -e inject=write:retval=100:when=2 \
        dd if=/dev/zero of=data bs=100 count=3 status=none 2>err
    assert "$(stat -c %s data)" = 200
    assert "$(file_figure /data bytes_written)" = 200
    assert "$(matching log '= 100 \(INJECTED\)$')" = 1
    stctrace -o again -e trace=write --replay run.stc
    assert_same log again
}

test_a_failed_close_leaves_the_file_open() {
    touch data
    trace -o log -P data -e fault=close \
        perl -MPOSIX -e '$f = POSIX::open("data", O_WRONLY); POSIX::close($f); POSIX::write($f, "abc", 3)' 2>err
    assert "$(file_figure /data bytes_written)" = 3
}

test_pokes_on_entry_and_on_exit() {
    assert "$(stctrace -o log -e trace=write -e inject=write:poke_enter=@arg2=4142 printf xyz)" = ABz
    assert_has log 'write(1, "ABz", 3)' '= 3 (INJECTED: args)'
    assert "$(stctrace -o log -P in -e inject=read:retval=2:poke_exit=@arg2=4344 head -c2 in)" = CD
    assert_has log '= 2 (INJECTED: args, retval)'
    stctrace -o log -e trace=write -e inject=write:poke_enter=@arg1=41 printf xyz >/dev/null 2>err
    assert_has err 'argument 1 of write points to no memory'
    assert_lacks log INJECTED
}

test_sends_a_signal() {
    exits 138 stctrace -o log -e trace=chdir -e inject=chdir:signal=USR1 sh -c 'cd /'
    assert_has log '--- SIGUSR1 {si_signo=SIGUSR1, si_code=SI_KERNEL} ---'
}

test_runs_a_harmless_call_instead() {
    stctrace -o log -e trace=/^unlink -e inject=/^unlink:retval=0:syscall=getpid rm in
    assert -e in
}

test_delays_only_the_task_that_made_the_call() {
    stctrace --json -o log -e trace=chdir,exit_group \
        -e inject=chdir:delay_enter=0.1s:delay_exit=200ms sh -c 'cd /'
    jq -se '.[0].delayed and .[0].duration >= 0.1 and .[1].time - .[0].time >= 0.3' log
    stctrace -f -o log -e trace=chdir -e inject=chdir:delay_enter=1000s \
        sh -c '(cd /) & until grep -q chdir log; do :; done; kill -9 $!; wait'
    assert_has log 'killed by SIGKILL'
}

test_lets_a_delayed_task_go_on_detaching() {
    need_attach
    mkfifo gate
    sh -c 'read -r _ <gate; cd /; exit 7' &
    local target=$!
    stctrace -o log -e inject=chdir:delay_enter=1000s -p "$target" 2>err &
    await grep -q attached err
    echo >gate
    await grep -q chdir log
    kill $!
    exits 7 wait "$target"
}

test_leaves_children_alone_without_f() {
    stctrace -o log -e trace=chdir -e fault=chdir sh -c '(cd /); exit $?'
    exits 2 stctrace -f -o log -e trace=chdir -e fault=chdir sh -c '(cd /); exit $?' 2>err
}

test_refuses_bad_rules() {
    local rule
    for rule in read read:when=1 read:error=0 read:error=4096 read:error=EIO:retval=1 read:retval=x \
        read:signal=0 read:signal=1:signal=2 read:error=1:when={0,65536,3..2,1+0,+1,1..,1x} \
        read:retval=0:syscall=unlink read:delay_exit={-1,1h,} read:what=1 \
        read:poke_exit={@arg0=00,@arg7=00,@arg1=0,@arg1=,@arg1=00\,@arg1=00}; do
        refuses 1 'invalid inject argument' stctrace -e "inject=$rule" touch ran
    done
    refuses 1 'invalid fault argument' stctrace --fault=read:retval=0 touch ran
    refuses 1 "invalid system call 'nonsense'" stctrace --fault=nonsense touch ran
    refuses 1 'need a running program' stctrace --fault=read --replay in
    assert ! -e ran
}
