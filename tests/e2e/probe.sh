probed=$TRACEES/probed

# assert_hits COUNT ARGUMENT...: a run of stctrace prints so many lines, which it leaves in `err`.
assert_hits() {
    stctrace "${@:2}" 2>err
    assert "$(lines err)" = "$1"
}

test_each_hit_has_its_line_and_values() {
    assert_hits 300 --probe 'step PID REG rdi REG rsi' "$probed" plain 300
    form='^step (..):(..):(..)\.([0-9]{6}) \+([0-9]+)\.([0-9]{6}) '
    form+='pid=[0-9]+ rdi=(0x[0-9a-f]+|0) rsi=0x[0-9a-f]+ <greeting\+0x1>$'
    number=0
    while read -r line; do
        [[ $line =~ $form ]] || fail "not a hit: $line"
        read -r hour minute second micro gap_seconds gap_micro rdi <<<"${BASH_REMATCH[*]:1}"
        assert $((rdi)) = $((number++))
        time=$(((10#$hour * 3600 + 10#$minute * 60 + 10#$second) * 1000000 + 10#$micro))
        gap=$((time - ${previous:-$time}))
        ((gap < 0)) || assert $((10#$gap_seconds$gap_micro)) = "$gap" # Midnight may have passed.
        previous=$time
    done <err
    assert_lines <(ls) err # No report was asked for.
}

test_racing_threads_miss_nothing() {
    assert_hits $((2 * 8 * 300)) --probe 'step REG rdi' --probe 'step%return REG rax' \
        "$probed" threads 300
    assert "$(matching err ' rdi=0x12b$')" = 8
    assert "$(matching err ' rax=0x256$')" = 8
}

test_stop_signals_miss_nothing() {
    assert_hits $((8 * 200)) --probe step "$probed" stops 200
}

test_threads_may_die_at_a_probe() {
    for count in {20..29}; do
        stctrace --probe step "$probed" upheaval "$count" 2>err
    done
}

test_follows_fork_vfork_and_exec() {
    assert_hits 20 --probe step "$probed" family 5
    assert_hits 20 --no-seccomp --probe step "$probed" family 5
    assert_hits 5 --probe probed:step env "$probed" plain 5
    # A listing of the first task alone must not leave children to die of a breakpoint.
    stctrace --no-seccomp -o log --probe step "$probed" family 5
    assert "$(occurrences log 'probe step')" = 5
}

test_follows_dlopen_from_before_the_constructor() {
    cc -shared -fPIC -o libplug.so "$SOURCE/tests/data/probes/plug.c"
    assert_hits 12 --probe 'plug_work REG rdi' --probe libplug.so:plug_work%return "$probed" plugin 3
    assert "$(occurrences err rdi=0x77)" = 3
}

test_returns_survive_recursion_tail_calls_and_longjmp() {
    stctrace --probe 'descend%return REG rax' --probe 'hand_over%return REG rax' \
        --probe 'step%return REG rax' --probe leap%return "$probed" returns 2>err
    assert_same - <(cut -d' ' -f1,4 err) <<'END'
descend%return rax=0x1
descend%return rax=0x2
descend%return rax=0x3
descend%return rax=0x4
step%return rax=0x2a
hand_over%return rax=0x2a
leap%return
leap%return
END
}

test_cplusplus_names_and_exceptions() {
    c++ -o throwing "$SOURCE/tests/data/probes/throwing.cc" || skip "no C++ compiler"
    stctrace --probe shop::Cart::add --probe 'shop::Cart::add(int) const%return' \
        --probe 'shop::Cart::add(double, char)' --probe shop::twice --probe 'shop::twice<long>' \
        ./throwing 2>err
    assert "$(occurrences err 'shop::Cart::add ')" = 7
    assert "$(occurrences err 'const%return ')" = 3
    assert "$(occurrences err 'char) ')" = 1
    assert "$(occurrences err 'shop::twice ')" = 2
    assert "$(occurrences err '<long> ')" = 1
    stctrace --probe add ./throwing 2>err || true
    assert_has err 'nearest: shop::Cart::add'
}

test_indirect_and_versioned_functions() {
    stctrace --probe 'strlen REG rdi' "$probed" strings 50 2>err
    assert "$(occurrences err '<greeting>')" = 50
    assert_hits 8 --probe libc:write@GLIBC_2.2.5 "$probed" writes 2
    exits 1 stctrace --probe libc:write@NONE "$probed" plain 2>err
    assert_has err 'there is write@GLIBC_2.2.5'
}

check_build() {
    compile probed built cc -O2 "$1" || skip "cannot build with $1"
    assert_hits 40 --probe step --probe step%return ./built family 5
    assert_hits 6 --probe descend%return --probe leap%return ./built returns
    assert_hits 4 --probe step ./built traps
    stctrace --probe strlen ./built strings 100 2>err
    assert "$(lines err)" -ge 100
}

test_static_program() {
    check_build -static
}

test_program_of_32_bits() {
    check_build -m32
}

test_any_instruction_runs_as_in_place_under_signals() {
    instructions --disassemble=awkward "$probed" >code
    read -r start _ <code
    while read -r at _; do
        probes+=(--probe "awkward+$((0x$at - 0x$start))")
    done <code
    reached=$(grep -cv ud2 code)
    assert "$reached" -gt 30
    assert_hits $((100 * reached)) "${probes[@]}" "$probed" storm 100
    assert "$(cut -d' ' -f1 err | sort | uniq -c | grep -c ' 100 ')" = "$reached"
}

test_a_fault_neither_loses_nor_repeats_a_hit() {
    assert_hits 10 --probe load "$probed" faults 10
}

test_the_program_keeps_its_own_sigtrap() {
    assert_hits 4 --probe step "$probed" traps
    assert_hits 4 --no-seccomp --probe step "$probed" traps
}

test_works_with_the_fast_path() {
    stctrace --out fast --probe save --probe save%return "$probed" writes 1000 2>err
    stctrace --out slow --probe save --probe save%return --no-patch "$probed" writes 1000 2>err
    assert "$(file_figure /data bytes_written fast)" = 31000
    assert "$(cell fast/functions.csv function=save calls)" = 1000
    assert "$(cell fast/functions.csv function=save bytes_written)" = 30000
    if [[ $HAS_FAST_PATH ]]; then
        assert "$(summary stops fast)" -lt $(($(summary stops slow) - 6000))
    fi
}

test_hits_on_the_way_to_a_hot_call() {
    local write_offsets
    need_system_call_in_write
    for offset in "${write_offsets[@]}"; do
        stctrace --out out -o log -e trace=none --probe "libc:write+$offset" "$probed" writes 200
        assert "$(matching log probe)" = 800
        assert "$(file_figure /data bytes_written)" = 6200
    done
}

test_system_calls() {
    assert_hits 1600 --probe 'syscall:write REG rax REG rsi REG rdx' \
        --probe 'syscall:write%return REG rax' "$probed" writes 200
    assert "$(matching err '<greeting> rdx=0xa$')" = 600
    assert "$(occurrences err ' rax=0x1 rsi=')" = 800
    assert "$(matching err ' rax=0xa$')" = 600
    stctrace --out out -o log -e trace=none --probe syscall:write "$probed" writes 200
    assert "$(occurrences log 'probe syscall:write')" = 800
}

test_stacks() {
    stctrace --probe 'syscall:write STACK' --probe 'save STACK' "$probed" writes 1 2>err
    assert "$(occurrences err '(main+')" = 5
    assert "$(occurrences err '(save+')" = 4
}

test_hits_reach_the_other_outputs() {
    stctrace -o live -e trace=write --record all.stc --timeline all.json \
        --probe 'save REG rdi' --probe save%return "$probed" writes 2 2>err
    assert_lines err
    stctrace -o replayed -e trace=write --replay all.stc
    assert_same <(grep -F '***' live) <(grep -F '***' replayed)
    assert_lines <(head -6 live | cut -c1-4) '*** ' writ writ writ '*** ' writ
    assert_has all.json rdi=0x3
}

# refused PROBE PROGRAM REASON
refused() {
    refuses 1 "$3" stctrace --probe "$1" "$2" writes
    assert ! -e data
}

test_mistakes_stop_the_command_before_it_runs() {
    cc -x c -o small - <<<'void step(void) {} int main(void) { step(); }'
    strip -o bare small
    refused stpe ./small 'nearest: step'
    refused step ./bare 'bare is stripped'
    refused libc:wirte "$probed" 'nearest: write'
    refused awkward+1 "$probed" 'the nearest are awkward+0x0 and awkward+0x4'
    refused load+4 "$probed" 'only 4 bytes long'
    refused greeting "$probed" 'a variable'
    refused syscall:opnat "$probed" 'nearest: openat'
    refused 'step REG rzx' "$probed" 'no register rzx'
}

test_a_name_that_may_yet_come_is_a_warning() {
    stctrace --probe stpe --probe libnone:f "$probed" plain 2>err
    assert_has err 'waiting for it to be loaded' \
        'never set: probe stpe: no such function in probed or its libraries; nearest: step' \
        'never set: probe libnone:f: no library or program called libnone'
}
