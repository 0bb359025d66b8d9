# What goes wrong in mid-run, with each kind of output. The traced shell says when it is mid-run.

# All that they write is under disk/. Those of the first list write the one file disk/o.
single_files=('-f -o disk/o' '--record disk/o' '--timeline disk/o' '--export-refs disk/o'
    '--export-fio disk/o')
outputs=("${single_files[@]}" '--tables --out disk/o' '--timeline disk/o.gz' '--ctf disk/o')

# Two jobs. `finite` runs $1 between two bouts of reads. In `endless`, two threads read and a child
# sleeps until $1 ends them. Both leave the ids of their processes in files.
setup() {
    truncate -s 16M data
    cat >finite <<'END'
echo $$ >shell
"$TRACEES/workload" reads 2000 && eval "$1"
"$TRACEES/workload" reads 10000 && touch finished
END
    cat >endless <<'END'
echo $$ >shell
"$TRACEES/workload" reads 1000000000 2 & reader=$!
sleep 1000 & sleeper=$!
tracer=$(sed -n 's/^TracerPid:.//p' /proc/$$/status)
front=$(sed -n 's/^PPid:.//p' /proc/$tracer/status)
echo $$ $reader $sleeper $tracer >processes
while [ $(sed -n 's/^syscr: //p' /proc/$reader/io) -lt 5000 ]; do
    sleep 0.01
done
eval "$1"; wait
END
}

# start_afresh OUTPUT: sets $options.
start_afresh() {
    echo "with $1"
    read -ra options <<<"$1"
    rm -rf disk finished processes
    mkdir disk
}

passes_for_whole() {
    case ${options[0]} in
    --tables) test -e disk/o/summary.json ;;
    -f) tail -n 1 disk/o | grep -E "^$(cat shell) .*\+\+\+" ;;
    --record) stctrace --replay disk/o 2>said && ! grep -i 'cut short' said ;;
    --ctf) test -s disk/o/metadata ;;
    *) test -s "${options[1]}" ;;
    esac
}

# assert_output whole|broken
assert_output() {
    local state=broken
    passes_for_whole && state=whole
    assert "$state" = "$1"
    assert_lines <(find disk -name '.stctrace*') # No draft is left.
}

# assert_complaint CAUSE: it is the last line of `err` and the only one, and the program finished.
assert_complaint() {
    sed -n '/stctrace: /,$p' err >complaint
    assert "$(lines complaint)" = 1
    assert_has complaint "$1"
    assert -e finished
}

test_a_full_disk() {
    unshare -rm mount -t tmpfs none . || skip "this needs a mount namespace"
    for output in "${outputs[@]}"; do
        start_afresh "$output"
        exits 1 unshare -rm sh -c 'mount -t tmpfs -o size=8m none disk
            stctrace "$@" -- sh finite "cat /dev/zero >disk/filler 2>&-"
            status=$?
            cp -r disk left
            exit $status' - "${options[@]}" 2>err
        rmdir disk
        mv left disk
        assert_complaint 'No space left on device'
        assert_output broken
    done
}

test_a_limit_on_the_size_of_files() {
    for output in "${outputs[@]}"; do
        start_afresh "$output"
        exits 1 stctrace "${options[@]}" -- sh finite 'prlimit --fsize=200 --pid $PPID' 2>&1 |
            cat >err
        assert_complaint disk
        assert_output broken
    done
}

test_a_closed_pipe() {
    for output in "${single_files[@]}"; do
        start_afresh "$output"
        mkfifo disk/o
        {
            : <disk/o
            touch disk/closed
        } &
        exits 1 stctrace "${options[@]}" -- \
            sh finite 'until [ -e disk/closed ]; do sleep 0.01; done' 2>err
        assert_complaint 'Broken pipe'
    done
}

test_a_closed_standard_error_costs_no_report() {
    { stctrace --print --out out -- sh finite 2>&1 || true; } | true
    assert -e finished
    assert "$(file_figure /data reads)" = 12000
}

# With the filter, a process dies with the tracer. The full listing has none: there the process is
# let go, and is ended here.
is_no_captive() {
    has_ended "$1" ||
        { [[ ${options[0]} == -f ]] && status_is "$1" TracerPid 0 && status_is "$1" State 'R|S' &&
            kill "$1"; }
}

# kill_in_mid_run COMMAND whole|broken
kill_in_mid_run() {
    local pid pids
    on_exit '[ ! -e processes ] || xargs kill -KILL <processes'
    for output in "${outputs[@]}"; do
        start_afresh "$output"
        exits 137 stctrace "${options[@]}" -- sh endless "$1"
        read -ra pids <processes
        for pid in "${pids[@]}"; do
            await is_no_captive "$pid"
        done
        rm processes
        assert_output "$2"
    done
}

test_a_killed_front() {
    kill_in_mid_run 'kill -9 $front' broken
}

test_a_killed_tracer() {
    kill_in_mid_run 'kill -9 $tracer' broken
}

test_a_killed_program() {
    kill_in_mid_run 'kill -9 $reader $sleeper; wait; kill -9 $$' whole
}
