# --ebpf: the same events as from stops, with no effect on the program.

setup() {
    need_ebpf
    mkfifo orders
    cat >program <<'END'
exec 3<orders
while read -r order <&3; do eval "$order"; done
END
}

# attach OPTION...: as $tracer. The live view shows when it has begun.
attach() {
    "${TRACE[@]}" --ebpf --top "$@" 2>err 8>&- &
    tracer=$!
    await grep -q "second 1" err
}

# obey ORDER: has the program do it, and waits until it has.
obey() {
    rm -f obeyed
    echo "$1; : >obeyed" >&8
    await test -e obeyed
}

test_it_agrees_with_stops() {
    mkdir tree
    seq 30000 >tree/numbers
    ln -s numbers tree/link
    for source in --no-patch --ebpf; do
        rm -rf copy sorted
        trace $source --tables -- sh -c 'cp -r tree copy; sort -r <copy/link >sorted; mv sorted copy/
            echo more >>copy/sorted; cd copy; tail -c 9 sorted | cat >/dev/null; rm numbers'
        columns out/files.csv path type bytes_read bytes_written mapped_bytes opens |
            grep -v '^pipe:\|^/proc/' | sort >"files$source"
        columns out/syscalls.csv name calls errors | sort >"calls$source"
        columns out/2fileref.csv op offset length | sort >"accesses$source"
    done
    assert_same files--no-patch files--ebpf
    assert_same calls--no-patch calls--ebpf
    assert_same accesses--no-patch accesses--ebpf
    assert "$(summary stops)" = 0
}

test_the_listing_is_that_of_stops() {
    echo 'some text' >input
    for source in --no-patch --ebpf; do
        stctrace $source -y -o listing -e trace=%file,read,write,close,exit_group \
            cat input missing >/dev/null 2>&1 || true
        sed -E 's/0x[0-9a-f]{8,}/ADDRESS/g' listing >"listing$source"
    done
    assert_same listing--no-patch listing--ebpf
    assert_has listing "read(3<$PWD/input>, \"some text\\n\", " "+++ exited with 1 +++"
}

test_the_manifest_is_that_of_stops() {
    for source in --no-patch --ebpf; do
        rm -rf made
        stctrace $source --manifest "manifest$source" -- \
            sh -c 'mkdir draft; cat program >draft/a; mv draft made; ln -s made/a link; cat link; rm link' >/dev/null
    done
    assert_same <(jq -c .inputs,.outputs,.removed,.temporary manifest--no-patch) \
        <(jq -c .inputs,.outputs,.removed,.temporary manifest--ebpf)
    assert "$(jq -r '.outputs[]' manifest--ebpf)" = "$PWD/made/a"
}

test_sockets_have_their_peers() {
    need python3
    trace --ebpf --network -- python3 -c 'import socket
server = socket.socket(socket.AF_UNIX)
server.bind("door")
server.listen()
client = socket.socket(socket.AF_UNIX)
client.connect("door")
client.send(bytes(5000))
server.accept()[0].recv(9999)'
    assert "$(cell out/files.csv bytes_written=5000 peer)" = door
    assert "$(cell out/files.csv bytes_read=5000 type)" = socket
}

test_a_32_bit_program() {
    echo '#include <unistd.h>
        int main(void) { return pwrite64(1, "abc", 3, 5000000000) != 3 || write(1, "de", 2) != 2; }' >narrow.c
    gcc -m32 -D_GNU_SOURCE -o narrow narrow.c || skip "this needs gcc -m32"
    ./narrow >sparse || skip "this kernel runs no 32-bit programs"
    trace --ebpf --tables -- ./narrow >sparse
    assert_lines <(columns out/2fileref.csv op=write offset length) 5000000000,3 0,2
}

test_the_command_ends_as_it_would() {
    exits 7 trace --ebpf -- sh -c 'exit 7'
    exits 143 trace --ebpf -- sh -c 'kill $$'
    rm -r out
    refuses 127 "no such command" trace --ebpf -- not-a-command
    refuses 126 "Permission denied" trace --ebpf -- ./program
    assert ! -e out
}

test_the_program_can_have_a_tracer_and_has_no_filter() {
    need strace
    trace --ebpf -- sh -c 'grep -E "^(TracerPid|NoNewPrivs|Seccomp)" /proc/$$/status >state
        strace -o log -e trace=write sh -c "echo hello >inner"'
    assert_same <(grep -E "^(TracerPid|NoNewPrivs|Seccomp)" /proc/$$/status) state
    assert_has log 'write(1, "hello\n", 6)'
    assert "$(file_figure /inner bytes_written)" = 6
}

test_a_killed_stctrace_leaves_the_program_running() {
    "${TRACE[@]}" --ebpf -- sh program &
    exec 8>orders
    local inner
    inner=$(pgrep -P $!)
    kill -KILL $!
    await has_ended "$inner"
    obey 'echo alive >after'
    assert_lines after alive
}

