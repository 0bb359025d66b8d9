# shellcheck shell=bash
#
# What the shell tests may use. Each function test_NAME of a file tests/e2e/SUITE.sh is the test
# SUITE/NAME. It runs in an empty folder, after the file's `setup` if there is one, with `stctrace`
# on the PATH, the built tests/tracees in $TRACEES and the checkout in $SOURCE.
#
# Any command that fails is a failure of the test, also inside $(...) and <(...). Bash excepts
# conditions, `! COMMAND` and all but the last of `A && B`, so write one command a line. A failure
# shows the end of what the test printed, and of its file `err`. Jobs still running are killed.
#
# Order things with `await` or a FIFO, never with `sleep`.

: "${harness:?is set by run_test.sh}"
exit_actions=

# Verdicts

# The verdict is a file, so that a subshell can give it.
fail() {
    local i place=
    for ((i = ${#BASH_SOURCE[@]} - 1; i > 0; i--)); do
        [[ ${BASH_SOURCE[i]} != "$SOURCE"/tests/e2e/* ]] ||
            place+="${BASH_SOURCE[i]#"$SOURCE"/}:${BASH_LINENO[i - 1]}: "
    done
    [[ -e $harness/failed ]] || printf '%s\n' "$place$1" >"$harness/failed"
    exit 1
}

skip() {
    printf %s "$1" >"$harness/skipped"
    exit 0
}

need() {
    local program
    for program; do
        command -v "$program" >/dev/null || skip "this needs $program"
    done
}

# Under Yama, only root and a process's ancestors may attach.
need_attach() {
    ((EUID == 0)) || ! grep -qs '[1-9]' /proc/sys/kernel/yama/ptrace_scope ||
        skip "Yama forbids attaching"
}

# Skips with stctrace's own words for what is lacking. A program that the kernel refuses is a failure.
need_ebpf() {
    local said
    ((EUID == 0)) || skip "--ebpf needs root"
    if ! said=$(stctrace --ebpf --record /dev/null true 2>&1); then
        [[ $said == *"--ebpf "* || $(uname -r) == [1-5].* ]] || fail "$said"
        skip "$said"
    fi
}

on_exit() {
    exit_actions+=$1$'\n'
}

# Assertions

# assert EXPRESSION: that of test(1), but a failure shows the values.
assert() {
    test "$@" || fail "not true: ${*@Q}"
}

# exits STATUS COMMAND...
exits() {
    local wanted=$1 status=0
    shift
    "$@" || status=$?
    ((status == wanted)) || fail "status $status, not $wanted, from: $*"
}

# refuses STATUS TEXT COMMAND...: its standard error, left in `err`, is one line with TEXT in it.
refuses() {
    exits "$1" "${@:3}" 2>err
    assert_has err "$2"
    assert "$(lines err)" = 1
}

# says_ok COMMAND...: as a case of tracees/cases.h does when it has found nothing amiss.
says_ok() {
    "$@" >"$harness/said"
    assert_lines "$harness/said" ok
}

# assert_has FILE TEXT...: a text may span lines.
assert_has() {
    local whole part
    IFS= read -rd '' whole <"$1" || assert -r "$1"
    for part in "${@:2}"; do
        [[ $whole == *"$part"* ]] || fail "no ${part@Q} in $1:"$'\n'"${whole:0:4000}"
    done
}

# assert_lacks FILE TEXT...
assert_lacks() {
    local whole part
    whole=$(cat "$1")
    for part in "${@:2}"; do
        [[ $whole != *"$part"* ]] || fail "${part@Q} is in $1:"$'\n'"${whole:0:4000}"
    done
}

# assert_same EXPECTED ACTUAL: two files, of which one may be - for standard input.
assert_same() {
    local difference
    difference=$(diff -au "$1" "$2" 2>&1) || fail "- expected, + actual:"$'\n'"${difference:0:4000}"
}

# assert_lines FILE [LINE...]: it has just these.
assert_lines() {
    assert_same <((($# == 1)) || printf '%s\n' "${@:2}") "$1"
}

# Reading results

lines() {
    wc -l <"$1"
}

# matching FILE PATTERN: the number of lines that match an extended regular expression.
matching() {
    grep -acE -- "$2" "$1" || (($? == 1))
}

# occurrences FILE TEXT
occurrences() {
    { grep -aoF -- "$2" "$1" || (($? == 1)); } | wc -l
}

# columns TABLE [COLUMN=VALUE | COLUMN~END]... COLUMN...
columns() {
    awk -f "$SOURCE/tests/support/columns.awk" "$@"
}

# cell TABLE CONDITION... COLUMN: of the first such row, which must exist.
cell() {
    local cells
    mapfile -t cells < <(columns "$@")
    ((${#cells[@]})) || fail "no such cell: $*"
    printf '%s\n' "${cells[0]}"
}

# file_figure END_OF_PATH COLUMN [REPORT]
file_figure() {
    cell "${3:-out}/files.csv" "path~$1" "$2"
}

# summary KEY [REPORT]: an integer of summary.json. jq alone would forgive bytes that are not UTF-8.
summary() {
    iconv -f UTF-8 -t UTF-8 "${2:-out}/summary.json" | jq --arg key "$1" '.[$key]' |
        grep -xE -- '-?[0-9]+' || fail "${2:-out}/summary.json has no integer $1"
}

# Running things

# One policy is enough where the cache is not under test. For a job, use "${TRACE[@]}" ... &, which
# leaves the id of stctrace itself in $!.
TRACE=(stctrace --policies lru --out out)

trace() {
    "${TRACE[@]}" "$@"
}

# await COMMAND...: until it succeeds. The limit only turns a hang into a message.
await() {
    local deadline=$((SECONDS + 240))
    until "$@"; do
        ((SECONDS < deadline)) || fail "never true: $*"
        sleep 0.01
    done
}

# status_of PID FIELD: the first word of that line of /proc/PID/status; nothing if the task is gone.
status_of() {
    sed -n "s/^$2:[[:space:]]*\([^[:space:]]*\).*/\1/p" "/proc/$1/status" 2>/dev/null || true
}

# status_is PID FIELD PATTERN
status_is() {
    [[ $(status_of "$1" "$2") =~ ^($3)$ ]]
}

has_ended() {
    status_is "$1" State '|Z|X'
}

# compile TRACEE OUTPUT COMPILER [FLAG...]: another build of tests/tracees/TRACEE.c.
compile() {
    "${@:3}" -w -D_GNU_SOURCE -pthread -I"$SOURCE"{,/include} -o "$2" "$SOURCE/tests/tracees/$1.c"
}

call_number() {
    cc -E -P -include sys/syscall.h - <<<"SYS_$1" | tail -n 1
}

# Turns a disassembly into lines of an address and an instruction.
instructions() {
    objdump --no-show-raw-insn "$@" | sed -n 's/^ *\([0-9a-f]*\):\t/\1 /p'
}

# Sets $write_offsets to the places in libc's write() of its first `syscall` and of the instruction
# before. From glibc 2.41 on, write() leaves the call to a function that it shares with others.
need_system_call_in_write() {
    local libc start size at text previous=
    libc=$(ldd "$TRACEES/probed" | awk '/libc.so/ { print $3 }')
    read -r start size _ < <(nm -DS "$libc" | grep ' write@')
    instructions -d --start-address="0x$start" --stop-address=$((0x$start + 0x$size)) "$libc" \
        >"$harness/code"
    while read -r at text; do
        if [[ $text == syscall* ]]; then
            # shellcheck disable=SC2034 # It is for the caller.
            write_offsets=($((0x$previous - 0x$start)) $((0x$at - 0x$start)))
            return
        fi
        previous=$at
    done <"$harness/code"
    skip "this libc's write() has no syscall instruction of its own"
}

# mask_ids IDS [NAME]: replaces these ids of tasks, given as 1|2|3, in a listing. It looks only
# where a listing has ids, since a size or an offset may happen to equal one.
mask_ids() {
    local places=(
        '^'
        '\[pid +'
        '(pid|tid|tgid|pgid|pgrp)(=|=\[|=> \[|:| changed to | )'
        'Process '
        '/proc/'
        '/task/'
        'NETLINK:\[[A-Z]+:'
        '\b(t?kill|wait4|waitpid|[gs]etpgid|getsid|pidfd_open|prlimit64|rt_sigqueueinfo)\(-?'
        '\b(tgkill|rt_tgsigqueueinfo)\(([[:alnum:]]+, )?'
        '\b(waitid\(P_PID|F_SETOWN), '
        '\b(get(pid|tid|ppid|pgrp|pgid|sid)|set_tid_address)(\(| resumed>).* = '
        '\b(v?fork|clone3?|wait4|waitpid|(rt_)?sigreturn)(\(| resumed>).* = '
        'F_GETOWN\) += '
    )
    local IFS='|'
    sed -E ":again; s#(${places[*]})\b($1)\b#\1${2:-PID}#; t again"
}
