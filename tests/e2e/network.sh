# shellcheck shell=bash
# --network counts the socket calls: see tracees/talker.c.

setup() {
    need ip
    unshare -rn true 2>/dev/null || skip "this needs user and network namespaces"
}

alone() {
    unshare -rn sh -c 'ip link set lo up; exec "$@"' - "$@"
}

assert_talked() {
    assert_lines <(columns out/files.csv peer=127.0.0.1:7001 bytes_read bytes_written) 0,50000
    assert "$(columns out/files.csv bytes_read=50000 peer | grep -cE '^127\.0\.0\.1:[0-9]+$')" = 1
    assert_lacks out/summary.json --network
}

test_counts_every_kind_of_send_and_receive() {
    for mode in -- --no-patch; do
        says_ok alone "${TRACE[@]}" --network "$mode" "$TRACEES/talker" internet 2>err
        assert_talked
        assert_has err "with 127.0.0.1:7001"
    done
}

test_counts_requests_on_sockets() {
    "$TRACEES/requests" available || skip "this needs io_uring"
    says_ok alone "${TRACE[@]}" --network "$TRACEES/talker" by-ring
    assert_talked
    assert "$(summary stops)" -lt 60
}

test_without_it_the_summary_says_what_is_missing() {
    says_ok alone "${TRACE[@]}" -o listing "$TRACEES/talker" internet
    assert_has out/summary.json --network
    assert "$(summary other_bytes_read)" = 10000
    says_ok trace "$TRACEES/talker" local
    assert_lacks out/summary.json --network
}

test_names_both_ends_of_a_local_socket_by_its_path() {
    says_ok trace --network "$TRACEES/talker" local
    assert_lines <(columns out/files.csv 'peer=meeting place' bytes_read bytes_written | sort) 0,50000 50000,0
}

test_names_the_peer_of_datagrams_if_there_is_one() {
    says_ok alone "${TRACE[@]}" --network "$TRACEES/talker" datagrams
    assert_lines <(columns out/files.csv type=socket peer bytes_written) several,1000 127.0.0.1:53,500
}

test_lists_failed_connections() {
    says_ok alone "${TRACE[@]}" --network "$TRACEES/talker" refused
    assert_lines <(columns out/failures.csv call=connect error path | sort) \
        ECONNREFUSED,127.0.0.1:1 ECONNREFUSED,127.0.0.1:2
}

test_replays_from_a_recording_and_from_a_log() {
    says_ok alone stctrace --network --record run.stc "$TRACEES/talker" internet
    trace --replay run.stc
    assert_talked
    says_ok alone strace -o log "$TRACEES/talker" internet
    trace --network --replay log
    assert_lines <(columns out/files.csv peer=127.0.0.1:7001 bytes_read bytes_written) 0,50000
}