test_only_the_tree_is_recorded_and_positions_are_the_kernels() {
    exec 6>shared
    sh program &
    local target=$!
    exec 8>orders
    obey 'printf 12345 >&6'
    attach --tables -p $target
    obey 'printf a >&6'
    printf outsider >&6
    echo outsider >other
    obey 'printf b >&6'
    exec 8>&-
    wait "$tracer"
    assert_lines <(columns out/2fileref.csv "inode=$(file_figure /shared id)" offset length) 5,1 14,1
    assert_lacks out/files.csv /other
}

test_tree_takes_descendants_and_a_call_that_is_under_way() {
    sh -c 'sh -c "cat <orders >>journal; :"; :' &
    local server=$!
    exec 8>orders
    await test -e journal
    attach --tree -p $server
    echo hello >&8
    await test -s journal
    await grep -q "cat: read $PWD/orders" err
    kill -INT "$tracer"
    wait "$tracer"
    assert "$(summary processes)" = 3
    assert "$(file_figure /orders bytes_read)" = 6
    assert "$(file_figure /journal bytes_written)" = 6
    assert "$(jq -r '.blocked[].call' out/summary.json | sort | xargs)" = "read wait4 wait4"
}

test_inside_a_pid_namespace() {
    unshare -pf --mount-proc true || skip "this needs pid namespaces"
    unshare -pf --mount-proc "${TRACE[@]}" --ebpf -- sh -c 'echo $$ >pid; unshare -pf sh -c "echo x >deeper"'
    assert "$(columns out/processes.csv pid | head -n 1)" = "$(<pid)"
    assert "$(file_figure /deeper bytes_written)" = 2
    refuses 1 "--mount-proc" unshare -pf stctrace --ebpf true
}

test_a_thread_that_runs_another_program() {
    need python3
    trace --ebpf -- python3 -c 'import os, signal, threading
threading.Thread(target=os.execv, args=("/bin/sh", ["sh", "-c", "echo new >after; exit 0"])).start()
signal.pause()'
    assert "$(file_figure /after bytes_written)" = 4
    assert "$(cell out/processes.csv 'command~exit 0' exit_status)" = 0
}

test_losses_are_counted_and_the_model_recovers() {
    STCTRACE_EBPF_RING=64K "${TRACE[@]}" --ebpf --top --tables -- sh program 2>err &
    local front=$! inner
    exec 8>orders
    inner=$(pgrep -P $front)
    obey 'exec 5>before'
    kill -STOP "$inner"
    await status_is "$inner" State T
    obey 'dd if=/dev/zero of=/dev/null bs=1 count=5000 status=none; exec 5>swapped; printf 1234 >&5'
    kill -CONT "$inner"
    await grep -q "events lost" err
    obey 'printf 56 >&5'
    exec 8>&-
    wait $front
    assert "$(sed -nE 's/.*At least ([0-9,]+) events were lost.*/\1/p' err | tr -d ,)" -gt 9000
    assert_lines <(columns out/2fileref.csv "inode=$(file_figure /swapped id)" offset length) 4,2
}

test_requests_of_every_kind_of_ring() {
    need fio
    "$TRACEES/requests" available 0 >/dev/null 2>&1 || skip "this needs io_uring"
    head -c 1M /dev/zero >data
    for engine in io_uring 'io_uring --sqthread_poll --registerfiles' 'io_uring --nonvectored=0' libaio; do
        rm -f truth
        # shellcheck disable=SC2086 # It has several words.
        trace --ebpf --tables --include "$PWD/data" -- fio --filename=data --size=1M --rw=randrw \
            --iodepth=4 --ioengine=$engine --name=job --write_iolog=truth >/dev/null 2>err
        awk '$(NF - 2) ~ /^(read|write)$/ { print $(NF - 2) "," $(NF - 1) "," $NF }' truth | sort >expected
        assert "$(lines expected)" = 256
        assert_same expected <(columns out/2fileref.csv op offset length | sort)
        assert_lacks err "not counted" assumed
    done
}

test_what_needs_stops_is_refused_by_name() {
    for option in --stacks -k -yy --touches --inject -v; do
        refuses 1 "$option" trace --ebpf "${option/--inject/--inject=read:error=EIO}" true
    done
    refuses 1 "not --replay" stctrace --ebpf --replay log
    refuses 1 "no such process" stctrace --ebpf -p 2147483647
    assert ! -e out
}

test_without_the_privilege_one_line_says_so() {
    need setpriv
    refuses 1 "--ebpf needs root" setpriv --bounding-set=-all --inh-caps=-all stctrace --ebpf true
}

test_without_btf_one_line_says_so() {
    unshare -m true || skip "this needs mount namespaces"
    refuses 1 "needs the kernel's BTF" \
        unshare -m sh -c 'mount -t tmpfs none /sys/kernel/btf; exec stctrace --ebpf true'
}
