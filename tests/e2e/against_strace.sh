# The listing against strace's own, line by line.

setup() {
    export TZ=Asia/Kolkata
    touch all missing added
}

# Later versions print some calls otherwise, so no listing can equal them all.
need_strace_6_1() {
    [[ $(strace -V) == *$'version 6.1\n'* ]] ||
        skip "the listing has the form of strace 6.1, and this is another version"
}

# Hides addresses, times, and what the kernel hands out afresh in each run.
mask() {
    sed -E '
        s/^[0-9:.]+ (\(\+ *[0-9.]+\) )?//
        s/ <[0-9.]+>$//
        s/^((\[ *[0-9]+\] )?)\[[0-9a-f]+\] /\1[IP] /
        s/0x[0-9a-f]{7,}/ADDRESS/g
        s/ \/\* [0-9]+(-[0-9T:.+-]+|\.[0-9]+ s) \*\///g
        s/(time|tv_sec|tv_nsec|tv_usec|_nsec|_ino|d_off|_blocks|f_bfree|f_bavail|f_ffree)=[0-9]+/\1=N/g
        s/^(.*getrandom\()"[^"]*"/\1/
        s/(sysinfo|getrusage)\(\{.*\}\)/\1(...)/
        s/htons\([0-9]+\)/htons(PORT)/g
        s/(127\.0\.0\.1|\[::1\]):[0-9]+/HOST:PORT/g
        s/(getppid\(\) +=) [0-9]+/\1 PID/
        s/(pipe|socket|UNIX[A-Z-]*|TCP|UDP|TCPv6|UDPv6|NETLINK):\[[0-9]+(->[0-9]+)?/\1:[N/g
        s/ROUTE:[0-9]+/ROUTE:N/
        s/\/#[0-9]+>/\/#N>/g
        s/ += / = /'
}

# list TRACER COMMAND...: each run has the same folder and environment, since both show.
list() {
    local tasks
    rm -rf run logs
    mkdir run logs
    env -C run -i PATH="$PATH" TZ="$TZ" PERL_HASH_SEED=1 PERL_INTERNAL_RAND_SEED=1 \
        setarch -R "$1" -ff "${flags[@]}" -o ../logs/task "${@:2}" >/dev/null 2>&1 || true
    tasks=$(find logs -type f | sed 's/.*\.//' | paste -sd'|')
    cat logs/task.* | mask | mask_ids "$tasks" | sort
}

# Adds strace's lines to `all`, and those that differ to `missing` and `added`.
compare() {
    list strace "$@" >theirs # It may set access times and fill caches that the others then find.
    list strace "$@" >theirs
    list stctrace "$@" >ours
    cat theirs >>all
    missing=$(comm -23 theirs ours | tee -a missing | wc -l)
    added=$(comm -13 theirs ours | tee -a added | wc -l)
    differing=$((${differing:-0} + (missing > added ? missing : added)))
}

# judge LEAST_LINES: one line in fifty may differ, but none of a call that the report analyses.
judge() {
    local analysed
    analysed=$(sed -n 's/^CALL(\([a-z0-9_]*\), ANALYSED.*/\1/p' \
        "$SOURCE/include/stctrace/syscalls.def" | paste -sd'|')
    analysed="^(\[[^]]*\] )*($analysed)\("
    grep -H '' missing added || true
    assert "$(lines all)" -ge "$1"
    assert "$(matching all "$analysed")" -gt $(($1 / 4))
    assert $((differing * 50)) -le "$(lines all)"
    assert_lines <(grep -E "$analysed" missing added || true)
}

compare_all() {
    need_strace_6_1
    flags=("$@")
    mkdir -p tree/inner
    seq 3000 >tree/numbers
    ln -s ../numbers tree/inner/link
    compare true
    compare cat ../tree/numbers ../tree/missing
    compare ls -lR ../tree
    compare cp -a ../tree copy
    compare tar cf tree.tar ../tree
    compare gzip -c ../tree/numbers
    compare find ../tree -name 'n*' -size +1
    compare sort --parallel=1 -S 1M -o sorted ../tree/numbers
    compare dd if=../tree/numbers of=part bs=700 skip=2 count=3 conv=fsync status=none
    compare md5sum ../tree/numbers ../tree/inner/link
    compare sed -n 5p ../tree/numbers
    compare perl -e 'open F, q(+>), q(f); print F 1 x 9000; seek F, 5, 0; <F>; truncate F, 1'
    compare sh -c 'exec 3>a; echo b >&3; mkdir d; mv a d; ln -s d e; rm -r d e'
    compare "$TRACEES/varied_files"
    compare "$TRACEES/varied_process"
    compare "$TRACEES/varied_sockets"
    judge 1500
}

test_with_no_flags() {
    compare_all
}

test_unabridged_with_details() {
    compare_all -v -yy -s200
}

test_with_the_flags_of_io_analysis() {
    compare_all -a1 -s0 -tt -v -yy -z
}

test_with_prefixes_and_hex() {
    compare_all -ttt -r -T -n -i -x -s5 -y
}

test_on_32_bit_programs() {
    need_strace_6_1
    flags=(-v -y -n)
    for name in files process sockets; do
        compile "varied_$name" varied32 gcc -m32 -static
        mkdir "$name"
        env -C "$name" ../varied32 || (($? != 126)) || skip "this kernel runs no 32-bit programs"
        compare ../varied32
    done
    judge 400
}

# selected_calls TRACER OPTION...
selected_calls() {
    "$@" -o log "$TRACEES/every_call" 1 000000
    cut -d'(' -f1 log | grep -v ^syscall_
}

test_selects_the_same_calls() {
    for selection in trace=%file trace=%desc trace=%memory,%process,%signal,%network,%ipc \
        trace=%creds,%clock,%pure trace=%stat,%statfs trace=%lstat,%fstatfs trace=%fstat,%%statfs \
        'trace=%%stat,/^p.*v$,?nothing,3' '!%desc,%file'; do
        echo "-e $selection"
        selected_calls strace -e "$selection" >theirs
        selected_calls stctrace --no-seccomp -e "$selection" >ours
        assert_same theirs ours
    done
}
