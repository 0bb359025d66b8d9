# Random sequences of calls leave the model where the kernel is: see tracees/random_io.c.

analyse() {
    trace --tables --include '*/walk/data/*' "$@"
}

# walk SEED 'STEPS [race]' TRACER...
walk() {
    local arguments
    read -ra arguments <<<"$1 $2"
    echo "seed $1"
    rm -rf walk out
    mkdir walk
    "${@:3}" "$TRACEES/random_io" "$PWD/walk" "${arguments[@]}"
}

# Groups transfers by file, each in its order; so ids need not match, but files must.
by_file() {
    awk -F, '{ file = $1; op = $2; offset = $3; size = $4 }
        size > 0 { all[file] = all[file] " " op ":" offset "+" size }
        END { for (file in all) print all[file] }' | sort | tr ' ' '\n'
}

assert_true_to_the_kernel() {
    by_file <walk/truth >expected
    columns out/2fileref.csv inode op offset length | by_file >actual
    assert "$(lines expected)" -gt 100
    assert_same expected actual
}

test_live() {
    for seed in 1 2 3 4; do
        walk "$seed" 1500 analyse --
        assert_true_to_the_kernel
        assert "$(summary assumed_offsets)" = 0
    done
}

test_ebpf() {
    need_ebpf
    for seed in 1 2 3 4; do
        walk "$seed" 1500 analyse --ebpf --
        assert_true_to_the_kernel
        assert "$(summary assumed_offsets)" = 0
    done
}

test_live_with_requests() {
    "$TRACEES/requests" available $((3 << 10)) || skip "this needs io_uring"
    for seed in 13 14 15; do
        REQUESTS=1 walk "$seed" 1000 analyse --
        assert_true_to_the_kernel
        assert "$(columns out/files.csv async_writes | sort -n | tail -n 1)" -gt 3
    done
}

test_recorded() {
    walk 5 1500 stctrace --record run.stc --
    analyse --replay run.stc
    assert_true_to_the_kernel
}

test_log_with_names() {
    for seed in 6 7; do
        walk "$seed" 1000 strace -f -tt -v -yy -s0 -o log
        analyse --replay log
        assert_true_to_the_kernel
    done
}

test_log_without_names() {
    for seed in 8 9; do
        walk "$seed" 1000 strace -f -o log
        analyse --replay log
        assert_true_to_the_kernel
    done
}

test_racing_threads_live() {
    walk 10 '1000 race' analyse --
    assert_true_to_the_kernel
    walk 11 '150 race' analyse --no-patch --
    assert_true_to_the_kernel
}

test_racing_threads_in_a_log() {
    walk 12 '100 race' strace -f -o log
    analyse --replay log
    assert_true_to_the_kernel
}
