# Python's frames in stacks. PYTHON may name another interpreter than the system's.
setup() {
    python=${PYTHON:-/usr/bin/python3}
    need "$python" jq
    export PYTHONDONTWRITEBYTECODE=1
    head -c 1M /dev/zero >table.bin
}

# check_own_stacks COMMAND...: each write has the frames that the program says it has.
check_own_stacks() {
    stctrace -f -k --json -e trace=write -o calls -- \
        "$@" "$SOURCE/tests/tracees/own_stack.py" 9>>told
    jq -c . told | sort >expected
    assert "$(lines expected)" -gt 1200
    jq -c 'select(.name == "write" and .args.fd == 9) |
        [.stack[] | select(.module == "[python]") | [.function, .source, .line]]' calls |
        sort | assert_same expected -
}

# busiest_site [REPORT]
busiest_site() {
    local column
    for column in function source line; do
        cell "${1:-out}/call_sites.csv" "$column"
    done | sed "s|^$PWD/||" | paste -sd ' '
}

# copy_interpreter OLD NEW: ./python3 is the system's, with these bytes, in Python's notation, changed.
copy_interpreter() {
    need /usr/bin/python3
    ! ldd /usr/bin/python3 | grep -q libpython || skip "the interpreter is in a library"
    /usr/bin/python3 -c "import sys
whole = open('/usr/bin/python3', 'rb').read()
assert $1 in whole
open('python3', 'wb').write(whole.replace($1, $2))"
    chmod +x python3
    export PYTHONHOME=/usr
}

test_frames_are_those_that_the_interpreter_tells() {
    check_own_stacks "$python"
}

test_in_another_pid_namespace() {
    unshare -rpf true || skip "this needs namespaces"
    check_own_stacks unshare -rpf "$python"
}

test_an_interpreter_that_exports_nothing() {
    copy_interpreter 'b"\0PyEval_EvalCode\0"' 'b"\0XyEval_EvalCode\0"'
    check_own_stacks ./python3
}

test_native_frames_keep_their_places() {
    stctrace -k -e trace=write -o calls -- "$python" "$SOURCE/tests/tracees/own_stack.py" 9>told
    grep -oE '^write|\((write|tell|qsort(_r)?|in_callback|<module>|_start|__libc_start_main)[+)]' calls |
        tr -d '(+)' | sed 's/qsort_r/qsort/' | uniq | paste -sd ' ' >order
    assert_has order 'write tell qsort in_callback <module> __libc_start_main'
    assert_has calls " > [python](tell) [0x0] $SOURCE/tests/tracees/own_stack.py:"
}

# The two calls have one native stack, and are made often enough for the fast path to take them.
test_equal_native_stacks_keep_their_own_lines() {
    cat >two.py <<'END'
import os
fd = os.open("table.bin", os.O_RDONLY)
for _ in range(500):
    os.pread(fd, 3000, 0)
    os.pread(fd, 2000, 0)
END
    trace --stacks -- "$python" two.py
    assert "$(cell out/call_sites.csv source~two.py line=4 bytes_read)" = 1500000
    assert "$(cell out/call_sites.csv source~two.py line=5 bytes_read)" = 1000000
}

test_the_call_site_is_outside_libraries_and_packages() {
    mkdir site-packages
    printf 'import pathlib\ndef fetch(name):\n    pathlib.Path(name).read_bytes()\n' \
        >site-packages/store.py
    cat >train.py <<'END'
import multiprocessing, store
def load(_):
    store.fetch("table.bin")
if __name__ == "__main__":
    multiprocessing.Pool(1).map(load, range(40))
END
    export PYTHONPATH=$PWD/site-packages
    trace --stacks --record run.stc -- "$python" train.py 2>err
    assert "$(busiest_site)" = 'load train.py 3'
    assert "$(cell out/findings.csv kind=re-reading call_site)" = 'load (train.py:3)'
    assert_has out/stacks.folded ';load (train.py:3);fetch (store.py:3);read_bytes ('

    stctrace --stacks --replay run.stc --out again
    assert "$(busiest_site again)" = 'load train.py 3'
}

test_with_no_script_the_call_site_is_the_nearest_to_one() {
    head -c 20M /dev/zero >large.bin
    trace --stacks -- "$python" -c 'import pathlib; pathlib.Path("large.bin").read_bytes()'
    assert "$(busiest_site)" = '<module> <string> 1'
    trace --stacks -- "$python" -m gzip large.bin
    assert "$(cell out/call_sites.csv module)" = '[python]'
    assert_has <(cell out/call_sites.csv source) gzip.py
}

test_a_listing_with_stacks_replays_to_the_same_line() {
    printf 'def load():\n    open("table.bin", "rb").read()\nfor _ in range(9): load()\n' >train.py
    stctrace -f -k -y -o log -- "$python" train.py
    trace --stacks --replay log
    assert "$(busiest_site)" = 'load train.py 2'
}

test_a_stack_that_is_too_deep_keeps_its_inner_end() {
    printf 'import os\ndef down(n):\n    down(n - 1) if n else os.write(9, b"x")\ndown(900)\n' >deep.py
    stctrace -k -e trace=write -o calls -- "$python" deep.py 9>told
    assert "$(matching calls '^ > ')" = 512
    assert "$(matching calls '^ > .python.\(down\) .*deep.py:3$')" -gt 500
}

test_an_unknown_version_has_native_frames_and_one_note() {
    copy_interpreter 'sys.hexversion.to_bytes(8, "little")' '0x036300f0.to_bytes(8, "little")'
    trace --stacks -- sh -c './python3 -c "print(1)"; ./python3 -c "print(2)"' >words 2>err
    assert_lines words 1 2
    assert "$(jq '[.warnings[] | select(test("native frames only.* 3.99"))] | length' out/summary.json)" = 1
    assert_lacks out/call_sites.csv '[python]'
    assert_has out/stacks.folded _PyEval_EvalFrameDefault
}

test_a_version_that_is_not_what_it_says_gives_no_wrong_names() {
    copy_interpreter 'sys.hexversion.to_bytes(8, "little")' \
        '(0x030b00f0 if sys.version_info[1] == 12 else 0x030c00f0).to_bytes(8, "little")'
    trace --stacks -- ./python3 -c 'print(1)' >words 2>err
    assert_lacks out/call_sites.csv '[python]'
    assert_has out/summary.json 'native frames only'
}
