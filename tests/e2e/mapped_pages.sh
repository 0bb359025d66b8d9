# shellcheck shell=bash
# I/O through mappings: bounds by default, and exact pages with --touches. See tracees/mapper.c.

mib=$((1 << 20))

setup() {
    head -c 32M /dev/zero >data
}

# A fault maps its neighbours too, at most a huge page of them.
assert_bound() {
    local bound
    bound=$(file_figure /data "map_bytes_$1")
    assert "$bound" -ge "$2"
    assert "$bound" -le $(($2 + 2 * mib))
}

need_touches() {
    trace --touches true 2>err
    ! grep -q 'only upper bounds' err || skip "this needs Linux 6.7 and userfaultfd"
}

need_perf() {
    need_touches
    ! grep -q 'needs perf' err || skip "this needs perf"
}

touched() {
    columns out/2fileref.csv fd=-1 "inode=$(file_figure /data id)" op offset length |
        awk -F, '{ for (at = $2; at < $2 + $3; at += 4096) print $1 "," at }'
}

touches_are_true() {
    rm -f truth
    says_ok trace --touches --tables "$TRACEES/mapper" "$@" 2>err
    assert_same <(sort truth) <(touched | sort)
    assert "$(file_figure /data map_exact)" = 1
    assert "$(file_figure /data map_bytes_read)" = $((4096 * $(matching truth ^read)))
    assert "$(file_figure /data map_bytes_written)" = $((4096 * $(matching truth ^write)))
}

test_are_bounded_however_the_mapping_ends() {
    for mode in -- --no-patch; do
        for how in unmap halves replace shrink drop exec exit; do
            echo "$mode $how"
            says_ok trace "$mode" "$TRACEES/mapper" ends "$how"
            assert_bound read $((4 * mib))
            columns out/files.csv path~/data map_bytes_written map_exact bytes_read mapped_bytes >got
            assert_lines got "0,0,0,$((32 * mib))"
        done
    done
    exits 137 trace "$TRACEES/mapper" ends kill
    assert_bound read $((4 * mib))
}

test_are_bounded_for_a_thousand_mappings_at_once() {
    says_ok trace "$TRACEES/mapper" many
    assert_bound read 4096
}

test_count_as_written_only_where_that_reaches_the_file() {
    says_ok trace "$TRACEES/mapper" made-writable
    assert "$(file_figure /data map_bytes_written)" = "$mib"
    says_ok trace "$TRACEES/mapper" private-writes
    assert "$(file_figure /data map_bytes_written)" = 0
}

test_lead_the_summary_and_libraries_do_not() {
    says_ok trace "$TRACEES/mapper" ends unmap 2>err
    assert "$(matching err 'at most +/.*/data \(mapped\)$')" = 1
    assert "$(matching err 'libc.*mapped')" = 0
    assert "$(cell out/files.csv path)" = "$PWD/data"
    assert "$(file_figure /libc.so.6 code)" = 1
    assert "$(summary map_bytes_read)" -gt "$(summary map_code_bytes_read)"
    assert "$(summary mapped_bytes)" -lt $((40 * mib))
}

test_a_log_gives_what_was_mapped_and_says_so() {
    stctrace -f -y -o log "$TRACEES/mapper" made-writable
    trace --replay log 2>err
    assert "$(file_figure /data map_bytes_read)" = $((32 * mib))
    assert_has out/summary.json "does not show which mapped pages"
}

test_touches_are_exact() {
    need_touches
    for case in read-only private-writes tasks by-the-kernel moved; do
        echo "$case"
        touches_are_true "$case"
    done
    assert_has out/summary.json "not repeated ones"
    assert "$(file_figure /data bytes_read)" = 0
    assert "$(jq -r .cache.verdict out/summary.json)" != size
}

test_touches_come_in_order_and_a_write_is_not_a_read() {
    need_perf
    touches_are_true reads-and-writes
    assert_same truth <(touched)
}

test_touches_replay_from_a_recording_with_their_threads() {
    need_perf
    need babeltrace2
    says_ok stctrace --touches --record run.stc "$TRACEES/mapper" tasks
    trace --tables --ctf ctf --replay run.stc
    assert_same <(sort truth) <(touched | sort)
    babeltrace2 ctf | sed -n 's/.*page_touch.* tid = \([0-9]*\) .*\/data".*/\1/p' | sort | uniq -c | awk '{ print $1 }' >counts
    assert_lines counts 50 50 50 50
}

test_touches_without_perf_lose_only_their_order() {
    need_touches
    says_ok "$TRACEES/mapper" under "$(call_number perf_event_open)" \
        "${TRACE[@]}" --touches --tables "$TRACEES/mapper" tasks
    assert_same <(sort truth) <(touched | sort)
    assert_has out/summary.json "needs perf"
}

test_touches_fall_back_to_a_bound_and_say_why() {
    need_touches
    says_ok trace --touches "$TRACEES/mapper" populated
    assert_lines <(columns out/files.csv path~/data map_bytes_read map_exact) "$mib,0"
    says_ok trace --touches "$TRACEES/mapper" own-userfaultfd
    assert_has out/summary.json "it uses userfaultfd itself"
    says_ok trace --touches "$TRACEES/mapper" sandboxed
    assert_has out/summary.json "it is in a sandbox"
    assert "$(file_figure /data map_exact)" = 0
    says_ok "$TRACEES/mapper" under "$(call_number userfaultfd)" "${TRACE[@]}" --touches "$TRACEES/mapper" ends exit
    assert_has out/summary.json "only upper bounds here"
    assert_bound read $((4 * mib))
}
