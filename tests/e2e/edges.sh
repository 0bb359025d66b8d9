# Generated calls with edge values in their arguments; see tests/edges/compare.sh.

setup() {
    [[ $(strace -V) == *$'version 6.1\n'* ]] || skip "the listing has the form of strace 6.1"
    unshare --map-current-user --net --pid --mount-proc --fork true || skip "this needs user namespaces"
    generate=${STCTRACE%/*}/tests/edges/generate
}

# agrees EDGE_CALLS PERCENT: over all families.
agrees() {
    "$SOURCE/tests/edges/compare.sh" "$STCTRACE" "$generate" "$1" . | tee tally
    awk -v least="$2" '{ all += $2; equal += $3 } END { exit !(all > 5000 && 100 * equal >= least * all) }' tally
}

test_are_listed_as_strace_lists_them() {
    COUNT=2 agrees "$TRACEES/edge_calls" 97
}

test_of_32_bit_programs_too() {
    compile edge_calls edge_calls32 gcc -m32 -static
    ./edge_calls32 </dev/null || (($? != 126)) || skip "this kernel runs no 32-bit programs"
    BITS=32 COUNT=2 STYLES=-Xabbrev,-v agrees edge_calls32 90
}

test_are_safe_in_every_form() {
    local options
    "$generate" 64 7 2 >script
    for options in '--json -v -yy -Y' '--explain -s0 --color=always' '-e read=all -e write=all -e verbose=none'; do
        # shellcheck disable=SC2086 # They are several.
        unshare --map-current-user --net --pid --mount-proc --fork stctrace $options -o "log${options:0:3}" \
            -e 'inject=!exit_group:retval=40:when=9+' "$TRACEES/edge_calls" <script
    done
    assert "$(jq -c 'select(.injected)' log--j | wc -l)" -gt 700
}
