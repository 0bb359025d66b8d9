# Listings of tracees/turns.c against tests/data/listings, which hold what strace 6.1 prints.
# No strace is needed.

listed=(-a1 -e 'trace=read,write,wait4,execve,exit_group')

# Puts the tasks' names for their ids, and hides what else varies.
with_names() {
    local id name text
    text=$(sed -E '
        s/^([0-9]+) +/\1 /
        s/\[pid +/[pid /
        s/^stctrace:/strace:/
        s/0x[0-9a-f]+ \/\* [0-9]+ vars \*\//ENVIRONMENT/
        s/0x[0-9a-f]+/ADDRESS/
        s/(si_uid|si_utime|si_stime)=[^,}]+/\1=N/g' "$1")
    while read -r id name; do
        text=$(mask_ids "$id" "$name" <<<"$text")
    done <tasks
    printf '%s\n' "$text"
}

# assert_golden NAME LISTING
assert_golden() {
    assert_same "$SOURCE/tests/data/listings/$1.txt" <(with_names "$2")
}

# list CASE OPTION...
list() {
    echo "$*"
    stctrace -f "${listed[@]}" "${@:2}" ./turns "$1" >/dev/null
}

# The text is the same with the filter or without, beside a report, and from a recording or itself.
check() {
    list "$1" -o log
    assert_golden "$1" log
    list "$1" -o log --no-seccomp
    assert_golden "$1" log
    list "$1" -o log --out out --record recording
    assert_golden "$1" log
    stctrace -f "${listed[@]}" -o again --replay recording
    assert_same log again
    stctrace -f "${listed[@]}" -o again --replay log
    assert_same log again
}

setup() {
    ln -s "$TRACEES/turns" .
}

test_overlapping_calls() {
    check overlapping-calls
}

test_a_restarted_call() {
    check restarted-call
}

test_an_awaited_child() {
    check awaited-child
}

test_a_task_killed_in_a_call() {
    check killed-in-a-call
}

test_an_exec_from_a_thread() {
    check exec-from-a-thread
}

test_on_standard_error_an_id_shows_only_among_several() {
    list awaited-child 2>err
    assert_golden on-standard-error err
}

test_a_filter_on_status_keeps_calls_whole() {
    list overlapping-calls -z -o log
    assert_golden successful-only log
}

test_a_file_for_each_task_keeps_calls_whole() {
    list overlapping-calls -ff -o log
    while read -r id name; do
        echo "$name:"
        cat "log.$id"
    done <tasks >all
    assert_golden each-task all
}
